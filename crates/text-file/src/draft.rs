//! A file that is being written, and goes away unless it is finished.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

pub(crate) enum Draft {
    Named(NamedTempFile),
    /// Not even a kill leaves it behind.
    #[cfg(target_os = "linux")]
    Nameless(File),
}

impl Draft {
    pub(crate) fn in_folder(folder: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(file) = nameless::create(folder) {
            return Ok(Self::Nameless(file));
        }
        // Opened by us, it gets the umask's permissions and errors that do not name it.
        with_a_name(folder, |path| File::create_new(path)).map(Self::Named)
    }

    pub(crate) fn file(&self) -> &File {
        match self {
            Self::Named(file) => file.as_file(),
            #[cfg(target_os = "linux")]
            Self::Nameless(file) => file,
        }
    }

    /// `target` is in the draft's folder.
    pub(crate) fn rename_to(self, target: &Path) -> io::Result<()> {
        let name = match self {
            Self::Named(file) => file.into_temp_path(),
            #[cfg(target_os = "linux")]
            Self::Nameless(file) => {
                let folder = target.parent().unwrap_or(target);
                with_a_name(folder, |path| nameless::link(&file, path))?.into_temp_path()
            }
        };
        name.persist(target).map_err(|failure| failure.error)
    }
}

fn with_a_name<T>(
    folder: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".draft-").make_in(folder, make)
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    /// Not every file system has such files, and without `/proc` one cannot be given a name.
    pub(super) fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = open(folder, flags, Mode::from_raw_mode(0o666)).ok().map(File::from);
        file.filter(|file| alias(file).exists())
    }

    pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(linkat(CWD, alias(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn alias(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

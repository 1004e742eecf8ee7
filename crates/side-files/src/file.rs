//! What is done to a single file.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::Error;

/// Makes a file look older than any source, so that make and Ninja build it again.
pub fn backdate(path: &Path) -> io::Result<()> {
    // Some tools take a time of zero for a missing file.
    set_modified(path, SystemTime::UNIX_EPOCH + Duration::from_secs(24 * 60 * 60))
}

pub(crate) fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    // Windows needs the right to write, which Unix refuses for a running program.
    File::options().read(true).write(cfg!(windows)).open(path)?.set_modified(time)
}

/// Has `make` create a file beside `path`, and renames that. A running program cannot be written to.
pub(crate) fn replace(
    path: &Path,
    make: impl FnOnce(&Path) -> io::Result<()>,
) -> Result<(), Error> {
    let draft = path.with_added_extension("draft~");
    let replaced = fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| make(&draft))
        .and_then(|()| fs::rename(&draft, path));
    // A rename onto another link to the same file leaves both.
    let _ = fs::remove_file(&draft);
    replaced.map_err(Error::writing(path))
}

pub(crate) fn copy(from: &Path, to: &Path) -> Result<(), Error> {
    from.metadata().map_err(Error::reading(from))?;
    replace(to, |draft| fs::copy(from, draft).map(drop))
}

pub(crate) fn link(target: &Path, path: &Path) -> Result<(), Error> {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_file as symlink;
    replace(path, |draft| symlink(target, draft))
}

/// CI systems drop permissions from the files that they pass between jobs.
pub(crate) fn make_executable(path: &Path) -> Result<(), Error> {
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .map_err(Error::writing(path))?;
    path.metadata().map(drop).map_err(Error::reading(path))
}

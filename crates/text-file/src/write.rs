use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Why a file could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
#[non_exhaustive]
pub struct WriteError {
    /// The path as the caller gave it.
    pub path: PathBuf,
    /// What the system said.
    pub cause: io::Error,
}

/// Replaces the file at `path`, so that a reader sees the old contents or the new, never a part.
///
/// A symbolic link is followed, and an existing file keeps its permissions. What cannot be
/// replaced is written in place: a pipe, a device such as `/dev/stdout`, a mounted file, or a
/// writable file in a read-only folder.
pub fn write(path: &Path, contents: &[u8]) -> Result<(), WriteError> {
    write_with(path, |out| out.write_all(contents))
}

/// Like [`write()`], for contents too large to hold. `produce` may be called a second time.
pub fn write_with(
    path: &Path,
    produce: impl Fn(&mut dyn Write) -> io::Result<()>,
) -> Result<(), WriteError> {
    let contents = &|file: &File| {
        let mut out = BufWriter::new(file);
        produce(&mut out).and_then(|()| out.flush())
    };
    let attempt = || match destination(path)? {
        Destination::Stream => contents(&OpenOptions::new().append(true).open(path)?),
        Destination::New(target) => replace(&target, contents),
        Destination::Existing(target) => match replace(&target, contents) {
            Err(error) if forbids_replacing(&error) => contents(&File::create(&target)?),
            other => other,
        },
    };
    attempt().map_err(|cause| WriteError { path: path.to_owned(), cause })
}

/// Says now whether [`write()`] is likely to work later. It leaves nothing behind.
pub fn check_writable(path: &Path) -> Result<(), WriteError> {
    let attempt = || match destination(path)? {
        // Opening a pipe would block, and closing it would end its reader.
        Destination::Stream | Destination::Existing(_) => Ok(()),
        Destination::New(target) => draft_beside(&target).map(drop),
    };
    attempt().map_err(|cause| WriteError { path: path.to_owned(), cause })
}

enum Destination {
    New(PathBuf),
    /// A regular file that we may write.
    Existing(PathBuf),
    Stream,
}

fn destination(path: &Path) -> io::Result<Destination> {
    let existing = match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => return Err(ErrorKind::IsADirectory.into()),
        Ok(metadata) if !metadata.is_file() => return Ok(Destination::Stream),
        Ok(_) => true,
        Err(error) if error.kind() == ErrorKind::NotFound => false,
        Err(error) => return Err(error),
    };
    if path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(ErrorKind::IsADirectory.into());
    }

    // `metadata` has refused a cycle of links already.
    let mut target = std::path::absolute(path)?;
    loop {
        let folder = fs::canonicalize(folder_of(&target))?;
        if is_descriptor_folder(&folder) && existing {
            return Ok(Destination::Stream);
        }
        match fs::read_link(&target) {
            Ok(next) => target = folder.join(next),
            Err(_) => break,
        }
    }
    if existing {
        OpenOptions::new().write(true).open(&target)?;
        Ok(Destination::Existing(target))
    } else {
        Ok(Destination::New(target))
    }
}

/// `/dev/stdout` leads through such a folder to a file that a shell still holds open.
fn is_descriptor_folder(folder: &Path) -> bool {
    folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev"))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn replace(target: &Path, contents: &dyn Fn(&File) -> io::Result<()>) -> io::Result<()> {
    let draft = draft_beside(target)?;
    if let Ok(old) = fs::metadata(target) {
        // Some file systems have no permissions to keep.
        let _ = draft.as_file().set_permissions(old.permissions());
    }
    contents(draft.as_file())?;
    draft.as_file().sync_all()?;
    draft.persist(target).map(drop).map_err(|failure| failure.error)
}

fn draft_beside(target: &Path) -> io::Result<NamedTempFile> {
    // Opened by us, the draft gets the umask's permissions and errors that do not name it.
    tempfile::Builder::new().prefix(".draft-").make_in(folder_of(target), |path| {
        OpenOptions::new().write(true).create_new(true).open(path)
    })
}

fn forbids_replacing(error: &io::Error) -> bool {
    use ErrorKind::{PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | ResourceBusy)
}

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::draft::Draft;

type Produce<'a> = dyn Fn(&mut dyn Write) -> io::Result<()> + 'a;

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
/// writable file in a read-only folder. A pipe whose reader has gone is no error.
pub fn write(path: &Path, contents: &[u8]) -> Result<(), WriteError> {
    write_with(path, |out| out.write_all(contents))
}

/// Like [`write()`], for contents too large to hold. `produce` may be called a second time.
pub fn write_with(
    path: &Path,
    produce: impl Fn(&mut dyn Write) -> io::Result<()>,
) -> Result<(), WriteError> {
    let attempt = || match destination(path)? {
        Destination::Stream => match fill(&OpenOptions::new().append(true).open(path)?, &produce) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            other => other,
        },
        Destination::New(target) => replace(&target, &produce),
        Destination::Existing(target) => match replace(&target, &produce) {
            Err(error) if forbids_replacing(&error) => overwrite(&target, &produce),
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
        Destination::New(target) => Draft::in_folder(folder_of(&target)).map(drop),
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

/// The part that makes the file longer goes first, so that a full disk leaves the old contents.
fn overwrite(target: &Path, produce: &Produce) -> io::Result<()> {
    let (mut file, mut bytes) = (OpenOptions::new().write(true).open(target)?, Vec::new());
    produce(&mut bytes)?;
    let old_length = file.seek(SeekFrom::End(0))?;
    let (head, tail) = bytes.split_at((bytes.len() as u64).min(old_length) as usize);
    file.write_all(tail).inspect_err(|_| _ = file.set_len(old_length))?;
    file.rewind().and_then(|()| file.write_all(head))?;
    file.set_len(bytes.len() as u64)
}

fn replace(target: &Path, produce: &Produce) -> io::Result<()> {
    let draft = Draft::in_folder(folder_of(target))?;
    if let Ok(old) = fs::metadata(target) {
        // Some file systems have no permissions to keep.
        let _ = draft.file().set_permissions(old.permissions());
    }
    fill(draft.file(), produce)?;
    draft.file().sync_all()?;
    draft.rename_to(target)
}

fn fill(file: &File, produce: &Produce) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    produce(&mut out).and_then(|()| out.flush())
}

fn forbids_replacing(error: &io::Error) -> bool {
    use ErrorKind::{PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | ResourceBusy)
}

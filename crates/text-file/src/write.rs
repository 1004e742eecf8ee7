use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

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
/// A symbolic link is followed, and an existing file keeps its owner and mode. What cannot be
/// replaced gets a plain write: [stdout](is_stdout), a pipe, a device, a mounted file, or a file
/// in a read-only folder. A pipe whose reader has gone is no error.
pub fn write(path: &Path, contents: &[u8]) -> Result<(), WriteError> {
    write_with(path, |out| out.write_all(contents))
}

/// Like [`write()`], for contents too large to hold. `produce` may be called a second time.
pub fn write_with(
    path: &Path,
    produce: impl Fn(&mut dyn Write) -> io::Result<()>,
) -> Result<(), WriteError> {
    let attempt = || match destination(path)? {
        Destination::Stdout => fill(io::stdout().lock(), &produce),
        Destination::Stream => fill(File::options().append(true).open(path)?, &produce),
        Destination::New => replace(path, &produce),
        Destination::Existing(real) => match replace(&real, &produce) {
            Err(error) if forbids_replacing(&error) => fill(File::create(&real)?, &produce),
            other => other,
        },
    };
    match attempt() {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(WriteError { path: path.to_owned(), cause })
        }
        _ => Ok(()),
    }
}

/// Says now whether [`write()`] is likely to work later. It leaves nothing behind.
pub fn check_writable(path: &Path) -> Result<(), WriteError> {
    let attempt = || match destination(path)? {
        Destination::New => AtomicWriteFile::open(path)?.discard(),
        // Opening a pipe would block, and closing it would end its reader.
        Destination::Stdout | Destination::Stream | Destination::Existing(_) => Ok(()),
    };
    attempt().map_err(|cause| WriteError { path: path.to_owned(), cause })
}

/// Whether `path` means this process's stdout: `-`, `/dev/stdout`, or the file that stdout is
/// redirected to.
pub fn is_stdout(path: &Path) -> bool {
    let is_redirected_here = || match (path.canonicalize(), fs::canonicalize("/dev/stdout")) {
        (Ok(real), Ok(stdout)) => real == stdout && real.is_file(),
        _ => false,
    };
    path == "-" || path == "/dev/stdout" || is_redirected_here()
}

/// Whether `path` is added to, and never replaced: a pipe, a device, or a descriptor that the shell
/// holds open for us.
pub fn is_stream(path: &Path) -> bool {
    let is_descriptor =
        ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|start| path.starts_with(start));
    is_descriptor || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
}

enum Destination {
    Stdout,
    Stream,
    New,
    /// The real path of a regular file that we may write.
    Existing(PathBuf),
}

fn destination(path: &Path) -> io::Result<Destination> {
    if is_stdout(path) {
        return Ok(Destination::Stdout);
    }
    if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(ErrorKind::IsADirectory.into());
    }
    match fs::metadata(path) {
        Ok(_) if is_stream(path) => return Ok(Destination::Stream),
        Ok(_) => {}
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        // A link to a file that is yet to be made.
        Err(_) if path.is_symlink() => {}
        Err(_) => return Ok(Destination::New),
    }
    // A rename would also replace a file that is read-only.
    File::options().append(true).create(true).open(path)?;
    Ok(Destination::Existing(path.canonicalize()?))
}

fn replace(path: &Path, produce: &Produce) -> io::Result<()> {
    let mut options = AtomicWriteFile::options();
    #[cfg(unix)]
    atomic_write_file::unix::OpenOptionsExt::preserve_owner(&mut options, true);
    let mut file = options.read(false).open(path)?;
    fill(&mut file, produce)?;
    file.commit()
}

fn fill(out: impl Write, produce: &Produce) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    produce(&mut out)?;
    out.flush()
}

/// In a container, an owner from outside it is invalid input.
fn forbids_replacing(error: &io::Error) -> bool {
    use ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    matches!(error.kind(), InvalidInput | PermissionDenied | ReadOnlyFilesystem | ResourceBusy)
}

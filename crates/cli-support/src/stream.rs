use std::io::{self, ErrorKind, IsTerminal, Write};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};

/// One of this process's two outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stream {
    /// For results.
    Stdout,
    /// For progress, logs and errors.
    Stderr,
}

impl Stream {
    /// Writes all of `text` now. A reader that has gone away is no error.
    pub fn write(self, text: &str) -> io::Result<()> {
        let written = match self {
            Self::Stdout => write_patiently(&mut io::stdout().lock(), text.as_bytes()),
            Self::Stderr => write_to_stderr(text.as_bytes()),
        };
        written.or_else(
            |error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
        )
    }

    /// Whether it goes to a terminal.
    pub fn is_terminal(self) -> bool {
        match self {
            Self::Stdout => io::stdout().is_terminal(),
            Self::Stderr => io::stderr().is_terminal(),
        }
    }

    /// Whether to write colours to it.
    pub fn has_colour(self) -> bool {
        ColorChoice::Never
            != match self {
                Self::Stdout => AutoStream::choice(&io::stdout()),
                Self::Stderr => AutoStream::choice(&io::stderr()),
            }
    }
}

/// A reader that has stalled must not keep a signalled process from saving its work. So this
/// writes only what will not block, and after a signal gives up on a reader that takes nothing.
#[cfg(unix)]
fn write_to_stderr(bytes: &[u8]) -> io::Result<()> {
    use std::sync::atomic::{AtomicBool, Ordering};

    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    /// What a pipe that polls as writable is sure to take, on Linux.
    const PIECE: usize = 4096;
    const WAIT: Timespec = Timespec { tv_sec: 0, tv_nsec: 500_000_000 };
    static IS_ABANDONED: AtomicBool = AtomicBool::new(false);

    let mut stderr = io::stderr().lock();
    for piece in bytes.chunks(PIECE) {
        loop {
            if IS_ABANDONED.load(Ordering::SeqCst) {
                return Ok(());
            }
            match poll(&mut [PollFd::new(&stderr, PollFlags::OUT)], Some(&WAIT)) {
                Ok(0) => IS_ABANDONED
                    .store(crate::signals::IS_STOPPING.load(Ordering::SeqCst), Ordering::SeqCst),
                Err(rustix::io::Errno::INTR) => {}
                _ => break,
            }
        }
        write_patiently(&mut stderr, piece)?;
    }
    Ok(())
}

#[cfg(not(unix))]
fn write_to_stderr(bytes: &[u8]) -> io::Result<()> {
    write_patiently(&mut io::stderr().lock(), bytes)
}

/// Some parents, node among them, hand over a pipe that does not block when it is full.
fn write_patiently(out: &mut impl Write, mut bytes: &[u8]) -> io::Result<()> {
    loop {
        let step =
            if bytes.is_empty() { out.flush().map(|()| None) } else { out.write(bytes).map(Some) };
        match step {
            Ok(None) => return Ok(()),
            Ok(Some(0)) => return Err(ErrorKind::WriteZero.into()),
            Ok(Some(written)) => bytes = &bytes[written..],
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                std::thread::sleep(Duration::from_millis(1))
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

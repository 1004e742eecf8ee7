use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use display_text::Tone;

/// One of this process's two outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stream {
    /// For results.
    Stdout,
    /// For progress, logs and errors.
    Stderr,
}

static IS_STDOUT_RESERVED: AtomicBool = AtomicBool::new(false);

/// Leaves stdout to a file that is written there. What is meant for it goes to stderr instead.
pub(crate) fn reserve_stdout() {
    IS_STDOUT_RESERVED.store(true, Ordering::Relaxed);
}

/// Some parents, node among them, hand over a pipe on which a write fails when it is full.
pub(crate) fn make_blocking() {
    #[cfg(unix)]
    {
        let _ = rustix::io::ioctl_fionbio(io::stdout(), false);
        let _ = rustix::io::ioctl_fionbio(io::stderr(), false);
    }
}

/// Writes a result to stdout.
pub fn print(text: &str) -> io::Result<()> {
    Stream::Stdout.write(text)
}

impl Stream {
    /// Writes all of `text` now. A reader that has gone away is no error, and an error names the stream.
    pub fn write(self, text: &str) -> io::Result<()> {
        let (name, written) = match self.actual() {
            Self::Stdout => ("stdout", write_to_stdout(text.as_bytes())),
            Self::Stderr => ("stderr", write_to_stderr(text.as_bytes())),
        };
        written.or_else(|error| match error.kind() {
            ErrorKind::BrokenPipe => Ok(()),
            kind => Err(io::Error::new(kind, format!("cannot write to {name}: {error}"))),
        })
    }

    /// Whether it goes to a terminal.
    pub fn is_terminal(self) -> bool {
        match self.actual() {
            Self::Stdout => io::stdout().is_terminal(),
            Self::Stderr => io::stderr().is_terminal(),
        }
    }

    /// Whether stdout and stderr lead to one place, as on a terminal or after `2>&1`.
    pub fn are_both_one() -> bool {
        #[cfg(unix)]
        if let (Ok(out), Ok(err)) =
            (rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr()))
        {
            return (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino);
        }
        Self::Stdout.is_terminal() && Self::Stderr.is_terminal()
    }

    /// The text in this colour, if there is one and the stream has colours.
    pub fn painted(self, tone: Option<Tone>, text: &str) -> String {
        tone.filter(|_| self.has_colour()).map_or_else(|| text.to_owned(), |tone| tone.paint(text))
    }

    /// Whether to write colours to it.
    pub fn has_colour(self) -> bool {
        ColorChoice::Never
            != match self.actual() {
                Self::Stdout => AutoStream::choice(&io::stdout()),
                Self::Stderr => AutoStream::choice(&io::stderr()),
            }
    }

    fn actual(self) -> Self {
        if IS_STDOUT_RESERVED.load(Ordering::Relaxed) { Self::Stderr } else { self }
    }
}

fn write_to_stdout(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes)?;
    stdout.flush()
}

/// A reader that has stalled must not keep a signalled process from saving its work. So this
/// writes only what will not block, and after a signal gives up on a reader that takes nothing.
#[cfg(unix)]
fn write_to_stderr(bytes: &[u8]) -> io::Result<()> {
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
        stderr.write_all(piece)?;
    }
    Ok(())
}

#[cfg(not(unix))]
fn write_to_stderr(bytes: &[u8]) -> io::Result<()> {
    io::stderr().write_all(bytes)
}

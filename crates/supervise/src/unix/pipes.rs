use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::capture::Capture;

const CHUNK: usize = 1 << 16;
/// More than two pipes can hold, so only a leftover that keeps writing gets this far.
const MOST_AFTER_EXIT: usize = 4 << 20;
/// macOS refuses a longer wait than about 24 days.
const LONGEST_POLL: Duration = Duration::from_secs(24 * 60 * 60);

/// Our ends of a child's pipes. Each is dropped when it is done.
pub(super) struct Pipes {
    input: Option<OwnedFd>,
    outputs: [Option<OwnedFd>; 2],
    bytes_read: usize,
}

impl Pipes {
    pub(super) fn of(child: &mut Child) -> io::Result<Self> {
        let input = child.stdin.take().map(OwnedFd::from);
        if let Some(input) = &input {
            rustix::io::ioctl_fionbio(input, true)?;
        }
        let outputs =
            [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        Ok(Self { input, outputs, bytes_read: 0 })
    }

    /// Waits until a pipe or one of `others` is ready, and moves what data it can.
    /// Returns which of `others` are ready.
    pub(super) fn exchange(
        &mut self,
        input: &mut &[u8],
        capture: &mut Capture,
        others: [Option<BorrowedFd>; 2],
        patience: Option<Duration>,
    ) -> io::Result<[bool; 2]> {
        if input.is_empty() {
            self.input = None;
        }
        let [stdout, stderr] = self.outputs.each_ref().map(|pipe| pipe.as_ref().map(AsFd::as_fd));
        let stdin = self.input.as_ref().map(AsFd::as_fd);
        let [can_write, can_read @ .., first, second] =
            ready([stdin, stdout, stderr, others[0], others[1]], patience)?;

        if can_write && let Some(pipe) = &self.input {
            match rustix::io::write(pipe, input) {
                Ok(written) => *input = &input[written..],
                Err(Errno::AGAIN | Errno::INTR) => {}
                Err(Errno::PIPE) => *input = &[],
                Err(error) => return Err(error.into()),
            }
        }
        for (stream, slot) in self.outputs.iter_mut().enumerate() {
            let Some(pipe) = slot.as_ref().filter(|_| can_read[stream]) else { continue };
            match rustix::io::read(pipe, &mut [MaybeUninit::uninit(); CHUNK]) {
                Ok(([], _)) => *slot = None,
                Ok((bytes, _)) => {
                    self.bytes_read = self.bytes_read.wrapping_add(bytes.len());
                    capture.push(stream, bytes);
                }
                Err(Errno::AGAIN | Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok([first, second])
    }

    /// Reads what is in the pipes, however late we are, and what follows within `patience`.
    /// Returns whether every writer has closed them.
    pub(super) fn drain(&mut self, patience: Duration, capture: &mut Capture) -> io::Result<bool> {
        let since = Instant::now();
        self.bytes_read = 0;
        while self.outputs.iter().any(Option::is_some) {
            let (left, before) = (patience.saturating_sub(since.elapsed()), self.bytes_read);
            self.exchange(&mut &[][..], capture, [None, None], Some(left))?;
            if (left.is_zero() && self.bytes_read == before) || self.bytes_read > MOST_AFTER_EXIT {
                break;
            }
        }
        Ok(self.outputs.iter().all(Option::is_none))
    }

    #[cfg(target_os = "linux")]
    pub(super) fn open_outputs(&self) -> Vec<BorrowedFd<'_>> {
        self.outputs.iter().flatten().map(AsFd::as_fd).collect()
    }
}

/// Polls the first descriptor for writing, and the rest for reading.
fn ready(
    descriptors: [Option<BorrowedFd>; 5],
    patience: Option<Duration>,
) -> io::Result<[bool; 5]> {
    let wanted = |index| if index == 0 { PollFlags::OUT } else { PollFlags::IN };
    let mut polled: Vec<PollFd> = (descriptors.iter().enumerate())
        .filter_map(|(index, descriptor)| {
            Some(PollFd::from_borrowed_fd((*descriptor)?, wanted(index)))
        })
        .collect();
    let timeout = patience.and_then(|patience| Timespec::try_from(patience.min(LONGEST_POLL)).ok());
    match poll(&mut polled, timeout.as_ref()) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut answers = polled.iter().map(|entry| !entry.revents().is_empty());
    Ok(descriptors.map(|descriptor| descriptor.is_some() && answers.next() == Some(true)))
}

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;

use rustix::process::Pid;

/// From `fcntl.h`. The `libc` crate lacks it.
const F_SETSIG: libc::c_int = 10;

/// Has the kernel kill a process group when this is closed, as it is even if we die of SIGKILL.
///
/// Closing one end of a pipe sends the other end's I/O signal to that end's owner. We hold both
/// ends, the owner is the group, and the signal is KILL. Unlike `PR_SET_PDEATHSIG`, this needs no
/// code in the child, and reaches grandchildren.
pub(crate) struct Lifeline {
    _ends: (PipeReader, PipeWriter),
}

impl Lifeline {
    #[allow(unsafe_code)]
    pub(crate) fn to(group: Pid) -> Option<Self> {
        let ends = io::pipe().ok()?;
        let settings = [
            (libc::F_SETOWN, -group.as_raw_pid()),
            (F_SETSIG, libc::SIGKILL),
            (libc::F_SETFL, libc::O_ASYNC),
        ];
        for end in [ends.0.as_raw_fd(), ends.1.as_raw_fd()] {
            // SAFETY: the descriptor is open, and each command takes a plain integer.
            let _ = settings
                .iter()
                .all(|&(command, value)| unsafe { libc::fcntl(end, command, value) } == 0);
        }
        Some(Self { _ends: ends })
    }
}

use std::thread;
use std::time::{Duration, Instant};

use crate::{CancelToken, Ending};

/// How long after the child's signal our own may come.
const LONGEST_LAG: Duration = Duration::from_secs(1);

/// Slurm and systemd signal a job's processes one by one, so a child can die before we are told to
/// stop. That is no failure of the child's.
pub(super) fn cancelled_with_us(ending: Ending, cancel: &CancelToken) -> Option<Ending> {
    let signal = match ending {
        Ending::Signalled(signal) => signal,
        // A shell or a JVM turns the signal into a code.
        Ending::Exited(code) => code - 128,
        _ => return None,
    };
    let is_a_stop = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM].contains(&signal);
    if !is_a_stop || cancel.requested_stop().is_some() {
        return None;
    }
    let since = Instant::now();
    while !cancel.is_cancelled() && since.elapsed() < LONGEST_LAG {
        thread::sleep(super::TICK);
    }
    cancel.is_cancelled().then_some(Ending::Cancelled)
}

/// Whether this process ignores a signal, as it does HUP under `nohup`.
#[allow(unsafe_code)]
pub fn is_signal_ignored(signal: i32) -> bool {
    // SAFETY: `sigaction` is integers and an optional function, for which zero is a value.
    let mut current: libc::sigaction = unsafe { std::mem::zeroed() };
    // SAFETY: with no new action this only reads, into a local that outlives the call.
    let is_known = unsafe { libc::sigaction(signal, std::ptr::null(), &mut current) } == 0;
    is_known && current.sa_sigaction == libc::SIG_IGN
}

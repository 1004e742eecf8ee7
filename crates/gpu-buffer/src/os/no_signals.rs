//! What `unix.rs` offers, for Windows. It has no forks, and ends other threads before a library
//! hears of an exit.

pub(crate) struct BlockedSignals(());

impl BlockedSignals {
    pub(crate) fn new() -> Self {
        Self(())
    }
}

/// Runs `work`. No thread is cancelled here.
pub fn uncancellable<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub(crate) fn longest_file() -> u64 {
    u64::MAX
}

pub(crate) fn at_fork(_: extern "C" fn(), _: extern "C" fn(), _: extern "C" fn()) {}

pub(crate) fn at_exit(_: extern "C" fn()) {}

pub(crate) fn complain(_: &[u8]) {}

pub(crate) fn page_size() -> usize {
    4096
}

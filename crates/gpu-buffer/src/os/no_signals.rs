//! What `unix.rs` offers, for Windows. It has no forks, and ends other threads before a library
//! hears of an exit.

pub(crate) struct BlockedSignals(());

impl BlockedSignals {
    pub(crate) fn new() -> Self {
        Self(())
    }
}

pub(crate) fn at_fork(_: extern "C" fn(), _: extern "C" fn(), _: extern "C" fn()) {}

pub(crate) fn at_exit(_: extern "C" fn()) {}

pub(crate) fn complain(_: &[u8]) {}

pub(crate) fn page_size() -> usize {
    4096
}

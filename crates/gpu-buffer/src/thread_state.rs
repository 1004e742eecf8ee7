//! All that the library keeps for a thread.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::AtomicPtr;

/// It starts as zeros and has no destructor, so it serves from a thread's first instruction to its last.
pub(crate) struct ThreadState {
    /// Its seat on the roster, or null.
    pub(crate) seat: AtomicPtr<()>,
    /// The key of the courier whose callbacks it runs, or 0.
    pub(crate) courier: Cell<usize>,
    /// How many things it holds that others may be waiting for. A write then does not wait.
    pub(crate) holdings: Cell<u32>,
    pub(crate) is_taking_seat: Cell<bool>,
    pub(crate) is_forking: Cell<bool>,
    /// The memory that its running callback reads.
    pub(crate) reading: Cell<Mapped>,
}

/// Where a mapping lies, and what a forked child gets of it.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux takes the advice"))]
pub(crate) struct Mapped {
    pub(crate) address: usize,
    pub(crate) len: usize,
    pub(crate) is_file: bool,
}

impl ThreadState {
    pub(crate) const fn new() -> Self {
        Self {
            seat: AtomicPtr::new(ptr::null_mut()),
            courier: Cell::new(0),
            holdings: Cell::new(0),
            is_taking_seat: Cell::new(false),
            is_forking: Cell::new(false),
            reading: Cell::new(Mapped { address: 0, len: 0, is_file: false }),
        }
    }
}

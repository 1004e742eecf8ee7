//! The memory of the two halves.
//!
//! Invariants:
//! - Each half starts at a multiple of `SLACK`, and has `SLACK` bytes more than its size. So a
//!   payload of the whole size fits, with its header and an alignment of up to `SLACK`.
//! - All its bytes are initialised, and it is freed once, when the `Storage` is dropped.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use crate::sync::witness;

pub(super) const SLACK: usize = 64;

pub(super) struct Storage {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its allocation, as a `Box<[u8]>` does.
unsafe impl Send for Storage {}

impl Storage {
    /// `size` is a multiple of `SLACK`, and at most `MAX_SIZE`.
    pub(super) fn new(size: usize) -> Option<Self> {
        let layout = Layout::from_size_align(2 * (size + SLACK), SLACK).ok()?;
        // SAFETY: the layout is not empty.
        let start = NonNull::new(unsafe { alloc::alloc(layout) })?;
        // This takes the page faults now, and not in the program being measured. Zeros would let
        // the compiler ask for untouched pages instead.
        // SAFETY: these are the bytes just allocated.
        unsafe { start.write_bytes(0xff, layout.size()) };
        witness::allocate(start.as_ptr(), layout.size());
        Some(Self { start, layout })
    }

    pub(super) fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        witness::free(self.start(), self.layout.size());
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start(), self.layout) }
    }
}

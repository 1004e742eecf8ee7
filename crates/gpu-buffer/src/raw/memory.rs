//! Memory that needs no allocator, and that a forked child sees as zeros.

use crate::sync;
use crate::thread_state::Mapped;

pub(super) fn keep_from_children(start: *const u8, len: usize, is_file: bool) -> Mapped {
    let memory = Mapped { address: start.addr(), len, is_file };
    sync::advise(memory, false);
    memory
}

/// Makes `count` values that are never freed. Zeros must be a value of the type too.
#[cfg(not(loom))]
pub(super) fn leak<T>(count: usize, make: impl Fn() -> T) -> Option<&'static mut [T]> {
    let memory = memmap2::MmapMut::map_anon(count * size_of::<T>()).ok()?;
    let mut memory = std::mem::ManuallyDrop::new(memory);
    keep_from_children(memory.as_ptr(), memory.len(), false);
    let start = memory.as_mut_ptr().cast::<T>();
    // SAFETY: the mapping has room for them, starts at a page, and is never unmapped.
    unsafe {
        (0..count).for_each(|index| start.add(index).write(make()));
        Some(std::slice::from_raw_parts_mut(start, count))
    }
}

/// A page for each of a model's executions would be too much.
#[cfg(loom)]
pub(super) fn leak<T>(count: usize, make: impl Fn() -> T) -> Option<&'static mut [T]> {
    Some(Vec::from_iter((0..count).map(|_| make())).leak())
}

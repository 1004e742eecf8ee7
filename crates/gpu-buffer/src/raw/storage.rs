//! The memory of the two halves.
//!
//! Invariants:
//! - The first half starts at a multiple of 4,096, and the second follows it. All their bytes are
//!   initialised.
//! - A file is ours to change for as long as it is mapped: its lock keeps other buffers out.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::AtomicU64;

use memmap2::{MmapOptions, MmapRaw};

use super::memory;
use crate::error::{Error, FileProblem};
use crate::file::create::create;
use crate::file::header::{self, Header};
use crate::sync::witness;
use crate::thread_state::Mapped;

const HUGE_PAGE: usize = 2 << 20;

pub(crate) struct Storage {
    map: MmapRaw,
    /// Where in the mapping the halves lie.
    halves: Range<usize>,
    pub(super) mapped: Mapped,
}

/// A file's header. It is mapped apart, because writers count drops in it while the halves go.
pub(crate) struct LiveHeader(MmapRaw);

impl Storage {
    pub(crate) fn in_memory(capacity: usize) -> Option<Self> {
        let len = 2 * capacity;
        // Huge pages make a write faster. What is mapped only to align them is never touched.
        let huge_len = len / HUGE_PAGE * HUGE_PAGE;
        let spare = if huge_len > 0 { HUGE_PAGE } else { 0 };
        let map = MmapRaw::from(MmapOptions::new().len(len + spare).map_anon().ok()?);
        let offset = map.as_ptr().addr().wrapping_neg() % spare.max(1);
        #[cfg(target_os = "linux")]
        let _ = map.advise_range(memmap2::Advice::HugePage, offset, huge_len);
        Some(Self::new(map, offset..offset + len, false))
    }

    pub(crate) fn in_file(path: &Path, header: &Header) -> Result<(Self, LiveHeader), Error> {
        let map_both = || -> Result<_, FileProblem> {
            let whole = MmapRaw::map_raw(&create(path, header)?)?;
            // It is opened again so that this mapping does not keep the lock.
            let file = File::options().read(true).write(true).open(path)?;
            let live = MmapOptions::new().len(header::LEN).map_raw(&file)?;
            let halves = header::LEN..whole.len();
            Ok((Self::new(whole, halves, true), LiveHeader(live)))
        };
        map_both().map_err(|problem| Error::File { path: path.to_owned(), problem })
    }

    fn new(map: MmapRaw, halves: Range<usize>, is_file: bool) -> Self {
        let mapped = memory::keep_from_children(map.as_ptr(), map.len(), is_file);
        let storage = Self { map, halves, mapped };
        // This takes the page faults now, and not in the program being measured.
        for page in (0..storage.len()).step_by(4096) {
            // SAFETY: the byte is in the mapping, which nobody else has yet.
            unsafe { storage.start().add(page).write_volatile(0) };
        }
        witness::allocate(storage.start(), storage.len());
        storage
    }

    pub(super) fn start(&self) -> *mut u8 {
        self.map.as_mut_ptr().wrapping_add(self.halves.start)
    }

    fn len(&self) -> usize {
        self.halves.len()
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        witness::free(self.start(), self.len());
    }
}

impl LiveHeader {
    pub(super) fn words(&self) -> &[AtomicU64; header::LEN / 8] {
        // SAFETY: the mapping is that long and aligned, and this process uses it only as atomics.
        unsafe { &*self.0.as_ptr().cast() }
    }

    /// Lets go of the file, whose blocks would otherwise outlast its removal.
    pub(super) fn detach(&self) {
        #[cfg(all(unix, not(loom)))]
        // SAFETY: the range is this mapping's own, and stays mapped and writable.
        unsafe {
            let access = libc::PROT_READ | libc::PROT_WRITE;
            let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
            libc::mmap(self.0.as_mut_ptr().cast(), header::LEN, access, flags, -1, 0);
        }
    }
}

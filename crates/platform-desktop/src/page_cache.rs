//! Gives copies of a program the same layout in memory.
//!
//! Linux caches a file in pieces as large as the writes that made it, up to 2 MB, and maps large
//! pieces with fewer faults and TLB entries. So two copies of the same bytes can differ by 3%,
//! until the cache lets go of them.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use rustix::fs::{Advice, fadvise};

/// A file that cannot be dropped or read stays as it was, which costs only precision.
pub(crate) fn reload(paths: &[PathBuf]) {
    let mut files = Vec::from_iter(paths.iter().filter_map(|path| File::open(path).ok()));
    for file in &files {
        // Pages that are not on disk yet cannot be dropped.
        let _ = file.sync_data();
        let _ = fadvise(file, 0, None, Advice::DontNeed);
    }
    for file in &mut files {
        let _ = io::copy(file, &mut io::sink());
    }
}

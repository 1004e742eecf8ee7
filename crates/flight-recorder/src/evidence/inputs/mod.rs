//! Paths to what their files hold. Whose each dump is comes later.

mod contents;
mod listing;
mod unpack;

use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use self::contents::Reading;
pub(crate) use self::contents::{Contents, parse};
use self::unpack::Unpacked;
use super::LoadError;
use crate::read::Pools;

/// A file, or one in an archive.
pub(crate) struct Input {
    pub(crate) path: PathBuf,
    pub(crate) contents: Contents,
}

/// How far a load has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loading {
    /// The files that have been read.
    pub done: usize,
    /// The files that were found.
    pub total: usize,
}

/// Reads every file in parallel. The inputs are in the order of their paths.
pub(crate) fn read(
    paths: &[PathBuf],
    prefix: Option<&str>,
    pools: &Pools,
    on_progress: impl Fn(Loading) -> ControlFlow<()> + Sync,
) -> Result<Vec<Input>, LoadError> {
    let (files, unlistable) = listing::list(paths)?;
    let done = AtomicUsize::new(0);
    let read_one = |buffer: &mut Vec<u8>, file: &listing::Listed| {
        let inputs =
            read_file(&file.path, &mut Reading { prefix, is_named: file.is_named, pools, buffer });
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        on_progress(Loading { done, total: files.len() }).is_continue().then_some(inputs)
    };
    let read: Option<Vec<_>> = files.par_iter().map_init(Vec::new, read_one).collect();
    let mut inputs: Vec<Input> = read.ok_or(LoadError::Cancelled)?.into_iter().flatten().collect();
    let hiding = |path| Input { path, contents: Contents::Hiding("permission denied".to_owned()) };
    inputs.extend(unlistable.into_iter().map(hiding));
    inputs.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(inputs)
}

fn read_file(path: &Path, reading: &mut Reading) -> Vec<Input> {
    let mut inputs = Vec::new();
    let mut add = |own: &Path, unpacked: Unpacked| {
        let contents = match unpacked {
            Unpacked::File(bytes, length) => reading.contents(own, bytes, length, own == path),
            Unpacked::Unreadable(cause) => reading.unreadable(own, &cause),
            Unpacked::BrokenArchive(cause) => {
                Contents::Hiding(format!("it cannot be read to its end: {cause}"))
            }
        };
        inputs.push(Input { path: own.to_owned(), contents });
    };
    if path == Path::new(listing::STDIN) {
        unpack::stream(path, io::stdin().lock(), &mut add);
    } else {
        match File::open(path) {
            Ok(file) => unpack::file(path, file, &mut add),
            Err(cause) => add(path, Unpacked::Unreadable(cause)),
        }
    }
    inputs
}

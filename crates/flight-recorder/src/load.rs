//! Runs the stages that turn dumps into a [`Job`].

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::backend;
use crate::evidence::files::{self, Refused};
use crate::evidence::{self, LoadError, LoadOptions, discover, traceback};
use crate::model::{Job, Rank};
use crate::read::Pools;

/// How far a load has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loading {
    /// The dumps that have been read.
    pub done: usize,
    /// The dumps that were found.
    pub total: usize,
}

impl Job {
    /// Reads the dumps in a folder and up to three folders below it, in parallel. `path` may also
    /// be one dump. `on_progress` is called from any thread, and can cancel.
    pub fn load(
        path: &Path,
        options: &LoadOptions,
        on_progress: impl Fn(Loading) -> ControlFlow<()> + Sync,
    ) -> Result<Self, LoadError> {
        let found = discover::discover(path, options.prefix.as_deref())?;
        let pools = Pools::default();
        let done = AtomicUsize::new(0);
        let read_dump = |buffer: &mut Vec<u8>, (rank, paths): &(Rank, Vec<PathBuf>)| {
            let tried = files::from_paths(*rank, paths, buffer, &pools);
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            on_progress(Loading { done, total: found.dumps.len() }).is_continue().then_some(tried)
        };
        let tried: Option<Vec<_>> = found.dumps.par_iter().map_init(Vec::new, read_dump).collect();
        let tried = tried.ok_or(LoadError::Cancelled)?.into_iter().flatten();
        let refused = found.refused.into_iter().map(|file| Err(Refused { rank: None, file }));

        let evidence = evidence::gather(tried.chain(refused), options, &pools)?;
        let mut job = backend::interpret(evidence, &pools);
        job.tracebacks = traceback::of_ranks(&job, &found.tracebacks);
        Ok(job)
    }

    /// Reads dumps that are in memory, each a pickle or UTF-8 JSON.
    pub fn from_bytes(
        dumps: impl IntoIterator<Item = (Rank, impl AsRef<[u8]>)>,
    ) -> Result<Self, LoadError> {
        let pools = Pools::default();
        let tried =
            dumps.into_iter().map(|(rank, bytes)| files::from_bytes(rank, bytes.as_ref(), &pools));
        let evidence = evidence::gather(tried, &LoadOptions::default(), &pools)?;
        Ok(backend::interpret(evidence, &pools))
    }
}

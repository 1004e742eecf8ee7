//! A folder of dumps to a [`Job`]. Each backend's quirks end here.

mod batches;
mod discover;
mod groups;
mod names;
mod progress;
mod traceback;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::model::{Job, Rank, Unreadable};
use crate::read::{self, Pools, RawDump};

const MAX_FILE_BYTES: u64 = u32::MAX as u64;

/// How to find a job's dumps.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// What the dumps' names start with. Without it, their contents decide.
    pub prefix: Option<String>,
}

/// How far a load has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loading {
    /// The ranks that have been read.
    pub done: usize,
    /// The ranks that have a file.
    pub total: usize,
}

/// Why there is no job to diagnose. One bad file is no such reason: see [`Job::unreadable`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum LoadError {
    /// The folder cannot be listed.
    #[error("cannot read {}: {cause}", path.display())]
    Folder { path: PathBuf, cause: std::io::Error },
    /// It holds nothing that looks like a dump.
    #[error("no flight-recorder dumps in {}, or up to three folders below it: a dump is named like {}0", path.display(), prefix.as_deref().unwrap_or("comm_lib_trace_rank_"))]
    NoDumps { path: PathBuf, prefix: Option<String> },
    /// Two files claim one rank.
    #[error("{} and {} are both rank {rank}, so there are two runs here", first.display(), second.display())]
    TwoRuns { rank: Rank, first: PathBuf, second: PathBuf },
    /// Every dump is unreadable.
    #[error("no dump can be read:\n{}", list(.0))]
    NoneReadable(Vec<Unreadable>),
    /// The progress closure said to stop.
    #[error("cancelled")]
    Cancelled,
}

fn list(files: &[Unreadable]) -> String {
    let lines = files.iter().map(|file| format!("{}: {}", file.path.display(), file.reason));
    display_text::first_few(lines, 5).join("\n")
}

/// A file that was read, with what its name says.
pub(crate) struct Loaded {
    rank: Rank,
    path: PathBuf,
    raw: RawDump,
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
        let (pools, done, total) = (Pools::default(), AtomicUsize::new(0), found.dumps.len());
        let read_rank = |buffer: &mut Vec<u8>, (rank, paths): &(Rank, Vec<PathBuf>)| {
            let mut tried = Vec::new();
            for path in paths {
                tried.push(named(
                    *rank,
                    path.clone(),
                    read_file(path, buffer).and_then(|bytes| read::read(&bytes, &pools)),
                ));
                if tried.last().is_some_and(Result::is_ok) {
                    break;
                }
            }
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            on_progress(Loading { done, total }).is_continue().then_some(tried)
        };
        let tried: Option<Vec<_>> = found.dumps.par_iter().map_init(Vec::new, read_rank).collect();
        let files = tried.ok_or(LoadError::Cancelled)?.into_iter().flatten();
        let mut job =
            assemble(files.chain(found.refused.into_iter().map(|file| Err((None, file)))))?;
        job.tracebacks = found
            .tracebacks
            .iter()
            .filter_map(|(rank, path)| Some((*rank, traceback::read(path)?)))
            .collect();
        Ok(job)
    }

    /// Reads dumps that are in memory, each a pickle or UTF-8 JSON.
    pub fn from_bytes(
        dumps: impl IntoIterator<Item = (Rank, impl AsRef<[u8]>)>,
    ) -> Result<Self, LoadError> {
        let pools = Pools::default();
        assemble(dumps.into_iter().map(|(rank, bytes)| {
            let raw = if bytes.as_ref().len() as u64 > MAX_FILE_BYTES {
                Err(too_large())
            } else {
                read::read(bytes.as_ref(), &pools)
            };
            named(rank, format!("rank {rank}").into(), raw)
        }))
    }
}

type Tried = Result<Loaded, (Option<Rank>, Unreadable)>;

fn named(rank: Rank, path: PathBuf, raw: Result<RawDump, String>) -> Tried {
    let (rank, raw) = match raw {
        _ if rank.0 >= Rank::LIMIT => (None, Err(names::absurd_rank())),
        Ok(raw) if !groups::includes(&raw, rank) => (
            None,
            Err(format!("its name says rank {rank}, which is not in the groups that it uses")),
        ),
        raw => (Some(rank), raw),
    };
    match (rank, raw) {
        (Some(rank), Ok(raw)) => Ok(Loaded { rank, path, raw }),
        (rank, raw) => Err((rank, Unreadable { path, reason: raw.err().unwrap_or_default() })),
    }
}

fn too_large() -> String {
    "it is larger than the limit of 4 GiB".to_owned()
}

/// Dumps are read and not mapped, since a file can shrink while it is mapped.
fn read_file<'a>(path: &Path, buffer: &'a mut Vec<u8>) -> Result<Cow<'a, [u8]>, String> {
    let file = File::open(path).map_err(|cause| cause.to_string())?;
    let length = file.metadata().map_err(|cause| cause.to_string())?.len();
    if length > MAX_FILE_BYTES {
        return Err(too_large());
    }
    buffer.clear();
    // Look before taking much: a core file may be named like a dump.
    let mut file = file.take(length);
    file.by_ref().take(4096).read_to_end(buffer).map_err(|cause| cause.to_string())?;
    let is_pickle = buffer.starts_with(&[0x80]);
    if is_pickle || text_file::decode(buffer).trim_start().starts_with('{') {
        buffer.try_reserve(length as usize).map_err(|cause| cause.to_string())?;
        file.read_to_end(buffer).map_err(|cause| cause.to_string())?;
    }
    if is_pickle {
        return Ok(Cow::Borrowed(buffer));
    }
    Ok(match text_file::decode(buffer) {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    })
}

fn assemble(files: impl Iterator<Item = Tried>) -> Result<Job, LoadError> {
    let (mut loaded, mut unreadable, mut named_ranks) = (Vec::new(), Vec::new(), Vec::new());
    for file in files {
        match file {
            Ok(file) => loaded.push(file),
            Err((rank, file)) => {
                named_ranks.extend(rank);
                unreadable.push(file);
            }
        }
    }
    unreadable.sort_by(|a, b| a.path.cmp(&b.path));
    loaded.sort_by_key(|file| file.rank);
    if let Some([first, second]) = loaded.windows(2).find(|pair| pair[0].rank == pair[1].rank) {
        return Err(LoadError::TwoRuns {
            rank: first.rank,
            first: first.path.clone(),
            second: second.path.clone(),
        });
    } else if loaded.is_empty() {
        return Err(LoadError::NoneReadable(unreadable));
    }

    let resolved = groups::resolve(&loaded, &named_ranks);
    let dumps = progress::finish(loaded, &resolved);
    let mut job = Job {
        dumps,
        groups: resolved.groups,
        missing: Vec::new(),
        unreadable,
        tracebacks: Default::default(),
    };
    job.missing =
        (0..resolved.world_size).map(Rank).filter(|&rank| job.dump(rank).is_none()).collect();
    Ok(job)
}

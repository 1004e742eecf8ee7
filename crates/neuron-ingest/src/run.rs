use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::trace_name::TraceName;
use crate::{Neff, Problem, ProfileFile, Selection};

/// The profiles of one job.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// Its folder's name, with which the names of its profiles start.
    pub name: String,
    /// Its folder.
    pub path: PathBuf,
    /// Its folders that have a system trace or session traces.
    pub sessions: Vec<Session>,
    /// Its sound NEFFs, copies included.
    pub neffs: Vec<Neff>,
    /// Its traces of one NEFF each, less those that a better one stands for.
    pub traces: Vec<Trace>,
    /// What is amiss, and what was left out.
    pub problems: Vec<Problem>,
    /// When its job last wrote a file, sound or not. Replays do not count, since an ingest makes those.
    pub modified: Option<SystemTime>,
    /// Every trace that is not empty, used or not, so that no capture overwrites one.
    pub(crate) all_traces: Vec<ProfileFile>,
    /// The replays that the runtime's own traces stand for in an ingest.
    pub(crate) spare_replays: Vec<Trace>,
    /// The traces that cannot be read, or are cut short, where we can tell whose they are.
    pub(crate) damaged_traces: Vec<Trace>,
}

/// What the runtime wrote into one folder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Session {
    /// The folder.
    pub folder: PathBuf,
    /// The `.pb` files, unless one that is needed is missing or empty.
    pub system: Vec<ProfileFile>,
    /// The traces of all that a core ran.
    pub traces: Vec<ProfileFile>,
    /// The NEFFs that it ran, as indexes into the run's. vLLM keeps them in another folder.
    pub neffs: Vec<usize>,
    /// Those that are not among the run's.
    pub(crate) outside_neffs: Vec<ProfileFile>,
    pub(crate) real: PathBuf,
}

/// A device trace, with its NEFF.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trace {
    /// The NTFF.
    pub file: ProfileFile,
    /// Its NEFF, as an index into the run's.
    pub neff: usize,
    /// The rank or core in its name.
    pub rank: Option<u32>,
    /// Which execution of a capture it is, where its name says.
    pub execution: Option<u32>,
    /// Whether a capture made it, and not the job itself.
    pub is_replay: bool,
}

impl Trace {
    pub(crate) fn new(file: ProfileFile, neff: usize) -> Self {
        let stem = file.stem().into_owned();
        let TraceName { rank, execution, .. } = TraceName::of(&stem);
        Self { is_replay: file.is_replay(), file, neff, rank, execution }
    }

    /// Whether it is of a first execution, as the runtime's own trace of a NEFF is.
    pub(crate) fn is_cold(&self) -> bool {
        self.execution <= Some(1)
    }
}

/// Takes out the first executions of captures that have a later one, and returns them.
pub(crate) fn remove_cold(traces: &mut Vec<Trace>) -> Vec<Trace> {
    let capture = |trace: &Trace| {
        let base = TraceName::of(&trace.file.stem()).base.to_owned();
        (trace.file.folder().join(base), trace.neff, trace.rank)
    };
    let warm: HashSet<_> = traces.iter().filter(|it| !it.is_cold()).map(capture).collect();
    let is_cold = |trace: &mut Trace| trace.is_cold() && warm.contains(&capture(trace));
    if warm.is_empty() { Vec::new() } else { traces.extract_if(.., is_cold).collect() }
}

impl Run {
    /// For each NEFF, the index of the first that is the same program. Those with no UUID are read
    /// whole, if another has their size.
    pub fn originals(&self) -> Vec<usize> {
        let mut sizes = HashMap::<u64, usize>::new();
        for neff in self.neffs.iter().filter(|neff| neff.uuid().is_none()) {
            *sizes.entry(neff.file.size).or_default() += 1;
        }
        let mut firsts = HashMap::new();
        let first = |(index, neff): (usize, &'_ Neff)| {
            let identity = match neff.uuid() {
                Some(_) => Some((neff.header.clone(), Vec::new())),
                None if sizes[&neff.file.size] == 1 => None,
                None => neff.contents().ok().map(|contents| (None, contents)),
            };
            identity.map_or(index, |identity| *firsts.entry(identity).or_insert(index))
        };
        self.neffs.iter().enumerate().map(first).collect()
    }

    /// The traces to take times from: a program's warm ones if it has any, and otherwise its cold ones.
    pub(crate) fn timed_traces(&self, selection: &Selection) -> Vec<&Trace> {
        let originals = self.originals();
        let is_selected = |trace: &&Trace| {
            selection.has_program(self.neffs[trace.neff].program())
                && selection.has_rank(trace.rank)
        };
        let spare = self.spare_replays.iter().filter(|trace| !trace.is_cold());
        let mut traces = Vec::from_iter(self.traces.iter().chain(spare).filter(is_selected));
        let key = |trace: &Trace| (originals[trace.neff], trace.rank.unwrap_or(0));
        let warm = traces.iter().filter(|trace| !trace.is_cold());
        let warm_ranks = HashSet::<_>::from_iter(warm.map(|trace| key(trace)));
        let warm_programs = HashSet::<_>::from_iter(warm_ranks.iter().map(|&(neff, _)| neff));
        // A capture's ranks are its own. The runtime's are cores, and a capture stands for them all.
        let has_warm = |trace: &Trace| match trace.is_replay {
            true => warm_ranks.contains(&key(trace)),
            false => warm_programs.contains(&originals[trace.neff]),
        };
        traces.retain(|trace| !trace.is_cold() || !has_warm(trace));
        traces.sort_by_key(|trace| &trace.file.path);
        traces
    }

    /// The copies of each NEFF that no trace covers.
    pub fn untraced(&self) -> Vec<Vec<usize>> {
        self.not_among(self.traces.iter().map(|trace| trace.neff))
    }

    /// The copies of each NEFF that neither `traced` nor a session's traces cover.
    pub(crate) fn not_among(&self, traced: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
        let sessions = self.sessions.iter().filter(|session| !session.traces.is_empty());
        let traced: HashSet<_> =
            traced.chain(sessions.flat_map(|it| it.neffs.iter().copied())).collect();
        if traced.len() == self.neffs.len() {
            return Vec::new();
        }
        let mut copies = vec![Vec::new(); self.neffs.len()];
        self.originals().into_iter().enumerate().for_each(|(copy, first)| copies[first].push(copy));
        copies.retain(|all| !all.is_empty() && !all.iter().any(|copy| traced.contains(copy)));
        copies
    }

    /// The path from the run's folder, or from its `execution`.
    pub(crate) fn within<'a>(&self, path: &'a Path) -> &'a Path {
        let inner = path.strip_prefix(&self.path).unwrap_or(path);
        inner.strip_prefix(crate::discover::EXECUTION).unwrap_or(inner)
    }
}

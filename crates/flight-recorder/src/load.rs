//! Runs the stages that turn files into a [`Job`].

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use job_log::Log;

use crate::backend::{self, looks};
use crate::evidence::discover::{Found, discover};
use crate::evidence::inputs::{self, Contents, Input, Loading};
use crate::evidence::{self, LoadError, LoadOptions, files, host_file, hosts, logs, traceback};
use crate::model::{Job, LiveRecord, Rank, Unreadable};
use crate::read::Pools;

impl Job {
    /// Reads the dumps and logs in a folder, an archive or a file, in parallel. `on_progress` is
    /// called from any thread, and can cancel.
    pub fn load(
        path: &Path,
        options: &LoadOptions,
        on_progress: impl Fn(Loading) -> ControlFlow<()> + Sync,
    ) -> Result<Self, LoadError> {
        Self::load_all(&[path.to_owned()], options, on_progress)
    }

    /// Like [`load`](Self::load), for several paths of one job. The path `-` is stdin.
    pub fn load_all(
        paths: &[PathBuf],
        options: &LoadOptions,
        on_progress: impl Fn(Loading) -> ControlFlow<()> + Sync,
    ) -> Result<Self, LoadError> {
        let pools = Pools::default();
        let prefix = options.prefix.as_deref();
        let sorted = Sorted::of(inputs::read(paths, prefix, &pools, on_progress)?)?;
        let Sorted { others, earlier, mut logs, live, mut unreadable, may_hide_dumps } = sorted;
        let has_logs = logs.iter().any(Log::is_of_a_job);
        let found = discover(others, prefix, !has_logs)?;
        let attempt = options.attempt.map_or(1, NonZeroUsize::get);

        let mut job = if found.dumps.iter().any(Result::is_ok) {
            let mut job = Self::of_dumps(found, options, &pools)?;
            logs.retain(Log::is_of_a_job);
            let (log, set_aside) = logs::beside_dumps(logs, attempt, job.last_call());
            job.log = log;
            job.set_aside.extend(set_aside);
            job
        } else {
            let has_damaged = !found.dumps.is_empty();
            unreadable.extend(found.dumps.into_iter().filter_map(|tried| Some(tried.err()?.file)));
            if !has_logs && (has_damaged || !unreadable.is_empty()) {
                return Err(LoadError::NoneReadable(unreadable));
            } else if logs.is_empty() || prefix.is_some() {
                let path = paths.first().cloned().unwrap_or_default();
                return Err(LoadError::NoDumps { path, prefix: options.prefix.clone() });
            }
            let (log, set_aside) = logs::choose(logs, attempt)?;
            Self { log: Some(log), set_aside, ..Self::empty() }
        };
        job.unreadable.append(&mut unreadable);
        job.unreadable.sort_by(|a, b| a.path.cmp(&b.path));
        if may_hide_dumps {
            job.damaged.clone_from(&job.missing);
        }
        if let Some(record) = live.filter(|_| !job.dumps.is_empty()) {
            job.add_live(record, discover(earlier, None, false)?);
        }
        job.hosts = hosts::of_job(&job);
        if let Some(path) = &options.hosts {
            let given = host_file::read(path, &job)?;
            job.hosts.extend(given);
        }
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

    fn of_dumps(found: Found, options: &LoadOptions, pools: &Pools) -> Result<Self, LoadError> {
        let evidence = evidence::gather(found.dumps.into_iter(), options, pools)?;
        let mut job = backend::interpret(evidence, pools);
        job.tracebacks = traceback::of_ranks(&job, found.tracebacks);
        Ok(job)
    }

    fn add_live(&mut self, mut record: LiveRecord, earlier: Found) {
        record.ranks.retain(|own| own.rank.0 < Rank::LIMIT && hosts::is_host(&own.host));
        record.ranks.sort_by_key(|own| own.rank);
        let undumped = record.ranks.iter().filter(|own| self.dump(own.rank).is_none());
        self.missing.extend(Vec::from_iter(undumped.map(|own| own.rank)));
        self.missing.sort_unstable();
        self.missing.dedup();
        // A rank that could not be asked has shown nothing.
        let is_silent = |rank: &Rank| record.rank(*rank).is_some_and(|own| own.dump.is_silence());
        self.damaged = self.missing.iter().copied().filter(|rank| !is_silent(rank)).collect();

        let dumps = earlier.dumps.iter().flatten().map(looks::Earlier::of).collect();
        let tracebacks = earlier.tracebacks.into_iter().map(|(rank, _, frames)| (rank, frames));
        self.motion = looks::compare(self, &dumps, &tracebacks.collect());
        self.live = Some(record);
    }
}

/// The inputs by their kinds.
#[derive(Default)]
struct Sorted {
    /// Dumps and tracebacks, and what may be damaged ones.
    others: Vec<Input>,
    /// The same from the first look at a running job.
    earlier: Vec<Input>,
    logs: Vec<Log>,
    live: Option<LiveRecord>,
    unreadable: Vec<Unreadable>,
    may_hide_dumps: bool,
}

impl Sorted {
    fn of(inputs: Vec<Input>) -> Result<Self, LoadError> {
        let mut sorted = Self::default();
        let mut first_record = None;
        for Input { path, contents } in inputs {
            match contents {
                Contents::Log(log, fault) => {
                    sorted.logs.push(log);
                    let reason =
                        fault.map(|cause| format!("the log is read only in part: {cause}"));
                    sorted.unreadable.extend(reason.map(|reason| Unreadable { path, reason }));
                }
                Contents::Live(record) => {
                    if let Some(first) = first_record.replace(path.clone()) {
                        return Err(LoadError::TwoLooks { first, second: path });
                    }
                    sorted.live = Some(record);
                }
                Contents::Hiding(reason) => {
                    sorted.may_hide_dumps = true;
                    sorted.unreadable.push(Unreadable { path, reason });
                }
                _ if path.parent().is_some_and(|it| it.ends_with(LiveRecord::EARLIER_FOLDER)) => {
                    sorted.earlier.push(Input { path, contents });
                }
                _ => sorted.others.push(Input { path, contents }),
            }
        }
        Ok(sorted)
    }
}

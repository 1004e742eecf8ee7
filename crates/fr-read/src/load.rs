use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use cli_support::{Progress, warn};
use flight_recorder::{Dump, Job, LoadError, Loading};
use live_job::Fetching;

use crate::flags::Flags;

/// A shorter wait needs no bar.
const QUIET: Duration = Duration::from_millis(300);

/// Loads the job with a progress bar, and checks the flags against it.
pub(crate) fn load(flags: &Flags) -> Result<Job> {
    let mut paths = flags.paths.clone();
    let scratch;
    if !flags.live.is_empty() {
        cli_support::check_outputs([], flags.outputs())?;
        let folder = match &flags.save {
            Some(folder) => folder,
            None => {
                scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
                scratch.path()
            }
        };
        fetch(flags, folder)?;
        paths.push(folder.to_owned());
    }
    let job = read(flags, &paths)?;
    check_outputs(flags, &job)?;

    let mut warnings = flags.selection().unmatched(&job);
    warnings.extend(flags.without_effect(&job));
    if flags.prints_no_verdict() {
        warnings.extend(
            job.unreadable().iter().map(|file| format!("{}: {}", file.path.display(), file.reason)),
        );
    }
    for warning in warnings {
        warn(&warning);
    }
    Ok(job)
}

fn fetch(flags: &Flags, folder: &Path) -> Result<()> {
    let options = flags.live_options();
    let workers = live_job::find_workers(&flags.live, &options)?;
    let bar = Bar::new("asking the ranks");
    Ok(live_job::fetch(&workers, folder, &options, |Fetching { done, total, .. }| {
        bar.show(done, total)
    })?)
}

fn read(flags: &Flags, paths: &[PathBuf]) -> Result<Job> {
    let bar = Bar::new("reading files");
    let loaded = Job::load_all(paths, &flags.load_options(), |Loading { done, total, .. }| {
        bar.show(done, total);
        ControlFlow::Continue(())
    });
    loaded.map_err(|error| match error {
        LoadError::TwoRuns { .. } => {
            anyhow!("{error}; pick one with --prefix, or give its own folder")
        }
        other => other.into(),
    })
}

fn check_outputs(flags: &Flags, job: &Job) -> Result<()> {
    let dumps = job.dumps().iter().map(Dump::path);
    let dumps = dumps.chain(job.unreadable().iter().map(|file| &*file.path));
    let dumps =
        dumps.chain(job.set_aside().iter().flat_map(|other| &other.paths).map(|path| &**path));
    let dumps = dumps.map(|path| (path, "one of the dumps"));
    let others = job.logs().chain(flags.paths.iter().chain(&flags.hosts).map(|path| &**path));
    Ok(cli_support::check_outputs(
        dumps.chain(others.map(|path| (path, "one of the inputs"))),
        flags.outputs(),
    )?)
}

struct Bar {
    progress: Mutex<Option<Progress>>,
    since: Instant,
    label: &'static str,
}

impl Bar {
    fn new(label: &'static str) -> Self {
        Self { progress: Mutex::new(Progress::on_terminal()), since: Instant::now(), label }
    }

    fn show(&self, done: usize, total: usize) {
        if self.since.elapsed() > QUIET
            && let Ok(Some(progress)) = self.progress.try_lock().as_deref_mut()
        {
            let left = self.since.elapsed().mul_f64((total - done) as f64 / done as f64);
            progress.show(done as u64, total as u64, Some(left), self.label);
        }
    }
}

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use cli_support::{Progress, warn};
use flight_recorder::{Dump, Job, LoadError, LoadOptions, Loading};

use crate::flags::Flags;

/// A shorter load needs no bar.
const QUIET: Duration = Duration::from_millis(300);

/// Loads the job with a progress bar, and checks the flags against it.
pub(crate) fn load(flags: &Flags) -> Result<Job> {
    let mut options = LoadOptions::default();
    options.prefix.clone_from(&flags.prefix);
    let (progress, since) = (Mutex::new(Progress::on_terminal()), Instant::now());
    let loaded = Job::load(&flags.trace_dir, &options, |Loading { done, total, .. }| {
        if let Some(progress) = progress
            .try_lock()
            .as_deref_mut()
            .ok()
            .and_then(Option::as_mut)
            .filter(|_| since.elapsed() > QUIET)
        {
            let left = since.elapsed().mul_f64((total - done) as f64 / done as f64);
            progress.show(done as u64, total as u64, Some(left), "reading dumps");
        }
        ControlFlow::Continue(())
    });
    drop(progress);
    let job = loaded.map_err(|error| match error {
        LoadError::TwoRuns { .. } => {
            anyhow!("{error}; pick one with --prefix, or give its own folder")
        }
        other => other.into(),
    })?;

    let dumps = job.dumps().iter().map(Dump::path);
    let dumps = dumps.chain(job.unreadable().iter().map(|file| &*file.path));
    cli_support::check_outputs(dumps.map(|path| (path, "one of the dumps")), flags.outputs())?;
    let mut warnings = flags.unmatched_filters(&job);
    if flags.just_print_entries {
        warnings.extend(
            job.unreadable().iter().map(|file| format!("{}: {}", file.path.display(), file.reason)),
        );
    }
    for warning in warnings {
        warn(&warning);
    }
    Ok(job)
}

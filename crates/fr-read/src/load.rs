use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use cli_support::{Progress, warn};
use flight_recorder::{Dump, Job, LoadError, Loading};

use crate::flags::Flags;

/// A shorter load needs no bar.
const QUIET: Duration = Duration::from_millis(300);

/// Loads the job with a progress bar, and checks the flags against it.
pub(crate) fn load(flags: &Flags) -> Result<Job> {
    let progress = Mutex::new(Progress::on_terminal());
    let since = Instant::now();
    let loaded =
        Job::load(&flags.trace_dir, &flags.load_options(), |Loading { done, total, .. }| {
            if since.elapsed() > QUIET
                && let Ok(Some(progress)) = progress.try_lock().as_deref_mut()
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
    let dumps =
        dumps.chain(job.set_aside().iter().flat_map(|other| &other.paths).map(|path| &**path));
    cli_support::check_outputs(dumps.map(|path| (path, "one of the dumps")), flags.outputs())?;
    let mut warnings = flags.selection().unmatched(&job);
    warnings.extend(flags.without_effect());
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

//! One task of the array.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::exit::Exit;
use crate::flags::{ReportFormat, RunFlags};
use crate::{run, settings};

/// `flags` are those of the whole comparison. The task keeps to its shard, resumes its journal in
/// case it was requeued, and leaves the report to whoever submitted it.
pub(crate) fn run_as_task(mut flags: RunFlags, folder: &Path) -> Result<Exit> {
    let shard =
        settings::slurm_shard().context("--task-folder is for the tasks that --slurm submits")?;
    let results = results_folder(folder, shard.index());
    // What a requeue cut short must not pass for the results of a run that is refused.
    let _ = fs::remove_dir_all(&results);
    flags.session.journal = Some(journal(&flags, folder, shard.index()));
    flags.shard = Some(shard);
    flags.slurm = None;

    let session = &mut flags.session;
    session.resume = true;
    session.results_dir = Some(results);
    session.json_test_results = None;
    session.json_test_results_secondary = None;
    session.report.html = None;
    session.report.format = Some(ReportFormat::Text);
    session.why = false;
    // A shard's own verdict is none of Slurm's business.
    Ok(if run::run(&flags)? == Exit::CouldNotRun { Exit::CouldNotRun } else { Exit::Fine })
}

pub(super) fn results_folder(folder: &Path, number: u32) -> PathBuf {
    folder.join(number.to_string())
}

/// Under `--journal FILE`, a shard's is `FILE.N`, and outlives the job.
pub(super) fn own_journal(flags: &RunFlags, number: u32) -> Option<PathBuf> {
    Some(flags.session.journal.as_ref()?.with_added_extension(number.to_string()))
}

pub(super) fn journal(flags: &RunFlags, folder: &Path, number: u32) -> PathBuf {
    own_journal(flags, number).unwrap_or_else(|| folder.join(format!("{number}.jsonl")))
}

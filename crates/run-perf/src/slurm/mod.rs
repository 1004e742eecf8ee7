//! `--slurm N`: the shards as a job array, whose results are merged and judged once.

mod following;
mod gathering;
mod task;

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use cli_support::{Level, say};
use display_text::{counted, shell_word};
use slurm_array::Array;
use suite_runner::{Schedule, Stop};

pub(crate) use self::task::run_as_task;
use crate::exit::Exit;
use crate::flags::RunFlags;
use crate::session::Session;
use crate::settings;

pub(crate) fn run(
    flags: &RunFlags,
    shards: NonZeroU32,
    mut session: Session,
    schedule: &Schedule,
) -> Result<Exit> {
    ensure!(
        settings::find_tool("sbatch".as_ref()).is_some(),
        "--slurm needs Slurm's sbatch on PATH"
    );
    session.check_flags(schedule)?;
    // A shard with nothing to run would only wait for a node.
    let count = shards.get().min(schedule.jobs().count().max(1) as u32);
    for journal in (1..=count).filter_map(|number| task::own_journal(flags, number)) {
        ensure!(
            flags.session.resume || !journal.exists(),
            "the journal {} already exists; add --resume to go on from it, or remove it to start again",
            journal.display()
        );
    }
    if let Some(further) = task::own_journal(flags, count + 1).filter(|it| it.exists()) {
        bail!("{} is of a run with more shards; give that --slurm again", further.display());
    }

    let cancel = session.cancel_token();
    // Nodes seldom share the temporary folder, and must share this one.
    let here = settings::current_folder()?;
    let folder = tempfile::Builder::new().prefix("run-perf-slurm-").tempdir_in(&here);
    let folder =
        folder.with_context(|| format!("--slurm cannot make a folder in {}", here.display()))?;
    let script = write_script(folder.path())?;
    let more_flags = flags.sbatch.as_ref().map_or(&[][..], |words| &words.0);
    let mut array = Array::submit(&script, count, folder.path(), more_flags)?;
    let folder = folder.keep();
    session.console.tell(&format!(
        "Slurm job {} has {}, with their logs in {}",
        array.id(),
        counted(count as usize, "shard"),
        folder.display()
    ));

    let journals = Vec::from_iter((1..=count).map(|number| task::journal(flags, &folder, number)));
    following::follow(&mut array, &journals, &mut session.console, &cancel)?;
    let (sides, is_whole) = gathering::gather(&array, &folder, schedule, &cancel)?;
    let exit =
        session.deliver(schedule, &sides, cancel.is_cancelled().then_some(Stop::Interrupted));
    if is_whole && matches!(exit, Ok(Exit::Fine | Exit::Regressed | Exit::Undecided)) {
        fs::remove_dir_all(&folder)
            .with_context(|| format!("cannot remove {}", folder.display()))?;
    } else {
        say(Level::Note, &format!("the shards' logs and results are in {}", folder.display()));
    }
    exit
}

/// Each task runs our own command line, and learns its part from Slurm.
fn write_script(folder: &Path) -> Result<PathBuf> {
    let program = env::current_exe().context("cannot find this program")?;
    let start: [OsString; 3] = [program.into(), "--task-folder".into(), folder.into()];
    let words = Vec::from_iter(start.into_iter().chain(env::args_os().skip(1)).map(shell_word));
    let here = shell_word(folder.parent().unwrap_or(folder));
    let path = folder.join("task.sh");
    fs::write(&path, format!("#!/bin/sh\ncd {here} && exec {}\n", words.join(" ")))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

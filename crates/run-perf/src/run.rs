//! The main job: suites to a schedule.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use suite_model::{Plan, Problem, Severity};
use suite_runner::{Schedule, Suite};

use crate::console::Console;
use crate::exit::Exit;
use crate::flags::RunFlags;
use crate::session::{Session, Subject};
use crate::{android, engines, settings, slurm};

pub(crate) fn run(flags: &RunFlags) -> Result<Exit> {
    let engines = flags.binary_override_path.iter().chain(&flags.binary_secondary);
    let inputs = flags.suites.iter().map(|suite| (suite.as_path(), "a suite"));
    let inputs = inputs.chain(engines.map(|engine| (engine.as_path(), "the engine")));
    let sketches = engines::sketch(flags)?;
    let mut session = Session::begin(&flags.session, inputs, Subject::V8Suites, &sketches)?;
    let mut options = settings::options(flags, &sketches)?;
    let android = engines::are_for_android(&options)?.then_some(&flags.android);
    for message in android::idle_flags(flags, android.is_some())? {
        session.console.problem(&Problem::new(Severity::Warning, message, None));
    }
    // The profile would be on the device.
    options.tick_processor.take_if(|_| android.is_some());

    let (suites, all_loaded) = load(flags, &mut session.console)?;
    let lacks_a_suite = suites.iter().any(|suite| matches!(suite, Suite::Missing(_)));
    let Some(schedule) = session.check(Schedule::new(suites, options)).filter(|_| all_loaded)
    else {
        return Ok(Exit::CouldNotRun);
    };
    if android.is_some() {
        android::refuse_scripts(&schedule)?;
    }
    let exit = match flags.slurm.filter(|_| !flags.session.dry_run) {
        Some(_) if android.is_some() => bail!("--slurm does not work with an Android build"),
        Some(shards) => slurm::run(flags, shards, session, &schedule)?,
        None => session.finish(schedule, flags.shard.is_none(), android)?,
    };
    Ok(if lacks_a_suite { exit.max(Exit::BenchmarkFailed) } else { exit })
}

/// Goes on past a broken suite, so that all problems show at once. Also says if none was broken.
fn load(flags: &RunFlags, console: &mut Console) -> Result<(Vec<Suite>, bool)> {
    let mut suites = Vec::new();
    for path in &flags.suites {
        match Plan::load_reading(path, flags.arch, flags.session.read) {
            Ok(plan) => {
                plan.problems().iter().for_each(|problem| console.problem(problem));
                suites.push(plan.into());
            }
            Err(error) if error.is_missing() => {
                // A real run reports it with the results.
                if flags.session.dry_run {
                    error.problems().iter().for_each(|problem| console.problem(problem));
                }
                suites.push(Suite::Missing(as_python_names_it(path)?));
            }
            Err(error) => error.problems().iter().for_each(|problem| console.problem(problem)),
        }
    }
    let all_loaded = suites.len() == flags.suites.len();
    Ok((suites, all_loaded))
}

/// The path is part of one of V8's error strings.
fn as_python_names_it(path: &Path) -> Result<PathBuf> {
    Ok(text_file::normal_path(&std::path::absolute(path)?))
}

//! The main job: check everything, run, and deliver the results.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use cli_support::Signals;
use suite_model::{Plan, Problem, Severity};
use suite_runner::{Schedule, Suite};

use crate::console::Console;
use crate::dry_run;
use crate::exit::Exit;
use crate::flags::RunFlags;
use crate::outputs::Outputs;
use crate::settings::{self, given};

pub(crate) fn run(flags: &RunFlags) -> Result<Exit> {
    if let Some(word @ ("check" | "list")) =
        flags.suites[0].to_str().filter(|word| !Path::new(word).exists())
    {
        bail!("`{word}` must come before any flag: run-perf {word} SUITE...");
    }
    let mut console = Console::new(flags);
    let signals = Signals::install(Exit::CouldNotRun as u8).context("cannot handle signals")?;
    let mut desktop = settings::desktop(flags)?;
    let outputs = Outputs::new(flags)?;
    let options = settings::options(flags)?;
    for (flag, value) in
        [("--device", &flags.device), ("--dump-logcats-to", &flags.dump_logcats_to)]
    {
        if given(value).is_some() {
            let message = format!(
                "{flag} has no effect: this is not an Android build, so it runs on this machine"
            );
            console.problem(&Problem::new(Severity::Warning, message, None));
        }
    }

    let (suites, all_loaded) = load(flags, &mut console)?;
    let any_missing = suites.iter().any(|suite| matches!(suite, Suite::Missing(_)));
    let schedule = Schedule::new(suites, options);
    let problems = schedule.as_ref().map_or_else(|refusal| refusal.problems(), Schedule::warnings);
    problems.iter().for_each(|problem| console.problem(problem));
    let (Ok(schedule), true) = (schedule, all_loaded) else { return Ok(Exit::CouldNotRun) };

    if flags.dry_run {
        dry_run::print(&schedule)?;
        return Ok(if any_missing { Exit::BenchmarkFailed } else { Exit::Fine });
    }
    console.expect(&schedule);
    let outcome = schedule.run(&mut desktop, &signals.defer(), |event| console.event(event));
    drop(console);
    outputs.deliver(&outcome)?;
    Ok(match outcome.stop {
        Some(_) => Exit::CouldNotRun,
        None if outcome.is_success() => Exit::Fine,
        None => Exit::BenchmarkFailed,
    })
}

/// Goes on past a broken suite, so that all problems show at once. Also says if none was broken.
fn load(flags: &RunFlags, console: &mut Console) -> Result<(Vec<Suite>, bool)> {
    let mut suites = Vec::new();
    for path in &flags.suites {
        match Plan::load(path, flags.arch) {
            Ok(plan) => {
                plan.problems().iter().for_each(|problem| console.problem(problem));
                suites.push(plan.into());
            }
            Err(error) if error.is_missing() => {
                // A real run reports it with the results.
                if flags.dry_run {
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
    let mut normal = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    Ok(normal)
}

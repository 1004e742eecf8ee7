//! The main job: check everything, run, and deliver the results.

use anyhow::{Context, Result};
use suite_model::{Plan, Problem, Severity};
use suite_runner::{Schedule, Suite};

use crate::console::Console;
use crate::dry_run;
use crate::exit::Exit;
use crate::flags::RunFlags;
use crate::outputs::Outputs;
use crate::settings::{self, given};

pub(crate) fn run(flags: &RunFlags) -> Result<Exit> {
    let mut console = Console::new(flags);
    let cancel = cli_support::cancel_on_signals().context("cannot handle signals")?;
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
    let outcome = schedule.run(&mut desktop, &cancel, |event| console.event(event));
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
                suites.push(Suite::Missing(std::path::absolute(path)?));
            }
            Err(error) => error.problems().iter().for_each(|problem| console.problem(problem)),
        }
    }
    let all_loaded = suites.len() == flags.suites.len();
    Ok((suites, all_loaded))
}

//! A plan's work to commands for one binary.

use std::collections::HashSet;
use std::path::Path;

use suite_model::{Arch, Runnable};
use suite_runner::{Engine, Schedule};
use supervise::Invocation;
use trace_extract::NameFilter;

use crate::{Error, Options, Plan, Work, Workload};

/// Each of a suite's runnables runs once.
pub(crate) fn training_commands(
    workload: &Workload,
    plan: &Plan,
    options: &Options,
) -> Result<Vec<Invocation>, Error> {
    let mut commands = match &workload.work {
        Work::Command(command) => {
            vec![options.invocation(&command.words(&plan.binary, &[]), &plan.folder)?]
        }
        Work::Suite { path, filter } => {
            let schedule = schedule(
                path,
                filter.as_deref(),
                suite_runner::Options::new(Engine::new(&plan.binary)),
                options,
            )?;
            schedule.jobs().flat_map(|job| job.commands.clone()).collect()
        }
    };
    commands.iter_mut().for_each(|command| command.timeout = Some(workload.timeout));
    Ok(commands)
}

pub(crate) fn schedule(
    path: &Path,
    filter: Option<&str>,
    mut running: suite_runner::Options,
    options: &Options,
) -> Result<Schedule, Error> {
    let (suite, filter, _) = load(path, filter)?;
    running.filter = filter;
    running.python =
        supervise::find_tool("python3".as_ref(), &options.variable("PATH").unwrap_or_default());
    Schedule::new([suite], running)
        .map_err(|refusal| Error::Suite { path: path.to_owned(), cause: refusal.to_string() })
}

/// Something for each command that it runs, equal where two run the same. It needs no binary, so a
/// broken suite shows before the first build.
pub(crate) fn identities(work: &Work) -> Result<HashSet<String>, Error> {
    match work {
        Work::Command(command) => {
            Ok([Vec::from_iter(command.to_string().split_whitespace()).join(" ")].into())
        }
        Work::Suite { path, filter } => {
            let identity = |own: &Runnable| {
                format!("{:?}", (&own.folder.value, &own.flags, &own.main, &own.test_flags))
            };
            let (suite, _, chosen) = load(path, filter.as_deref())?;
            Ok(suite
                .runnables()
                .iter()
                .zip(chosen)
                .filter(|(_, is_chosen)| *is_chosen)
                .map(|(own, _)| identity(own))
                .collect())
        }
    }
}

/// Also says of each runnable whether the filter picks it. One must be picked.
fn load(
    path: &Path,
    filter: Option<&str>,
) -> Result<(suite_model::Plan, Option<NameFilter>, Vec<bool>), Error> {
    let load = || -> Result<_, Box<dyn std::error::Error>> {
        let suite = suite_model::Plan::load(path, Arch::host().unwrap_or(Arch::X64))?;
        let (filter, names) = (
            filter.map(NameFilter::new).transpose()?,
            suite.runnables().iter().map(Runnable::name),
        );
        let chosen = filter.as_ref().map_or_else(
            || Ok(vec![true; suite.runnables().len()]),
            |filter| filter.select(names),
        )?;
        if chosen.contains(&true) {
            Ok((suite, filter, chosen))
        } else {
            Err("it has nothing to run, or the filter picks nothing".into())
        }
    };
    load().map_err(|cause| Error::Suite { path: path.to_owned(), cause: cause.to_string() })
}

//! A plan's work to commands for one binary.

use std::collections::HashSet;
use std::path::Path;

use suite_model::{Arch, Runnable};
use suite_runner::{Engine, Schedule};
use supervise::{CancelToken, Invocation, Output};
use trace_extract::NameFilter;

use crate::cycle::Cycle;
use crate::{Command, Error, Options, Plan, Ready, Server, Stop, Work};

/// One command, ready to run once.
pub(crate) struct Task {
    pub(crate) command: Invocation,
    /// What runs meanwhile.
    pub(crate) server: Option<supervise::Server>,
    /// What a suite says of it.
    pub(crate) runnable: Option<Runnable>,
}

/// Turns work into tasks.
#[derive(Clone, Copy)]
pub(crate) struct Tasks<'a> {
    plan: &'a Plan,
    options: &'a Options,
    binary: &'a Path,
}

impl<'a> Tasks<'a> {
    pub(crate) fn new<'cycle: 'a>(cycle: &Cycle<'cycle>, binary: &'a Path) -> Self {
        Self { plan: cycle.plan, options: cycle.options, binary }
    }

    /// Each of a suite's runnables is one.
    pub(crate) fn of(self, work: &Work) -> Result<Vec<Task>, Error> {
        let plain = |command| Task { command, server: None, runnable: None };
        Ok(match work {
            Work::Command(command) => vec![plain(self.invocation(command)?)],
            Work::Cargo(words) => vec![plain(self.options.invocation(words, &self.plan.folder)?)],
            Work::Served { server, load } => vec![self.served(server, load)?],
            Work::Suite { path, filter } => {
                let running = suite_runner::Options::new(Engine::new(self.binary));
                let schedule = schedule(path, filter.as_deref(), running, self.options)?;
                let task = |job: &suite_runner::Job| Task {
                    runnable: job.runnable.clone(),
                    ..plain(job.commands[0].clone())
                };
                schedule.jobs().map(task).collect()
            }
        })
    }

    pub(crate) fn invocation(self, command: &Command) -> Result<Invocation, Error> {
        self.options.invocation(&command.words(self.binary, &[]), &self.plan.folder)
    }

    /// Each gets a new port, since the last one may not be free again yet.
    pub(crate) fn served(self, server: &Server, load: &Command) -> Result<Task, Error> {
        let port = match server.ready {
            Some(Ready::Port(port)) => port,
            _ => supervise::free_port()
                .map_err(|cause| Error::Verify(format!("there is no free port: {cause}")))?,
        };
        let invocation = |command: &Command| self.invocation(&command.with_port(port));
        let ready = match &server.ready {
            Some(Ready::Command(command)) => supervise::Ready::Command(invocation(command)?),
            _ => supervise::Ready::Port(port),
        };
        let mut running = supervise::Server::new(invocation(&server.command)?, ready);
        running.command.keep_only_tail = true;
        running.command.patience = Some(self.options.training.patience);
        running.stop = match &server.stop {
            Stop::Signal(signal) => supervise::Stop::Signal(*signal),
            Stop::Command(command) => supervise::Stop::Command(invocation(command)?),
        };
        Ok(Task { command: invocation(load)?, server: Some(running), runnable: None })
    }
}

impl Task {
    /// Has `run` run the command, while the server does.
    pub(crate) fn run_by(
        &self,
        cancel: &CancelToken,
        run: impl FnOnce(&Invocation) -> Result<Output, supervise::Error>,
    ) -> Result<Output, Error> {
        let output = match &self.server {
            Some(server) => server.around(cancel, || run(&self.command))?.0,
            None => run(&self.command),
        };
        if cancel.is_cancelled() { Err(Error::Interrupted) } else { Ok(output?) }
    }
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
        Work::Cargo(words) => Ok([words.join(" ")].into()),
        Work::Command(command) | Work::Served { load: command, .. } => {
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

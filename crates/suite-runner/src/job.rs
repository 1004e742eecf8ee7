use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use harness_output::Format;
use result_compare::PrecisionRule;
use result_tracker::ConfidenceRule;
use suite_model::Runnable;
use supervise::Invocation;

use crate::{Engine, Options, Side, measure};

/// One thing to run on every side: a suite's runnable, or a command line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// The names from the suite's root down to here.
    pub graphs: Vec<String>,
    /// Its command on each side.
    pub commands: Vec<Invocation>,
    /// How often it will run. Under a stopping rule or a gate, this is the least.
    pub planned_runs: u32,
    /// How often a failed attempt is repeated.
    pub retry_count: u32,
    /// What the suite says, if there is one. Its patterns read the output.
    pub runnable: Option<Runnable>,
    /// The harness whose output gives further traces.
    pub read: Option<Format>,
    /// For each side, what runs before its command, unmeasured.
    pub preparations: Vec<Option<Invocation>>,
    /// What is started for each command, which may add checks to it.
    pub(crate) launches: Vec<Invocation>,
    /// For each side, the files that hold the code it runs.
    pub(crate) programs: Vec<Vec<PathBuf>>,
    /// The graphs and units of each trace: the suite's, and then the process's own measures.
    /// Those that a harness gives are not known beforehand.
    pub(crate) traces: Vec<(Vec<String>, String)>,
    pub(crate) stopping: Stopping,
}

/// What decides when a job has had its planned runs.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stopping {
    Count,
    Confidence(ConfidenceRule),
    Precision(PrecisionRule),
}

impl Job {
    /// `run_count` holds unless the options replace it.
    pub(crate) fn new(
        graphs: Vec<String>,
        runnable: Option<&Runnable>,
        commands: Vec<Invocation>,
        run_count: u32,
        options: &Options,
    ) -> Self {
        let own = runnable.iter().flat_map(|runnable| &runnable.traces);
        let own = own.map(|trace| (trace.graphs().to_vec(), trace.units().to_owned()));
        let preparation = |(engine, command): (&Engine, &Invocation)| {
            let mut line = Invocation::of_shell(engine.prepare.as_ref()?);
            line.folder.clone_from(&command.folder);
            line.env.clone_from(&command.env);
            line.keep_only_tail = true;
            Some(line)
        };
        let mut job = Self {
            read: runnable.map_or(options.read, |runnable| runnable.read),
            preparations: options.sides.iter().zip(&commands).map(preparation).collect(),
            traces: own.chain(measure::traces(&graphs, options)).collect(),
            graphs,
            programs: commands.iter().map(|command| vec![command.program.clone()]).collect(),
            launches: commands.clone(),
            commands,
            planned_runs: run_count,
            retry_count: runnable.map_or(0, |runnable| runnable.retry_count),
            runnable: runnable.cloned(),
            stopping: Stopping::Count,
        };
        let asked = options.run_count.map(NonZeroU32::get);
        (job.stopping, job.planned_runs) = match (options.precision, options.confidence) {
            (Some(rule), _) if job.may_repeat() => {
                let least = PrecisionRule::MIN_RUNS.min(rule.max_runs);
                (Stopping::Precision(rule), least.max(asked.unwrap_or(1)))
            }
            (None, Some(rule)) => (Stopping::Confidence(rule), ConfidenceRule::MIN_RUNS),
            _ => (Stopping::Count, asked.unwrap_or(run_count)),
        };
        job
    }

    /// The graphs, joined by `/`.
    pub fn name(&self) -> String {
        self.graphs.join("/")
    }

    /// The graphs above the traces that its harness gives. Those of a command line have none, and
    /// so are named as in the harness's saved output.
    pub(crate) fn harness_group(&self) -> &[String] {
        if self.runnable.is_some() { &self.graphs } else { &[] }
    }

    /// Whether it gives the trace with these graphs, or could.
    pub fn feeds(&self, trace: &[String]) -> bool {
        self.traces.iter().any(|(graphs, _)| graphs == trace)
            || (self.read.is_some() && trace.starts_with(self.harness_group()))
    }

    pub(crate) fn sides(&self) -> impl DoubleEndedIterator<Item = Side> + Clone + use<> {
        Side::all(self.commands.len())
    }

    /// A benchmark that prints its own standard deviation must run only once.
    pub(crate) fn may_repeat(&self) -> bool {
        let traces = self.runnable.iter().flat_map(|runnable| &runnable.traces);
        !traces.filter_map(|trace| trace.rule()).any(|rule| rule.stddev.is_some())
    }

    /// The time-out that results record.
    pub(crate) fn stated_timeout(&self) -> Duration {
        self.runnable.as_ref().map_or(Duration::ZERO, |runnable| runnable.timeout)
    }
}

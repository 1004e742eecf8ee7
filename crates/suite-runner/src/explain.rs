//! Running a job under cachegrind, to see which functions' costs differ between two sides.

use harness_output::{Format, Work};
use instruction_count::Counter;
use result_compare::{Costs, Explanation};
use supervise::{CancelToken, Ending, Invocation, Output};

use crate::run::last_words;
use crate::{Job, Schedule, Side};

/// A side could not be profiled.
#[derive(Debug, thiserror::Error)]
#[error("cannot tell why {runnable} changed: {side} {cause}")]
#[non_exhaustive]
pub struct ExplainError {
    /// The job's name.
    pub runnable: String,
    /// What the side is called.
    pub side: String,
    /// A phrase that follows the side's name.
    pub cause: String,
}

impl Schedule {
    /// Runs `job` once more on the baseline, and on each of the sides at these places, and compares
    /// their functions. `counter` must be [of functions](Counter::of_functions).
    pub fn explain(
        &self,
        job: &Job,
        candidates: &[usize],
        counter: &Counter,
        cancel: &CancelToken,
    ) -> Result<Vec<Explanation>, ExplainError> {
        let sides = Vec::from_iter(job.sides());
        let profile = |side: Side| {
            self.profile(job, side, counter, cancel).map_err(|cause| ExplainError {
                runnable: job.name(),
                side: self.name_of(side),
                cause,
            })
        };
        let (old, old_work) = profile(sides[0])?;
        let mut explanations = Vec::new();
        for &place in candidates {
            let (new, new_work) = profile(sides[place])?;
            let names = [sides[0], sides[place]].map(|side| self.name_of(side));
            let by_share = !is_same_work(&[old_work, new_work]);
            explanations.push(Explanation::new(job.name(), names, [&old, &new], by_share));
        }
        Ok(explanations)
    }

    fn profile(
        &self,
        job: &Job,
        side: Side,
        counter: &Counter,
        cancel: &CancelToken,
    ) -> Result<(Costs, Work), String> {
        let run = |invocation: &Invocation| supervise::run(invocation, cancel);
        let could_not = |error: &dyn std::error::Error| format!("could not be counted: {error}");
        if let Some(preparation) = &job.preparations[side.place()] {
            let output = run(preparation).map_err(|error| could_not(&error))?;
            self.check_preparation(&output)?;
        }
        let counted =
            counter.count(&counted_command(job, side), run).map_err(|it| could_not(&it))?;
        self.check_counted(&counted.output)?;
        Ok((counted.functions, work_of(&counted.output)))
    }

    /// The error is a phrase that follows the side's name.
    pub(crate) fn check_preparation(&self, output: &Output) -> Result<(), String> {
        match output.ending {
            Ending::Exited(0) => Ok(()),
            _ => Err(format!("was not prepared: that command {}", self.last_words_of(output))),
        }
    }

    /// Likewise.
    pub(crate) fn check_counted(&self, output: &Output) -> Result<(), String> {
        match output.ending {
            Ending::Exited(code) if code == 0 || self.options.ignore_exit_code => Ok(()),
            _ => Err(format!("could not be counted: it {}", self.last_words_of(output))),
        }
    }

    fn last_words_of(&self, output: &Output) -> String {
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        last_words(output.ending, &stdout, &stderr, &self.secrets)
    }
}

/// Its output is kept whole, to see whether a harness printed it.
pub(crate) fn counted_command(job: &Job, side: Side) -> Invocation {
    let mut command = job.commands[side.place()].clone();
    command.keep_only_tail = false;
    command
}

pub(crate) fn work_of(output: &Output) -> Work {
    let reading = harness_output::read(&String::from_utf8_lossy(&output.stdout), Format::Auto);
    reading.map_or(Work::Fixed, |reading| reading.work)
}

pub(crate) fn is_same_work(sides: &[Work]) -> bool {
    sides.iter().all(|work| *work == sides[0] && *work != Work::Unknown)
}

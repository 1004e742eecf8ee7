//! The optimised build against the baseline, in pairs.

use std::num::NonZeroU32;
use std::path::Path;

use result_compare::{Comparison, Direction, Interval, Pairing, PrecisionRule, Settings, Verdict};
use result_tracker::Results;
use suite_runner::{Engine, Experiment, Schedule};

use crate::cycle::Cycle;
use crate::{Error, Event, Step, Work, work};

const MAX_RUNS: u32 = 120;

/// What was measured.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// The baseline's results.
    pub baseline: Results,
    /// The optimised build's.
    pub optimized: Results,
    /// The one against the other.
    pub comparison: Comparison,
    /// Whether some of the work was also trained on, which flatters the gain.
    pub is_on_training_work: bool,
    is_of_command: bool,
}

/// How many times as good the optimised build is: above 1 is better, whatever the units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gain {
    /// The estimate.
    pub factor: f64,
    /// Its 95% interval, unless there were too few runs.
    pub interval: Option<Interval>,
    /// Whether it is real.
    pub verdict: Verdict,
}

impl Verification {
    /// By a command's wall time, or by the geometric mean of a suite's traces if their units say which way is better.
    pub fn gain(&self) -> Option<Gain> {
        let Comparison { rows, overall, .. } = &self.comparison;
        let change =
            if self.is_of_command { &rows.first()?.change } else { &overall.as_ref()?.change };
        let (ratio, verdict) = (change.ratio?, change.verdict);
        Some(match change.direction? {
            Direction::HigherIsBetter => Gain { factor: ratio, interval: change.interval, verdict },
            _ => Gain {
                factor: ratio.recip(),
                interval: change
                    .interval
                    .map(|ends| Interval { low: ends.high.recip(), high: ends.low.recip() }),
                verdict,
            },
        })
    }
}

impl Cycle<'_> {
    pub(crate) fn verify(
        &mut self,
        baseline: &Path,
        optimized: &Path,
        is_on_training_work: bool,
    ) -> Result<Verification, Error> {
        (self.on_event)(Event::Starting(Step::Verify));
        let schedule = self.schedule(baseline, optimized)?;
        let (mut done, planned) =
            (0, schedule.jobs().map(|job| u64::from(job.planned_runs)).sum::<u64>());
        let outcome =
            Experiment::default().run(&schedule, None, self.cancel, |event| match event {
                suite_runner::Event::RunFinished { .. } => {
                    done += 1;
                    (self.on_event)(Event::Measured(done, planned.max(done)));
                }
                suite_runner::Event::Warning { message, .. } => {
                    (self.on_event)(Event::Warning(message))
                }
                _ => {}
            });
        let mut outcome = outcome.map_err(|error| Error::Verify(error.to_string()))?;
        let baseline = outcome.earlier.pop().unwrap_or_default();
        let optimized = outcome.primary;
        if self.cancel.is_cancelled() {
            return Err(Error::Interrupted);
        } else if let Some(error) = optimized.errors().iter().chain(baseline.errors()).next() {
            return Err(Error::Verify(error.clone()));
        }
        let is_of_command = matches!(self.plan.verify.work, Work::Command(_));
        let mut settings = Settings::new(Pairing::Paired);
        settings.has_overall = !is_of_command;
        let comparison = result_compare::compare(&baseline, &optimized, &settings)
            .map_err(|error| Error::Verify(error.to_string()))?;
        Ok(Verification { baseline, optimized, comparison, is_on_training_work, is_of_command })
    }

    fn schedule(&self, baseline: &Path, optimized: &Path) -> Result<Schedule, Error> {
        let (plan, verify) = (self.plan, &self.plan.verify);
        let engine = |binary: &Path| -> Result<Engine, Error> {
            let Work::Command(command) = &verify.work else { return Ok(Engine::new(binary)) };
            let words = command.words(binary, &[]);
            let mut engine = Engine::new(self.options.invocation(&words, &plan.folder)?.program);
            engine.extra_flags = words[1..].to_vec();
            Ok(engine)
        };
        let mut running =
            suite_runner::Options::of_sides(vec![engine(baseline)?, engine(optimized)?]);
        running.run_count = verify.runs;
        running.warm_up_runs = 1;
        running.max_lost_runs = NonZeroU32::new(1);
        running.precision = verify.precision.map(|reach| PrecisionRule::new(reach, MAX_RUNS));
        match &verify.work {
            Work::Command(_) => Schedule::of_commands(running, &plan.folder, Some(verify.timeout))
                .map_err(|refusal| Error::Verify(refusal.to_string())),
            Work::Suite { path, filter } => {
                work::schedule(path, filter.as_deref(), running, self.options)
            }
        }
    }
}

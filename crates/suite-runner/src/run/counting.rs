//! The runs of a round that count instructions. They are apart from the timed ones, which
//! counting would slow.

use super::attempt::Failure;
use super::record::{NamedSample, Reading};
use super::{Halt, Runner};
use crate::explain::{counted_command, is_same_work, work_of};
use crate::{Job, Stop, measure};

/// So many runs prove an exact change among thousands of traces.
const ENOUGH_RUNS: usize = 10;
/// Counts whose spread is a smaller share of them would gain nothing from more runs.
const STEADY: f64 = 0.001;

const VARYING_WORK: &str = "its harness chooses how long to run, so that instructions do not \
    compare; fix the count of iterations, as with -benchtime=100x";

impl Runner<'_> {
    /// Adds each side's count to its reading, or returns a failure.
    pub(super) fn count_instructions(
        &mut self,
        job: &Job,
        readings: &mut [Reading],
    ) -> Result<Option<Failure>, Halt> {
        let trace = measure::instructions_of(&job.graphs);
        let Some(counter) = self.options.counter.as_ref().filter(|_| !self.has_enough(&trace.0))
        else {
            return Ok(None);
        };
        let (mut samples, mut works) = (Vec::new(), Vec::new());
        for side in job.sides() {
            if let Some(failure) = self.prepare(job, side)? {
                return Ok(Some(failure));
            }
            let command = counted_command(job, side);
            let counted = counter.count(&command, |run| self.platform.run(run, self.cancel));
            if self.cancel.is_cancelled() {
                return Err(self.halt(Stop::Interrupted));
            }
            let checked = counted
                .map_err(|error| format!("could not be counted: {error}"))
                .and_then(|counted| self.schedule.check_counted(&counted.output).map(|()| counted));
            match checked {
                Ok(counted) => {
                    samples.push(NamedSample::new(&trace, counted.total as f64));
                    works.push(work_of(&counted.output));
                }
                Err(cause) => return Ok(Some(Failure { side, cause })),
            }
        }
        for (reading, mut sample) in readings.iter_mut().zip(samples) {
            sample.remarks.doubt = (!is_same_work(&works)).then(|| VARYING_WORK.to_owned());
            reading.samples.push(sample);
        }
        Ok(None)
    }

    fn has_enough(&self, trace: &[String]) -> bool {
        self.ledger.sides().iter().all(|results| {
            results.trace(trace).is_some_and(|series| {
                let is_steady = series.spread().is_some_and(|it| it < STEADY * series.mean());
                series.remarks().doubt.is_some()
                    || (is_steady && series.values().len() >= ENOUGH_RUNS)
            })
        })
    }
}

//! A good attempt's output to readings, through any processors.

use std::time::Duration;

use result_tracker::SideRun;
use suite_model::Processor;
use supervise::{CancelToken, Ending, Invocation};
use trace_extract::{Extractor, Trace};

use super::attempt::{Success, last_words};
use super::{Halt, Runner};
use crate::{Attempt, Event, Stop};

/// A benchmark's time-out may be too short for Python even to start.
const LEAST_PROCESSOR_TIME: Duration = Duration::from_secs(60);

const LAST_CHANCE: Duration = Duration::from_secs(2);

impl Runner<'_> {
    /// Returns the values, and the errors in V8's order. There are no durations yet.
    pub(super) fn read(
        &mut self,
        attempt: Attempt,
        success: &Success,
        extractor: &mut Extractor,
    ) -> Result<SideRun, Halt> {
        let (runnable, stdout) = (attempt.runnable, success.stdout.as_str());
        let processed: Vec<Result<String, String>> = (runnable.processors.iter())
            .map(|processor| self.process(attempt, processor, stdout))
            .collect::<Result<_, Halt>>()?;

        let mut texts = vec![Some(stdout); runnable.traces.len()];
        for (processor, text) in runnable.processors.iter().zip(&processed) {
            processor.traces.iter().for_each(|&trace| texts[trace] = text.as_deref().ok());
        }
        let readings = extractor.read_each(|trace| texts[trace], || self.cancel.is_cancelled());

        let mut side = SideRun::default();
        side.errors.extend(processed.into_iter().filter_map(Result::err));
        for (index, (trace, reading)) in runnable.traces.iter().zip(readings).enumerate() {
            let repeated = self.has_stddev_already(attempt, trace, &side).then(|| {
                format!(
                    "Test {} should only run once since a stddev is provided by the test.",
                    trace.name()
                )
            });
            side.errors.extend(
                [reading.value_error, repeated, reading.stddev_error].into_iter().flatten(),
            );
            side.stddevs.extend(reading.value.and(reading.stddev).map(|stddev| (index, stddev)));
            side.values.push(reading.value);
        }
        side.values.extend(&success.measured);
        Ok(side)
    }

    /// It may be from an earlier run, or from a trace of the same name in this one.
    fn has_stddev_already(&self, attempt: Attempt, trace: &Trace, so_far: &SideRun) -> bool {
        let is_same = |&index: &usize| attempt.runnable.traces[index].graphs() == trace.graphs();
        let series = || self.ledger.results(attempt.side).trace(trace.graphs());
        trace.rule().is_some_and(|rule| rule.stddev.is_some())
            && (series().is_some_and(|series| series.reported_stddev().is_some())
                || so_far.stddevs.keys().any(is_same))
    }

    /// Processors run on this machine and untuned, whatever the platform.
    fn process(
        &mut self,
        attempt: Attempt,
        processor: &Processor,
        input: &str,
    ) -> Result<Result<String, String>, Halt> {
        let (runnable, script) = (attempt.runnable, &processor.script.value);
        let mut invocation =
            Invocation::new(self.options.python.clone().unwrap_or_default(), [script]);
        invocation.folder = Some(runnable.folder.value.clone());
        invocation.timeout = Some(runnable.time_limit().max(LEAST_PROCESSOR_TIME));
        let mut output = supervise::run_with_input(&invocation, input.as_bytes(), self.cancel);
        if output.as_ref().is_ok_and(|output| output.ending == Ending::Cancelled) {
            // The benchmark has finished, so its values are worth a moment more.
            invocation.timeout = Some(LAST_CHANCE);
            output = supervise::run_with_input(&invocation, input.as_bytes(), &CancelToken::new());
        }
        let output = output.map_err(|error| self.halt(error))?;
        let stdout = String::from_utf8_lossy(&output.stdout);
        match output.ending {
            Ending::TimedOut(LAST_CHANCE) => Err(self.halt(Stop::Interrupted)),
            Ending::Exited(0) => {
                self.ledger.emit(Event::Processed { attempt, stdout: &stdout });
                Ok(Ok(stdout.into_owned()))
            }
            ending => {
                let cause = last_words(ending, &stdout, &String::from_utf8_lossy(&output.stderr));
                Ok(Err(format!(
                    "The results processor {} for {} {cause}",
                    script.display(),
                    runnable.name()
                )))
            }
        }
    }
}

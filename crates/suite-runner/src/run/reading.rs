//! A good attempt's output to readings, through any processors.

use std::time::Duration;

use suite_model::Processor;
use supervise::{CancelToken, Ending, Invocation};
use trace_extract::{Extractor, Reading, decode};

use super::attempt::last_words;
use super::{Halt, Runner};
use crate::{Attempt, Event, Stop};

/// A benchmark's time-out may be too short for Python even to start.
const LEAST_PROCESSOR_TIME: Duration = Duration::from_secs(60);

const LAST_CHANCE: Duration = Duration::from_secs(2);

pub(super) struct Readings {
    /// From processors that failed. Their traces have empty readings.
    pub(super) errors: Vec<String>,
    pub(super) traces: Vec<Reading>,
}

impl Runner<'_> {
    pub(super) fn read(
        &mut self,
        attempt: Attempt,
        stdout: &str,
        extractor: &mut Extractor,
    ) -> Result<Readings, Halt> {
        let runnable = attempt.runnable;
        let processed: Vec<Result<String, String>> = (runnable.processors.iter())
            .map(|processor| self.process(attempt, processor, stdout))
            .collect::<Result<_, Halt>>()?;

        let mut texts = vec![Some(stdout); runnable.traces.len()];
        for (processor, text) in runnable.processors.iter().zip(&processed) {
            processor.traces.iter().for_each(|&trace| texts[trace] = text.as_deref().ok());
        }
        let traces = extractor.read_each(|trace| texts[trace], || self.cancel.is_cancelled());
        Ok(Readings { errors: processed.into_iter().filter_map(Result::err).collect(), traces })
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
        let stdout = decode(output.stdout);
        match output.ending {
            Ending::TimedOut(LAST_CHANCE) => Err(self.halt(Stop::Interrupted)),
            Ending::Exited(0) => {
                self.ledger.emit(Event::Processed { attempt, stdout: &stdout });
                Ok(Ok(stdout))
            }
            ending => {
                let cause = last_words(ending, &stdout, &decode(output.stderr));
                Ok(Err(format!(
                    "The results processor {} for {} {cause}",
                    script.display(),
                    runnable.name()
                )))
            }
        }
    }
}

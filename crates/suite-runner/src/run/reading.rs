//! A good attempt to named samples, by each of its job's readers.

use std::time::Duration;

use suite_model::{Processor, Runnable};
use supervise::{CancelToken, Ending, Invocation};
use trace_extract::{Extractor, Trace};

use super::attempt::{Success, last_words};
use super::record::{NamedSample, Reading};
use super::{Halt, Runner};
use crate::{Attempt, Event, Job, Stop};

/// A benchmark's time-out may be too short for Python even to start.
const LEAST_PROCESSOR_TIME: Duration = Duration::from_secs(60);

const LAST_CHANCE: Duration = Duration::from_secs(2);

/// What reads a job's attempts, in the order of its traces.
pub(super) struct Readers<'a>(Vec<Reader<'a>>);

enum Reader<'a> {
    /// A suite's patterns, with any processors before them.
    Patterns(&'a Runnable, Extractor<'a>),
    /// The process's own measures, for these traces.
    Process(&'a [(Vec<String>, String)]),
}

impl<'a> Readers<'a> {
    pub(super) fn of(job: &'a Job) -> Self {
        let patterns =
            job.runnable.as_ref().map(|own| Reader::Patterns(own, Extractor::new(&own.traces)));
        let of_suite = job.runnable.as_ref().map_or(0, |own| own.traces.len());
        Self(patterns.into_iter().chain([Reader::Process(&job.traces[of_suite..])]).collect())
    }
}

impl Runner<'_> {
    pub(super) fn read(
        &mut self,
        attempt: Attempt,
        success: &Success,
        readers: &mut Readers,
    ) -> Result<Reading, Halt> {
        let mut reading = Reading::default();
        for reader in &mut readers.0 {
            match reader {
                Reader::Patterns(runnable, extractor) => {
                    self.read_patterns(attempt, success, runnable, extractor, &mut reading)?;
                }
                Reader::Process(traces) => {
                    for (trace, value) in traces.iter().zip(&success.measured) {
                        reading.samples.extend(value.map(|value| NamedSample::new(trace, value)));
                    }
                }
            }
        }
        Ok(reading)
    }

    /// The errors are in V8's order.
    fn read_patterns(
        &mut self,
        attempt: Attempt,
        success: &Success,
        runnable: &Runnable,
        extractor: &mut Extractor,
        reading: &mut Reading,
    ) -> Result<(), Halt> {
        let stdout = success.stdout.as_str();
        let processed: Vec<Result<String, String>> = (runnable.processors.iter())
            .map(|processor| self.process(attempt, runnable, processor, stdout))
            .collect::<Result<_, Halt>>()?;
        let mut texts = vec![Some(stdout); runnable.traces.len()];
        for (processor, text) in runnable.processors.iter().zip(&processed) {
            processor.traces.iter().for_each(|&trace| texts[trace] = text.as_deref().ok());
        }
        reading.errors.extend(processed.iter().filter_map(|text| text.clone().err()));

        let found = extractor.read_each(|trace| texts[trace], || self.cancel.is_cancelled());
        let mut missed = Vec::new();
        for (place, (trace, found)) in runnable.traces.iter().zip(found).enumerate() {
            if let (Some(_), Some(text)) = (&found.value_error, texts[place]) {
                missed.push((trace, text));
            }
            reading.errors.extend(found.value_error);
            if self.has_stddev_already(attempt, trace, reading) {
                let name = trace.name();
                reading.errors.push(format!(
                    "Test {name} should only run once since a stddev is provided by the test."
                ));
            }
            reading.errors.extend(found.stddev_error);

            let Some(value) = found.value else { continue };
            let secrets = &self.schedule.secrets;
            let mut sample = NamedSample::new(&attempt.runnable.traces[place], value);
            sample.stddev = found.stddev;
            sample.remarks.units_are_assumed = trace.units_are_assumed();
            sample.remarks.doubt = found.doubt.map(|doubt| secrets.mask(&doubt));
            if let Some(unit) = found.printed_unit {
                sample.remarks.printed_unit = Some(unit.key);
                sample.remarks.printed_line = secrets.mask(&unit.line);
            }
            reading.samples.push(sample);
        }
        self.show_near_misses(attempt, &missed, &success.stderr);
        Ok(())
    }

    /// It may be from an earlier run, or from a trace of the same name in this one.
    fn has_stddev_already(&self, attempt: Attempt, trace: &Trace, so_far: &Reading) -> bool {
        let has_one =
            |sample: &NamedSample| sample.stddev.is_some() && sample.graphs == trace.graphs();
        let series = || self.ledger.sides()[attempt.side.place()].trace(trace.graphs());
        trace.rule().is_some_and(|rule| rule.stddev.is_some())
            && (series().is_some_and(|series| series.reported_stddev().is_some())
                || so_far.samples.iter().any(has_one))
    }

    /// Processors run on this machine and untuned, whatever the platform.
    fn process(
        &mut self,
        attempt: Attempt,
        runnable: &Runnable,
        processor: &Processor,
        input: &str,
    ) -> Result<Result<String, String>, Halt> {
        let script = &processor.script.value;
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
                let stderr = String::from_utf8_lossy(&output.stderr);
                let cause = last_words(ending, &stdout, &stderr, &self.schedule.secrets);
                Ok(Err(format!(
                    "The results processor {} for {} {cause}",
                    script.display(),
                    runnable.name()
                )))
            }
        }
    }
}

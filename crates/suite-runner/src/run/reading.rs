//! A good attempt to named samples, by each of its job's readers.

use std::time::Duration;

use result_tracker::Results;
use suite_model::{Processor, Runnable};
use supervise::{CancelToken, Ending, Invocation};
use trace_extract::{Extractor, Trace};

use super::attempt::{Failure, Success, last_words};
use super::record::{NamedSample, Reading};
use super::{Halt, Runner};
use crate::{Attempt, Event, Job, Stop};

/// A benchmark's time-out may be too short for Python even to start.
const LEAST_PROCESSOR_TIME: Duration = Duration::from_secs(60);

const LAST_CHANCE: Duration = Duration::from_secs(2);

/// What reads a job's attempts.
pub(super) struct Readers<'a> {
    /// A suite's patterns.
    patterns: Option<(&'a Runnable, Extractor<'a>)>,
    /// The traces of the process's own measures.
    of_process: &'a [(Vec<String>, String)],
}

impl<'a> Readers<'a> {
    pub(super) fn of(job: &'a Job) -> Self {
        let of_suite = job.runnable.as_ref().map_or(0, |own| own.traces.len());
        Self {
            patterns: job.runnable.as_ref().map(|own| (own, Extractor::new(&own.traces))),
            of_process: &job.traces[of_suite..],
        }
    }
}

impl Runner<'_> {
    /// An attempt in which a harness's results were expected fails without them.
    pub(super) fn read(
        &mut self,
        attempt: Attempt,
        success: &Success,
        readers: &mut Readers,
    ) -> Result<Result<Reading, Failure>, Halt> {
        let mut reading = Reading::default();
        let mut for_harness = None;
        if let Some((runnable, extractor)) = &mut readers.patterns {
            let processed: Vec<Result<String, String>> = (runnable.processors.iter())
                .map(|processor| self.process(attempt, runnable, processor, &success.stdout))
                .collect::<Result<_, Halt>>()?;
            self.read_patterns(attempt, success, (runnable, &processed), extractor, &mut reading);
            let mut texts = runnable.processors.iter().zip(processed);
            for_harness =
                texts.find(|(processor, _)| processor.feeds_harness).map(|(_, text)| text);
        }
        for (trace, value) in readers.of_process.iter().zip(&success.measured) {
            reading.samples.extend(value.map(|value| NamedSample::new(trace, value)));
        }

        let Some(format) = attempt.runnable.read else { return Ok(Ok(reading)) };
        let text = match &for_harness {
            None => &success.stdout,
            Some(Ok(text)) => text,
            // The processor's failure is among the errors.
            Some(Err(_)) => return Ok(Ok(reading)),
        };
        Ok(match harness_output::read(text, format) {
            Ok(found) => Ok(Reading { of_harness: Some(found), ..reading }),
            Err(error) => {
                let words =
                    last_words(Ending::Exited(success.code), text, "", &self.schedule.secrets);
                let is_on_stderr = harness_output::read(&success.stderr, format).is_ok();
                let hint = if is_on_stderr { ", though its stderr has some; add 2>&1" } else { "" };
                let cause = format!("gave a stdout that cannot be read: {error}{hint}. It {words}");
                Err(Failure { side: attempt.side, cause })
            }
        })
    }

    /// Turns what the harness gave in one round into samples. `readings` has one for each side.
    pub(super) fn add_harness_samples(&self, job: &Job, readings: &mut [Reading]) {
        let found = readings.iter_mut().filter_map(|reading| reading.of_harness.as_mut());
        harness_output::Reading::align(&mut Vec::from_iter(found));
        let below_job = |graphs: Vec<String>| [job.harness_group(), &graphs].concat();
        for reading in readings {
            let Some(found) = reading.of_harness.take() else { continue };
            for measurement in found.measurements {
                let trace = (below_job(measurement.graphs()), measurement.units.clone());
                reading.samples.push(NamedSample::new(&trace, measurement.value()));
            }
            for failure in found.failures {
                let cause = self.schedule.secrets.mask(&failure.cause);
                reading.errors.push(Results::failure_of(&below_job(failure.graphs()), &cause));
            }
        }
    }

    /// `processed` has what each of the runnable's processors gave. The errors are in V8's order.
    fn read_patterns(
        &mut self,
        attempt: Attempt,
        success: &Success,
        (runnable, processed): (&Runnable, &[Result<String, String>]),
        extractor: &mut Extractor,
        reading: &mut Reading,
    ) {
        let stdout = success.stdout.as_str();
        let mut texts = vec![Some(stdout); runnable.traces.len()];
        for (processor, text) in runnable.processors.iter().zip(processed) {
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

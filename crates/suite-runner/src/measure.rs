//! The traces that come from the process itself, and not from its output.

use std::collections::HashSet;
use std::time::Duration;

use supervise::Output;
use trace_extract::Trace;

use crate::preflight::Findings;
use crate::{Options, Schedule};

const INSTRUCTIONS: &str = "instructions";

/// A name, units, and how to read the value.
type Measure = (&'static str, &'static str, fn(&Output) -> Option<f64>);

const MEASURES: [Measure; 3] = [
    ("wall_time", "ms", |output| Some(milliseconds(output.duration))),
    ("cpu_time", "ms", |output| output.cpu_time.map(milliseconds)),
    ("peak_memory", "KB", |output| output.peak_memory.map(|bytes| bytes as f64 / 1024.0)),
];

fn measures(options: &Options) -> &'static [Measure] {
    // Elsewhere `supervise` gives only the wall time.
    let known = if cfg!(unix) { MEASURES.len() } else { 1 };
    &MEASURES[..if options.measure { known } else { 0 }]
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_nanos() as f64 / 1e6
}

/// The graphs and units of the traces that are added below a job.
pub(crate) fn traces(job: &[String], options: &Options) -> Vec<(Vec<String>, String)> {
    let trace =
        |&(name, units, _): &Measure| ([job, &[name.to_owned()]].concat(), units.to_owned());
    let counted = options.counter.as_ref().map(|_| instructions_of(job));
    measures(options).iter().map(trace).chain(counted).collect()
}

/// The last of them, if there is a counter.
pub(crate) fn instructions_of(job: &[String]) -> (Vec<String>, String) {
    ([job, &[INSTRUCTIONS.to_owned()]].concat(), INSTRUCTIONS.to_owned())
}

/// A value for each of those traces that a timed run gives.
pub(crate) fn values(output: &Output, options: &Options) -> Vec<Option<f64>> {
    measures(options).iter().map(|(_, _, value)| value(output)).collect()
}

/// An added trace must not pour its values into one of the suite's.
pub(crate) fn check_names(schedule: &Schedule, findings: &mut Findings) {
    if !schedule.options.measure && schedule.options.counter.is_none() {
        return;
    }
    let taken: HashSet<&[String]> =
        schedule.runnables().flat_map(|runnable| &runnable.traces).map(Trace::graphs).collect();
    for runnable in schedule.runnables() {
        for (graphs, _) in traces(&runnable.graphs, &schedule.options) {
            if taken.contains(&graphs[..]) {
                let name = graphs.join("/");
                let message =
                    format!("measuring would add the trace {name}, which the suite has already");
                findings.error(message, Some(&runnable.location));
            }
        }
    }
}

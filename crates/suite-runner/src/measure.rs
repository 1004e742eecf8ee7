//! The traces that come from the process itself, and not from its output.

use std::collections::HashSet;
use std::time::Duration;

use suite_model::Runnable;
use supervise::Output;

use crate::preflight::Findings;
use crate::{Options, Schedule};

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

/// The graphs and units of the runnable's own traces, and then of those that are added.
pub(crate) fn all_traces<'a>(
    runnable: &'a Runnable,
    options: &Options,
) -> impl Iterator<Item = (Vec<String>, &'a str)> + use<'a> {
    let own = runnable.traces.iter().map(|trace| (trace.graphs().to_vec(), trace.units()));
    own.chain(
        measures(options)
            .iter()
            .map(|&(name, units, _)| ([&runnable.graphs[..], &[name.to_owned()]].concat(), units)),
    )
}

pub(crate) fn values(output: &Output, options: &Options) -> Vec<Option<f64>> {
    measures(options).iter().map(|(_, _, value)| value(output)).collect()
}

/// An added trace must not pour its values into one of the suite's.
pub(crate) fn check_names(schedule: &Schedule, findings: &mut Findings) {
    let jobs = || schedule.jobs().filter(|_| schedule.options.measure);
    let taken: HashSet<&[String]> =
        jobs().flat_map(|job| &job.runnable.traces).map(|trace| trace.graphs()).collect();
    for runnable in jobs().map(|job| job.runnable) {
        let added = all_traces(runnable, &schedule.options).skip(runnable.traces.len());
        for (graphs, _) in added.filter(|(graphs, _)| taken.contains(&graphs[..])) {
            findings.error(
                format!(
                    "measuring would add the trace {}, which the suite has already",
                    graphs.join("/")
                ),
                Some(&runnable.location),
            );
        }
    }
}

//! Linux's performance counters.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use perf_event::Builder;
use perf_event::events::{Event, Hardware};
use supervise::{CancelToken, Invocation, Output};

use crate::{Counted, Error};

pub(crate) fn is_usable() -> bool {
    // One counter there sees only one kind of core.
    let is_hybrid = Path::new("/sys/bus/event_source/devices/cpu_atom").exists();
    let idle = || supervise::run(&Invocation::new("/bin/sh", ["-c", ":"]), &CancelToken::new());
    // Some virtual machines open a counter, and count nothing.
    !is_hybrid && count(idle).is_ok_and(|counted| counted.total > 0)
}

pub(crate) fn count(
    run: impl FnOnce() -> Result<Output, supervise::Error>,
) -> Result<Counted, Error> {
    count_events(Hardware::INSTRUCTIONS, run)
}

/// Our own threads keep the counter off. Each child inherits it, and its `exec` turns it on.
fn count_events(
    event: impl Event,
    run: impl FnOnce() -> Result<Output, supervise::Error>,
) -> Result<Counted, Error> {
    let mut counter = Builder::new(event).inherit(true).enable_on_exec(true).build()?;
    let output = run()?;
    let reading = counter.read_count_and_time()?;
    // Scaling it up would be a guess, where the point is to be exact.
    if (reading.time_running as f64) < 0.999 * reading.time_enabled as f64 {
        return Err(io::Error::other("the counter was in other use for part of the run").into());
    }
    Ok(Counted { output, total: reading.count, functions: BTreeMap::new() })
}

/// Many machines count no instructions, but all count page faults in the same way.
#[cfg(test)]
#[test]
fn a_counter_follows_children_and_grandchildren() {
    let faults = |line: &str| {
        let run = || supervise::run(&Invocation::new("/bin/sh", ["-c", line]), &CancelToken::new());
        count_events(perf_event::events::Software::PAGE_FAULTS, run).map(|counted| counted.total)
    };
    let Ok(idle) = faults(":") else { return test_rig::skip("perf_event_open") };
    let busy = faults("for i in 1 2 3 4 5 6 7 8 9 10; do /bin/sh -c :; done").unwrap();
    assert!(idle > 0 && busy > 8 * idle && busy < 40 * idle, "{idle} and {busy}");
}

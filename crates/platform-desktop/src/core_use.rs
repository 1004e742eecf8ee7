//! Samples which of a program's threads could run.
//!
//! CPU time over wall time would not do: on a busy machine, a program that queues for a core
//! would look like one that sleeps.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use procfs::process::Process;
use supervise::CoreUse;

const INTERVAL: Duration = Duration::from_millis(1);

/// Watches `process` and its descendants until it exits, or `is_over` is set.
pub(crate) fn watch(process: i32, is_over: &AtomicBool) -> CoreUse {
    let (mut samples, mut idle, mut extra) = (0_u64, 0_u64, 0_u64);
    while !is_over.load(Ordering::Relaxed) {
        let Some(running) = running_threads(process) else { break };
        samples += 1;
        idle += u64::from(running == 0);
        extra += running.saturating_sub(1);
        thread::sleep(INTERVAL);
    }
    let mut core_use = CoreUse::default();
    core_use.waiting = idle as f64 / samples.max(1) as f64;
    core_use.extra_cores = extra as f64 / samples.max(1) as f64;
    core_use
}

/// Nothing, once the process has exited.
fn running_threads(process: i32) -> Option<u64> {
    let (mut running, mut is_alive) = (0, false);
    for thread in Process::new(process).ok()?.tasks().ok()?.flatten() {
        let Ok(stat) = thread.stat() else { continue };
        is_alive |= stat.state != 'Z';
        running += u64::from(stat.state == 'R');
        for child in thread.children().unwrap_or_default() {
            running += running_threads(child as i32).unwrap_or(0);
        }
    }
    is_alive.then_some(running)
}

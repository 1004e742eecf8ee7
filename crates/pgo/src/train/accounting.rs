//! Whether a workload's counts account for the CPU time that it took.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use supervise::{Member, Output};

use super::Fault;
use super::recording::{Recording, Written};
use crate::{Binary, Instrumentation};

/// Counts for each second. Instrumented code makes 10^8 to 10^9, and about 10^7 if every step
/// misses the cache.
const LEAST_RATE: f64 = 2e6;
const LOW_RATE: f64 = 2e7;
/// The same for a whole workload, whose scripts and other programs may take most of the time.
const LEAST_OVERALL_RATE: f64 = 1e5;
/// A workload that is too short to judge by its time should at least have this many.
const FEW_COUNTS: u128 = 1000;
/// Less is within what starting a process costs.
const LEAST_TIME: Duration = Duration::from_millis(30);
/// Shares of the instrumented processes' time.
const MOST_LOST: f64 = 0.2;
const MOST_UNCOUNTED: f64 = 0.5;
/// Every program has these, so they explain nothing.
const SYSTEM_LIBRARIES: [&str; 6] =
    ["ld-", "libc.", "libm.", "libgcc_s.", "libstdc++.", "libpthread."];

/// The CPU time of a workload's commands.
#[derive(Default)]
pub(super) struct Spent {
    user_time: Duration,
    system_time: Duration,
    processes: Vec<Member>,
}

/// The figure is the counts for each second in instrumented processes, if they ran long enough to tell.
pub(super) enum Finding {
    Sound(Option<f64>),
    Doubt(String, Option<f64>),
    Fault(Fault),
}

/// An instrumented process.
struct Worker<'a> {
    process: &'a Member,
    has_written: bool,
    counts: Option<u128>,
}

impl Spent {
    pub(super) fn add(&mut self, output: Output) {
        let user_time = output.user_time.unwrap_or_default();
        self.user_time += user_time;
        self.system_time += output.cpu_time.unwrap_or_default().saturating_sub(user_time);
        self.processes.extend(output.family);
    }

    pub(super) fn account(&self, written: &Written, recording: Recording) -> Finding {
        let mut files = InstrumentedFiles::default();
        let mut workers = Vec::new();
        let mut others = Vec::new();
        for process in &self.processes {
            let writer = recording.writer_for(process);
            let counts = writer.and_then(|writer| written.writers.get(&writer));
            if counts.is_some() || files.are_in(process) {
                let has_written = counts.is_some() || writer.is_none();
                workers.push(Worker { process, has_written, counts: counts.copied().flatten() });
            } else {
                others.push(process);
            }
        }
        if let Some(fault) = lost_work(&workers) {
            return Finding::Fault(fault);
        }
        let Some(counts) = written.counts else { return Finding::Sound(None) };

        let all = Vec::from_iter(workers.iter().map(|worker| worker.process));
        let all_time = time_in_own_code(&all);
        let mut too_few = |counts, processes: &[&Member]| {
            let cause = cause_in(busiest(processes), &mut files);
            Finding::Fault(Fault::TooFewCounts { counts, time: time_in_own_code(processes), cause })
        };
        workers.retain(|worker| {
            let time = time_in_own_code(&[worker.process]);
            worker.counts.is_some_and(|counts| is_below(LEAST_RATE, counts, time))
        });
        let thin = Vec::from_iter(workers.iter().map(|worker| worker.process));
        if time_in_own_code(&thin) > all_time.mul_f64(MOST_UNCOUNTED) {
            return too_few(workers.iter().filter_map(|worker| worker.counts).sum(), &thin);
        } else if is_below(LEAST_RATE, counts, all_time) {
            return too_few(counts, &all);
        }

        let rate = (all_time >= LEAST_TIME).then(|| counts as f64 / all_time.as_secs_f64());
        // The system's own figure misses processes that nobody waited for.
        let seen_time = all_time + time_in_own_code(&others);
        let time = self.user_time.saturating_sub(self.system_time).max(seen_time);
        if is_below(LEAST_OVERALL_RATE, counts, time) {
            let cause = match busiest(&others) {
                Some(other) => {
                    format!("{} did the work, and is not instrumented", other.program.display())
                }
                None => cause_in(None, &mut files),
            };
            Finding::Fault(Fault::TooFewCounts { counts, time, cause })
        } else if is_below(LOW_RATE, counts, all_time) {
            Finding::Doubt(
                format!(
                    "left only {counts} counts for {:.2}s of CPU time, so most of its work may be missing from the profile. {}",
                    all_time.as_secs_f64(),
                    cause_in(busiest(&all), &mut files)
                ),
                rate,
            )
        } else if counts < FEW_COUNTS {
            Finding::Doubt(
                format!(
                    "left only {counts} counts, and is too short to tell whether any are missing"
                ),
                rate,
            )
        } else {
            Finding::Sound(rate)
        }
    }
}

fn lost_work(workers: &[Worker]) -> Option<Fault> {
    let silent = workers.iter().filter(|worker| !worker.has_written);
    let silent = Vec::from_iter(silent.map(|worker| worker.process));
    let time: Duration = silent.iter().map(|process| process.user_time).sum();
    let all_time: Duration = workers.iter().map(|worker| worker.process.user_time).sum();
    let program = busiest(&silent)?.program.clone();
    (time >= LEAST_TIME.max(all_time.mul_f64(MOST_LOST)))
        .then_some(Fault::LostWork { program, time })
}

fn is_below(rate: f64, counts: u128, time: Duration) -> bool {
    time >= LEAST_TIME && (counts as f64) < rate * time.as_secs_f64()
}

/// System calls cost time outside the kernel too, so a program that makes many gets an allowance.
fn time_in_own_code(processes: &[&Member]) -> Duration {
    processes.iter().map(|process| process.user_time.saturating_sub(process.system_time)).sum()
}

fn busiest<'a>(processes: &[&'a Member]) -> Option<&'a Member> {
    processes.iter().copied().max_by_key(|process| process.user_time)
}

/// A sentence without its full stop.
fn cause_in(process: Option<&Member>, files: &mut InstrumentedFiles) -> String {
    const USUAL: &str =
        "code that was compiled without the flags, or came before an exec, _exit or kill";
    let is_system = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        SYSTEM_LIBRARIES.iter().any(|start| name.starts_with(start))
    };
    let loaded = process.into_iter().flat_map(code_of);
    let plain = Vec::from_iter(loaded.filter(|path| !is_system(path) && !files.has(path)));
    if plain.is_empty() {
        return format!("The work was probably in {USUAL}");
    }
    let names = display_text::first_few(plain.iter().map(|path| path.display()), 4).join(", ");
    format!(
        "It loaded {names}, with no instrumentation. If the work was not there, it was in {USUAL}"
    )
}

fn code_of(process: &Member) -> impl Iterator<Item = &PathBuf> {
    [&process.program].into_iter().chain(&process.libraries)
}

#[derive(Default)]
struct InstrumentedFiles(HashMap<PathBuf, bool>);

impl InstrumentedFiles {
    fn has(&mut self, path: &Path) -> bool {
        let is_instrumented = |binary: Binary| binary.instrumentation() != Instrumentation::None;
        *self
            .0
            .entry(path.to_owned())
            .or_insert_with(|| Binary::read(path).is_ok_and(is_instrumented))
    }

    fn are_in(&mut self, process: &Member) -> bool {
        code_of(process).any(|path| self.has(path))
    }
}

//! What torchrun, Slurm, DeepSpeed, Ray, Lightning and `spawn` print as a job ends.

use rustc_hash::FxHashMap;

use super::Line;
use super::prefix::date_and_time;
use super::text::{after, is_host, number, number_after, rank, rank_after, ranks};
use crate::TimeOfYear;
use crate::event::{Cancellation, Ending, Event, Fact, Source};

/// Ray's driver raises such an exception for a worker that failed.
pub(super) const RAY_ERROR: &str = "ray.exceptions.";

/// An entry of a summary can hold a whole traceback.
const PATIENCE: u32 = 200;
const MOST_OPEN: usize = 1 << 12;

pub(super) fn read(text: &str) -> Option<Fact> {
    if text.contains("closing signal") || text.contains("Killing subprocess") {
        Some(Fact::Stopping { pid: number_after(text, "Sending process") })
    } else if let Some(code) = number_after(text, "failed (exitcode:") {
        let local_rank = Some(rank_after(text, "local_rank:")?);
        let launcher = text.split_whitespace().nth(2).and_then(|pid| pid.parse().ok()).or(Some(0));
        Some(Fact::ChildFailed { local_rank, ending: Ending::of_code(code), launcher })
    } else if let Some(code) = number_after(text, "exits with return code =") {
        // The command on this line is the last that DeepSpeed started, and not the one that failed.
        Some(Fact::ChildFailed { local_rank: None, ending: Ending::of_code(code), launcher: None })
    } else if text.starts_with(RAY_ERROR) {
        Some(Fact::ChildFailed { local_rank: None, ending: Ending::Error, launcher: None })
    } else if text.contains("death signal") {
        Some(Fact::Cancelled(Cancellation::Step, None))
    } else {
        spawned(text).or_else(|| lightning(text)).or_else(|| slurm(text))
    }
}

/// `torch.multiprocessing.spawn` reports only the first of its processes to fail.
fn spawned(text: &str) -> Option<Fact> {
    let report =
        after(text, "ProcessExitedException: process ").or_else(|| after(text, "-- Process "))?;
    let (local_rank, rest) = rank(report)?;
    let ending = match rest.strip_prefix(" terminated with ")?.trim_end() {
        "signal SIGKILL" => Ending::Killed,
        "signal SIGSEGV" | "signal SIGBUS" | "signal SIGILL" | "signal SIGFPE" => Ending::Crashed,
        "signal SIGTERM" | "signal SIGINT" => Ending::Terminated,
        _ => Ending::Error,
    };
    Some(Fact::ChildFailed { local_rank: Some(local_rank), ending, launcher: None })
}

/// `[rank: 2] Child process with PID 4102 terminated with code -9.` That rank is a local one.
fn lightning(text: &str) -> Option<Fact> {
    let (before, report) = text.split_once("] Child process with PID ")?;
    let local_rank = Some(rank(before.rsplit_once("[rank: ")?.1)?.0);
    let ending = Ending::of_code(number_after(report, "with code")?);
    Some(Fact::ChildFailed { local_rank, ending, launcher: None })
}

fn slurm(text: &str) -> Option<Fact> {
    if let Some(host) = after(text, "Node failure on ").map(str::trim).filter(|it| is_host(it)) {
        Some(Fact::HostFailure(host.to_owned()))
    } else if let Some(when) = after(text, "CANCELLED AT ") {
        let how = if when.contains("REQUEUE") || when.contains("PREEMPTION") {
            Cancellation::Requeue
        } else if text.contains("*** JOB ") {
            Cancellation::Job
        } else {
            Cancellation::Step
        };
        Some(Fact::Cancelled(how, date_and_time(when)))
    } else if text.contains("slurmstepd")
        && (text.contains("oom-kill") || text.contains("oom_kill"))
    {
        Some(Fact::OutOfHostMemory)
    } else if let Some(message) = after(text, "srun: error: ") {
        task_exit(message)
    } else {
        let message = after(text, "srun: ")?;
        let is_ending = ["Terminating ", "forcing job termination", "Job step aborted"];
        is_ending
            .iter()
            .any(|it| message.contains(it))
            .then_some(Fact::Cancelled(Cancellation::Step, None))
    }
}

/// `gpu029: tasks 4,6-7: Aborted (core dumped)`.
fn task_exit(message: &str) -> Option<Fact> {
    let (host, rest) = message.split_once(": task").filter(|(host, _)| is_host(host))?;
    let (tasks, how) = rest.trim_start_matches('s').split_once(": ")?;
    let starts = |words: &[&str]| words.iter().any(|word| how.starts_with(word));
    let ending = if let Some(code) = number_after(how, "exit code") {
        Ending::of_code(code)
    } else if starts(&["Killed"]) {
        Ending::Killed
    } else if starts(&["Out Of Memory"]) {
        Ending::OutOfMemory
    } else if starts(&["Segmentation", "Bus error", "Illegal", "Floating"]) {
        Ending::Crashed
    } else if starts(&["Aborted"]) {
        Ending::Error
    } else {
        Ending::Terminated
    };
    Some(Fact::TaskExit { host: host.to_owned(), tasks: ranks(tasks)?, ending })
}

/// The lists of failed processes that each node's torchrun prints last.
#[derive(Default)]
pub(super) struct Summaries {
    open: FxHashMap<Source, Entry>,
    idle_lines: u32,
}

#[derive(Default)]
struct Entry {
    time: Option<TimeOfYear>,
    host: Option<String>,
    /// The rank, and the local rank.
    ranks: Option<(u32, u32)>,
}

impl Summaries {
    pub(super) fn are_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// Returns whether the line was part of a summary.
    pub(super) fn read(&mut self, line: &Line, events: &mut Vec<Event>) -> bool {
        let (text, source) = (line.piece.text, &line.piece.source);
        if text.contains("ChildFailedError:") || text.contains("Root Cause (first") {
            self.open.insert(source.clone(), Entry::default());
            self.idle_lines = 0;
            events.push(line.event(Fact::Summary));
            return true;
        }
        self.idle_lines += u32::from(self.are_open());
        if self.idle_lines > PATIENCE || self.open.len() > MOST_OPEN {
            *self = Self::default();
        }
        let (Some(entry), Some((key, value))) = (self.open.get_mut(source), text.split_once(" : "))
        else {
            return false;
        };
        match key.split_whitespace().next_back() {
            Some("time") => *entry = Entry { time: date_and_time(value), ..Entry::default() },
            Some("host") => entry.host = Some(value.trim().to_owned()).filter(|it| is_host(it)),
            Some("rank") => {
                entry.ranks = rank(value).map(|it| it.0).zip(rank_after(value, "local_rank:"))
            }
            Some("exitcode") => events.extend(std::mem::take(entry).exit(line, value)),
            // What `@record` adds has been printed before.
            Some("traceback") => {}
            _ => return false,
        }
        self.idle_lines = 0;
        true
    }
}

impl Entry {
    fn exit(self, line: &Line, code: &str) -> Option<Event> {
        let ((rank, local_rank), ending) = (self.ranks?, Ending::of_code(number(code)?.0));
        let pid = number_after(code, "pid:");
        let event = line.event(Fact::Exit { host: self.host?, local_rank, pid, ending });
        Some(Event { rank: Some(rank), time: event.time.or(self.time), ..event })
    }
}

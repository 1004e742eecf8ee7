//! Which parts of which files are of one start. A folder can hold several jobs' logs.

use std::cmp::Reverse;
use std::mem::{Discriminant, discriminant};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::event::{Event, Fact};
use crate::{Log, TimeOfYear};

/// Hosts' clocks differ by less, and a job does not start again sooner.
const CLOCK_ERROR: i64 = 60;
/// All ranks of a job have given up so long after the first.
const LONGEST_CASCADE: i64 = 4 * 3600;

/// One file's lines of one start.
pub(super) struct Part {
    pub(super) path: Arc<Path>,
    pub(super) events: Vec<Event>,
}

/// What tells starts apart.
#[derive(Default)]
struct Marks {
    paths: FxHashSet<Arc<Path>>,
    /// The number in `slurm-123.out`, and that in torchrun's `attempt_1`.
    job: Option<u64>,
    restart: Option<u64>,
    /// The first line of each fatal kind, of each rank. A process fails once.
    fatal: FxHashMap<(u32, Discriminant<Fact>), String>,
    first: Option<TimeOfYear>,
    last_start: Option<TimeOfYear>,
    last_failure: Option<TimeOfYear>,
    last: Option<TimeOfYear>,
}

/// The newest first.
pub(super) fn group(logs: Vec<Log>) -> Vec<Vec<Part>> {
    let mut parts = Vec::new();
    for log in logs {
        for (age, segment) in log.segments.into_iter().rev().enumerate() {
            let part = Part { path: Arc::clone(&log.path), events: segment.events };
            parts.push((age, Marks::of(&part), part));
        }
    }
    let origin = parts.iter().find_map(|(_, marks, _)| marks.last);
    let time = |marks: &Marks| Some(marks.last?.seconds_after(origin?));
    parts.sort_by_cached_key(|(age, marks, part)| {
        let name = (part.path.as_os_str().len(), Arc::clone(&part.path));
        (*age, Reverse((marks.job, marks.restart, time(marks), name)))
    });

    let mut starts: Vec<(Marks, Vec<Part>)> = Vec::new();
    for (_, marks, part) in parts {
        match starts.iter_mut().find(|(known, _)| !known.excludes(&marks)) {
            Some((known, parts)) => {
                known.add(marks);
                parts.push(part);
            }
            None => starts.push((marks, vec![part])),
        }
    }
    if starts.iter().all(|(marks, _)| marks.last.is_some()) {
        starts.sort_by_key(|(marks, _)| Reverse(time(marks)));
    }
    starts.into_iter().map(|(_, parts)| parts).collect()
}

impl Marks {
    fn of(part: &Part) -> Self {
        let number = |prefix: &str| {
            let mut names = part.path.iter().rev().filter_map(|name| name.to_str());
            let digits = names.find_map(|name| name.strip_prefix(prefix))?;
            digits.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
        };
        let mut marks =
            Self { job: number("slurm-"), restart: number("attempt_"), ..Self::default() };
        marks.paths.insert(Arc::clone(&part.path));
        for event in &part.events {
            let is_failure = event.fact.is_fatal() || matches!(event.fact, Fact::Exit { .. });
            if let Some(rank) = event.rank.filter(|_| is_failure) {
                let text = || event.quote.text.clone();
                marks.fatal.entry((rank, discriminant(&event.fact))).or_insert_with(text);
            }
            let Some(time) = event.time else { continue };
            marks.first = marks.first.or(Some(time));
            marks.last = Some(time);
            if event.fact.is_start() {
                marks.last_start = Some(time);
            } else if is_failure {
                marks.last_failure = Some(time);
            }
        }
        marks
    }

    fn excludes(&self, other: &Self) -> bool {
        let differ = |a: Option<u64>, b: Option<u64>| a.zip(b).is_some_and(|(a, b)| a != b);
        let fails_otherwise =
            |(key, text): (&_, &String)| self.fatal.get(key).is_some_and(|own| own != text);
        other.paths.iter().any(|path| self.paths.contains(path))
            || differ(self.job, other.job)
            || differ(self.restart, other.restart)
            || other.fatal.iter().any(fails_otherwise)
            || self.ended_before(other)
            || other.ended_before(self)
    }

    fn ended_before(&self, other: &Self) -> bool {
        let is_after = |time: Option<TimeOfYear>, gap: i64| {
            time.zip(self.last_failure).is_some_and(|(time, end)| time.seconds_after(end) > gap)
        };
        is_after(other.last_start, CLOCK_ERROR) || is_after(other.first, LONGEST_CASCADE)
    }

    fn add(&mut self, other: Self) {
        let later = |a: Option<TimeOfYear>, b: Option<TimeOfYear>| match a.zip(b) {
            Some((a, b)) => Some(if a.seconds_after(b) > 0 { a } else { b }),
            None => a.or(b),
        };
        self.paths.extend(other.paths);
        self.fatal.extend(other.fatal);
        self.job = self.job.or(other.job);
        self.restart = self.restart.or(other.restart);
        if later(self.first, other.first) == self.first {
            self.first = other.first.or(self.first);
        }
        self.first = self.first.or(other.first);
        self.last_start = later(self.last_start, other.last_start);
        self.last_failure = later(self.last_failure, other.last_failure);
        self.last = later(self.last, other.last);
    }
}

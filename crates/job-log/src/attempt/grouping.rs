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
    /// That of the whole file.
    pub(super) last_line: u64,
}

/// What tells starts apart.
#[derive(Default)]
struct Marks {
    paths: FxHashSet<Arc<Path>>,
    /// For each start of a name, the number after it, and whether that is surely a job's.
    jobs: FxHashMap<String, (u64, bool)>,
    /// The number in torchrun's `attempt_1`.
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
            let part = Part {
                path: Arc::clone(&log.path),
                events: segment.events,
                last_line: log.last_line,
            };
            parts.push((age, Marks::of(&part), part));
        }
    }
    let origin = parts.iter().find_map(|(_, marks, _)| marks.last);
    let time = |marks: &Marks| Some(marks.last?.seconds_after(origin?));
    parts.sort_by_cached_key(|(age, marks, part)| {
        let name = (part.path.as_os_str().len(), Arc::clone(&part.path));
        (
            *age,
            Reverse((marks.jobs.values().map(|job| job.0).max(), marks.restart, time(marks), name)),
        )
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

/// The job's id in a name such as `train-4711.out`. Files of ranks or hosts are numbered too, but
/// with smaller numbers, and srun does not write to them.
fn job_number(part: &Part) -> Option<(String, (u64, bool))> {
    const LEAST_ID: u64 = 1000;
    const OTHER_THINGS: [&str; 8] = ["rank", "node", "host", "worker", "task", "gpu", "pid", "cn"];
    let name = part.path.file_name()?.to_str()?;
    let start = name.find(|it: char| it.is_ascii_digit())?;
    let word = name[..start].strip_suffix(['-', '_', '.'])?;
    let number = name[start..].split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()?;
    let has_srun = part.events.iter().any(|event| matches!(event.fact, Fact::TaskExit { .. }));
    let is_sure = word == "slurm" || has_srun || number >= LEAST_ID;
    (!OTHER_THINGS.iter().any(|other| word.ends_with(other)))
        .then(|| (word.to_owned(), (number, is_sure)))
}

impl Marks {
    fn of(part: &Part) -> Self {
        let mut names = part.path.iter().filter_map(|name| name.to_str());
        let restart = names.find_map(|name| name.strip_prefix("attempt_")?.parse().ok());
        let mut marks =
            Self { jobs: job_number(part).into_iter().collect(), restart, ..Self::default() };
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
        let is_another_job = |(name, (number, is_sure)): (&String, &(u64, bool))| {
            self.jobs.get(name).is_some_and(|own| own.0 != *number && (own.1 || *is_sure))
        };
        other.paths.iter().any(|path| self.paths.contains(path))
            || other.jobs.iter().any(is_another_job)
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
        self.jobs.extend(other.jobs);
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

//! Files to commits, settings and traces.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use display_text::{counted, first_few};
use indexmap::{IndexMap, IndexSet};
use result_tracker::Revision;

use crate::entry::Point;
use crate::robust::median;
use crate::{Entry, builds, order};

/// Up to so many hosts of one kind are each a machine. More are a pool, as of a CI service.
pub(crate) const MOST_HOSTS: usize = 4;

/// Results over time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct History {
    /// The oldest first.
    pub commits: Vec<Commit>,
    /// What each of the conditions that must not be mixed is called: a machine, and how it ran.
    pub settings: Vec<String>,
    /// One for each name in each setting.
    pub traces: Vec<Trace>,
    /// What a reader should know, each a sentence without its full stop.
    pub notes: Vec<String>,
    /// Files that were left out, since nothing places them among the others.
    pub strays: Vec<String>,
}

/// The files of one revision, or one file that names none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Commit {
    /// The first of them.
    pub file: String,
    /// The revision.
    pub revision: Option<Revision>,
    /// The flags that it was built and run with, if `run-perf` did that.
    pub recipe: Vec<String>,
    /// How many errors its results hold.
    pub errors: usize,
}

/// One trace in one setting.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trace {
    /// Its graphs, joined by `/`.
    pub name: String,
    /// Those of its first value. Later ones are converted.
    pub units: String,
    /// The place of its setting.
    pub setting: usize,
    /// The place of each value's commit, rising.
    pub commits: Vec<usize>,
    /// One for each of those.
    pub values: Vec<f64>,
    pub(crate) units_are_assumed: bool,
    /// The usual standard error of one value, as a fraction.
    pub(crate) least_noise: f64,
}

/// A trace, while it is gathered.
struct Gathered {
    units: String,
    /// What turns those into base units.
    factor: f64,
    units_are_assumed: bool,
    /// Each file's commit and value.
    points: Vec<(usize, f64)>,
    errors: Vec<f32>,
}

impl History {
    /// Orders the files by commit where they record it, and else by name. Those of one revision are pooled.
    pub fn new(mut entries: Vec<Entry>) -> Self {
        let mut history = Self { strays: builds::assign(&mut entries), ..Self::default() };
        let pools = pools_of(&entries);
        history.note_on_files(&entries, &pools);
        let mut settings = IndexSet::new();
        // By setting, name and base units.
        let mut traces: IndexMap<(usize, String, String), Gathered> = IndexMap::new();
        // For a setting and a point's key: the place of its trace, and what converts its units.
        let mut known: HashMap<(usize, Arc<str>), (usize, f64)> = HashMap::new();

        for (commit, files) in order::by_commit(entries).into_iter().enumerate() {
            let Entry { file, revision, recipe, .. } = &files[0];
            let errors = files.iter().map(|entry| entry.errors).sum();
            history.commits.push(Commit {
                file: file.clone(),
                revision: revision.clone(),
                recipe: recipe.clone(),
                errors,
            });
            for entry in files {
                let mut places = [None; 2];
                for point in &entry.points {
                    let setting =
                        *places[usize::from(point.ran_together)].get_or_insert_with(|| {
                            settings.insert_full(setting_of(&entry, point.ran_together, &pools)).0
                        });
                    let key = (setting, point.key.clone());
                    let (place, factor) =
                        *known.entry(key).or_insert_with(|| enter(point, setting, &mut traces));
                    traces[place]
                        .points
                        .push((commit, (point.value * factor).clamp(f64::MIN, f64::MAX)));
                    traces[place].errors.push(point.error);
                    traces[place].units_are_assumed = point.units_are_assumed;
                }
            }
        }
        history.settings = settings.into_iter().collect();
        history.traces = traces
            .into_iter()
            .map(|((setting, name, _), own)| own.into_trace(name, setting))
            .collect();
        history.note_on_settings();
        history
    }

    /// The place of the first of so many latest commits. A modified work tree counts as its commit.
    pub(crate) fn start_of_latest(&self, count: usize) -> usize {
        let are_one = |a: &Commit, b: &Commit| {
            a.revision.as_ref().zip(b.revision.as_ref()).is_some_and(|(a, b)| a.commit == b.commit)
        };
        self.commits.len()
            - self.commits.chunk_by(are_one).rev().take(count).map(<[_]>::len).sum::<usize>()
    }

    fn note_on_files(&mut self, entries: &[Entry], pools: &HashMap<String, usize>) {
        if !self.strays.is_empty() {
            let names = first_few(self.strays.iter(), 5).join(", ");
            self.notes.push(format!(
                "left out, with no number, date or known commit to place them by: {names}"
            ));
        }
        let dated = entries
            .iter()
            .filter(|it| it.revision.as_ref().and_then(Revision::timestamp).is_some())
            .count();
        if dated > 0 && dated < entries.len() {
            let undated = counted(entries.len() - dated, "file");
            self.notes
                .push(format!("no commit's date is known for {undated}, which are placed by name"));
        }
        let hosts: usize = pools.values().sum();
        if hosts > 0 {
            self.notes.push(format!(
                "{hosts} hosts are taken as a pool, so a step may be a move to others"
            ));
        }
        let doubts: usize = entries.iter().map(|entry| entry.doubts).sum();
        if doubts > 0 {
            self.notes.push(format!("values that are in doubt were left out: {doubts}"));
        }
    }

    fn note_on_settings(&mut self) {
        if self.settings.len() > 1 {
            let names = first_few(self.settings.iter(), 6).join("; ");
            self.notes.push(format!(
                "these are searched apart, so a step between them is not seen: {names}"
            ));
        }
        let last = self.commits.len().saturating_sub(1);
        let mut stopped =
            Vec::from_iter(self.traces.iter().filter(|trace| trace.has_stopped(last)));
        stopped.sort_by_key(|trace| std::cmp::Reverse(trace.commits.last()));
        let names = first_few(stopped.iter().map(|trace| &trace.name), 5);
        if !names.is_empty() {
            self.notes
                .push(format!("these have no values in the newest results: {}", names.join(", ")));
        }
        let mut seen = BTreeSet::new();
        let twice = self.traces.iter().filter(|trace| !seen.insert((trace.setting, &trace.name)));
        let names = first_few(BTreeSet::from_iter(twice.map(|trace| &trace.name)).into_iter(), 5);
        if !names.is_empty() {
            self.notes.push(format!(
                "these changed their units, and each part is searched apart: {}",
                names.join(", ")
            ));
        }
    }
}

impl Trace {
    /// Whether it has been absent, up to the commit `last`, for longer than ever before.
    pub(crate) fn has_stopped(&self, last: usize) -> bool {
        let longest = self.commits.windows(2).map(|pair| pair[1] - pair[0] - 1).max();
        longest.zip(self.commits.last()).is_some_and(|(longest, own)| last - own > longest)
    }
}

/// The number of hosts, for each kind of hardware that has too many to search apart.
fn pools_of(entries: &[Entry]) -> HashMap<String, usize> {
    let hosts = BTreeSet::from_iter(entries.iter().map(|entry| (&entry.hardware, &entry.host)));
    let mut counts: HashMap<String, usize> = HashMap::new();
    hosts.into_iter().for_each(|(hardware, _)| *counts.entry(hardware.clone()).or_default() += 1);
    counts.retain(|_, count| *count > MOST_HOSTS);
    counts
}

fn setting_of(entry: &Entry, ran_together: bool, pools: &HashMap<String, usize>) -> String {
    let host = if pools.contains_key(&entry.hardware) { "" } else { &entry.host };
    let machine = match (host, entry.hardware.as_str()) {
        ("", "") if !entry.variant.is_empty() => String::new(),
        ("", "") => "an unnamed machine".to_owned(),
        ("", only) | (only, "") => only.to_owned(),
        (host, hardware) => format!("{host} ({hardware})"),
    };
    let parts =
        [machine.as_str(), &entry.variant, if ran_together { "with --together" } else { "" }];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(", ")
}

/// Finds or starts a point's trace. Returns its place, and the factor to its units.
fn enter(
    point: &Point,
    setting: usize,
    traces: &mut IndexMap<(usize, String, String), Gathered>,
) -> (usize, f64) {
    let (name, units) = point.key.rsplit_once('\0').unwrap_or_default();
    let (base, factor) = trace_extract::in_base_units(units);
    let entry = traces.entry((setting, name.to_owned(), base));
    let place = entry.index();
    let trace = entry.or_insert_with(|| Gathered {
        units: units.to_owned(),
        factor,
        units_are_assumed: false,
        points: Vec::new(),
        errors: Vec::new(),
    });
    (place, factor / trace.factor)
}

impl Gathered {
    fn into_trace(self, name: String, setting: usize) -> Trace {
        let by_commit = self.points.chunk_by(|a, b| a.0 == b.0);
        let pooled = |points: &[(usize, f64)]| match points {
            [only] => *only,
            _ => (points[0].0, median(points.iter().map(|(_, value)| *value))),
        };
        let (commits, values): (Vec<_>, _) = by_commit.map(pooled).unzip();
        let files_per_commit = self.points.len() as f64 / commits.len() as f64;
        let least_noise = median(self.errors.into_iter().map(f64::from)) / files_per_commit.sqrt();
        Trace {
            name,
            units: self.units,
            setting,
            commits,
            values,
            units_are_assumed: self.units_are_assumed,
            least_noise,
        }
    }
}

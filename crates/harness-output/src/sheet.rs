//! Where a harness's reader notes what it finds, and how that becomes a [`Reading`].

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexMap;
use result_tracker::{Machine, Revision};

use crate::reading::Name;
use crate::{Failure, Measurement, Reading, Work};

#[derive(Default)]
pub(crate) struct Sheet {
    sections: Vec<Section>,
    /// The package or program that the next rows belong to.
    pub(crate) group: Option<String>,
    /// Whether each value is of a process of its own, and not an iteration.
    pub(crate) has_process_values: bool,
    pub(crate) work: Work,
    pub(crate) machine: Machine,
    pub(crate) revision: Option<Revision>,
}

/// What one call of a harness printed.
#[derive(Default)]
struct Section {
    program: Option<String>,
    /// By name and units.
    values: IndexMap<(Name, String), Vec<f64>>,
    failures: IndexMap<Name, String>,
}

impl Sheet {
    /// Begins the output of another call of the harness.
    pub(crate) fn begin(&mut self, program: Option<&str>) {
        self.sections.push(Section { program: program.map(str::to_owned), ..Section::default() });
    }

    /// `metric` is empty for a benchmark's main quantity.
    pub(crate) fn add(&mut self, benchmark: &str, metric: &str, value: f64, units: &str) {
        let (units, factor) = trace_extract::in_base_units(units);
        if (value * factor).is_finite() {
            let name = self.name(benchmark, metric);
            self.section().values.entry((name, units)).or_default().push(value * factor);
        } else if metric.is_empty() {
            self.fail(benchmark, "its value is not a finite number");
        }
    }

    /// Adds a main quantity that the harness prints once, so that a repeat begins another call.
    pub(crate) fn add_once(&mut self, benchmark: &str, value: f64, units: &str) {
        if self.has(benchmark, units) {
            let program = self.section().program.clone();
            self.begin(program.as_deref());
        }
        self.add(benchmark, "", value, units);
    }

    /// Whether this call has given a benchmark's main quantity.
    pub(crate) fn has(&mut self, benchmark: &str, units: &str) -> bool {
        let key = (self.name(benchmark, ""), trace_extract::in_base_units(units).0);
        self.section().values.contains_key(&key)
    }

    /// None of the benchmark's values in this call counts.
    pub(crate) fn fail(&mut self, benchmark: &str, cause: &str) {
        let name = self.name(benchmark, "");
        self.section().failures.entry(name).or_insert_with(|| cause.trim().to_owned());
    }

    pub(crate) fn count_iterations(&mut self, iterations: u64) {
        let mut digest = DefaultHasher::new();
        if let Work::Iterations(so_far) = self.work {
            so_far.hash(&mut digest);
        }
        iterations.hash(&mut digest);
        self.work = Work::Iterations(digest.finish());
    }

    pub(crate) fn set_cpu(&mut self, model: &str) {
        self.machine.facts = vec![(Machine::CPU.to_owned(), model.trim().to_owned())];
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.sections.iter().all(|section| section.values.is_empty())
    }

    /// The benchmarks that have values.
    pub(crate) fn benchmarks(&self) -> impl Iterator<Item = &str> {
        let keys = self.sections.iter().flat_map(|section| section.values.keys());
        keys.map(|(name, _)| name.benchmark.as_str())
    }

    pub(crate) fn drop_suffix(&mut self, suffix: &str) {
        for section in &mut self.sections {
            section.rename(|name| {
                let kept = name.benchmark.strip_suffix(suffix).unwrap_or(&name.benchmark);
                name.benchmark = kept.to_owned();
                name.dropped_suffix = Some(suffix.to_owned());
            });
        }
    }

    /// Two programs may each have a benchmark of one name. Such names get the program's.
    ///
    /// Calls are of one program if they name the same one, and start with the same benchmarks.
    pub(crate) fn tell_programs_apart(&mut self) {
        self.sections.retain(|section| !section.values.is_empty() || !section.failures.is_empty());
        let mut programs: Vec<&Section> = Vec::new();
        let mut owners: HashMap<String, HashSet<usize>> = HashMap::new();
        let mut places = Vec::new();
        for section in &self.sections {
            let known = programs.iter().position(|first| first.is_same_program(section));
            let place = known.unwrap_or(programs.len());
            programs.extend(known.is_none().then_some(section));
            for benchmark in section.benchmarks() {
                owners.entry(benchmark.to_owned()).or_default().insert(place);
            }
            places.push(place);
        }
        let labels = labels_of(&programs);
        for (section, place) in self.sections.iter_mut().zip(places) {
            section.rename(|name| {
                if owners[&name.benchmark].len() > 1 {
                    name.group = Some(labels[place].clone());
                }
            });
        }
    }

    pub(crate) fn add_to(self, reading: &mut Reading) {
        let (mut values, mut failures) = (IndexMap::<_, Vec<f64>>::new(), IndexMap::new());
        for section in self.sections {
            for (key, own) in section.values {
                let main = Name { metric: Vec::new(), ..key.0.clone() };
                if !section.failures.contains_key(&main) {
                    let of_processes =
                        if self.has_process_values { own } else { vec![median(own)] };
                    values.entry(key).or_default().extend(of_processes);
                }
            }
            failures.extend(section.failures);
        }
        if values.is_empty() && failures.is_empty() {
            return;
        }

        let mut kinds_of_units: HashMap<Name, usize> = HashMap::new();
        values.keys().for_each(|(name, _)| *kinds_of_units.entry(name.clone()).or_default() += 1);
        for ((mut name, units), values) in values {
            if kinds_of_units[&name] > 1 {
                name.metric.push(units.clone());
            }
            reading.measurements.push(Measurement { name, units, values });
        }
        reading.failures.extend(failures.into_iter().map(|(name, cause)| Failure { name, cause }));
        reading.work = match (reading.work, self.work) {
            (Work::Fixed, work) | (work, Work::Fixed) => work,
            _ => Work::Unknown,
        };
        if reading.machine == Machine::default() {
            reading.machine = self.machine;
        }
        reading.revision = reading.revision.take().or(self.revision);
    }

    fn name(&self, benchmark: &str, metric: &str) -> Name {
        Name {
            group: self.group.clone(),
            benchmark: benchmark.to_owned(),
            dropped_suffix: None,
            metric: Vec::from_iter((!metric.is_empty()).then(|| metric.to_owned())),
        }
    }

    fn section(&mut self) -> &mut Section {
        if self.sections.is_empty() {
            self.begin(None);
        }
        self.sections.last_mut().expect("one was begun")
    }
}

impl Section {
    fn benchmarks(&self) -> impl Iterator<Item = &str> {
        let names = self.values.keys().map(|(name, _)| name).chain(self.failures.keys());
        names.map(|name| name.benchmark.as_str())
    }

    /// A call may have been cut short, so one list need only start the other.
    fn is_same_program(&self, other: &Self) -> bool {
        let has_failures = !self.failures.is_empty() || !other.failures.is_empty();
        self.program == other.program
            && (has_failures || self.benchmarks().zip(other.benchmarks()).all(|(a, b)| a == b))
    }

    fn rename(&mut self, change: impl Fn(&mut Name)) {
        let changed = |mut name| {
            change(&mut name);
            name
        };
        let values = std::mem::take(&mut self.values).into_iter();
        self.values = values.map(|((name, units), all)| ((changed(name), units), all)).collect();
        let failures = std::mem::take(&mut self.failures).into_iter();
        self.failures = failures.map(|(name, cause)| (changed(name), cause)).collect();
    }
}

/// Each program's file name without Cargo's hash, and a number if that is not enough.
fn labels_of(programs: &[&Section]) -> Vec<String> {
    let mut seen: HashMap<&str, usize> = HashMap::new();
    let mut labels = Vec::new();
    for section in programs {
        let path = section.program.as_deref().unwrap_or("program");
        let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let hashed = file.rsplit_once('-').filter(|_| path.contains("deps"));
        let name = hashed.map_or(file, |(name, _)| name);
        let count = seen.entry(name).or_default();
        *count += 1;
        labels.push(if *count == 1 { name.to_owned() } else { format!("{name} {count}") });
    }
    labels
}

/// There must be a value.
fn median(mut values: Vec<f64>) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

//! What is checked before the first run, beyond the binaries.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use suite_model::{Location, Problem, Runnable, Severity};
use supervise::is_executable;

use crate::{Options, Schedule, Suite};

/// The folders and processors that `runnables` need and that do not exist, each once.
pub fn missing_files<'a>(runnables: impl IntoIterator<Item = &'a Runnable>) -> Vec<Problem> {
    let mut findings = Findings::default();
    runnables.into_iter().for_each(|runnable| check_files(runnable, &mut findings));
    findings.into_problems()
}

/// Problems, each once: many runnables share a binary, a folder or a flag.
#[derive(Default)]
pub(crate) struct Findings {
    problems: Vec<Problem>,
    seen: HashSet<String>,
}

impl Findings {
    pub(crate) fn error(&mut self, message: String, location: Option<&Location>) {
        self.add(Severity::Error, message, location);
    }

    pub(crate) fn warning(&mut self, message: String, location: Option<&Location>) {
        self.add(Severity::Warning, message, location);
    }

    pub(crate) fn need_python(&mut self, options: &Options, location: Option<&Location>) {
        match &options.python {
            Some(python) if is_executable(python) => {}
            Some(python) => self.error(
                format!("this needs Python, but {} cannot be run", python.display()),
                location,
            ),
            None => self.error("this needs Python, and none was found".to_owned(), location),
        }
    }

    pub(crate) fn into_problems(self) -> Vec<Problem> {
        self.problems
    }

    fn add(&mut self, severity: Severity, message: String, location: Option<&Location>) {
        if self.seen.insert(message.clone()) {
            self.problems.push(Problem::new(severity, message, location.cloned()));
        }
    }
}

/// Says for each runnable whether the filter lets it run.
pub(crate) fn choose(
    runnables: &[Runnable],
    options: &Options,
    findings: &mut Findings,
) -> Vec<bool> {
    let Some(filter) = &options.filter else { return vec![true; runnables.len()] };
    filter.select(runnables.iter().map(Runnable::name)).unwrap_or_else(|cause| {
        findings.error(format!("the filter \"{}\" failed: {cause}", filter.as_str()), None);
        vec![false; runnables.len()]
    })
}

pub(crate) fn check(schedule: &Schedule, findings: &mut Findings) {
    let options = &schedule.options;
    if options.sides.is_empty() {
        findings.error("there is no side to measure".to_owned(), None);
    }
    for runnable in schedule.runnables() {
        check_files(runnable, findings);
        if let Some(processor) = runnable.processors.first() {
            findings.need_python(options, Some(&processor.script.location));
        }
    }
    check_traces_across_suites(schedule, findings);
    crate::measure::check_names(schedule, findings);
    if schedule.jobs().next().is_none() {
        explain_idleness(schedule, findings);
    } else if let Some(tool) = options.tick_processor.as_ref().filter(|tool| !is_executable(tool)) {
        findings.error(
            format!("--prof needs V8's tick processor, but {} cannot be run", tool.display()),
            None,
        );
    }
}

fn check_files(runnable: &Runnable, findings: &mut Findings) {
    let folder = &runnable.folder;
    if !folder.value.is_dir() {
        findings.error(
            format!("the folder {} does not exist", folder.value.display()),
            Some(&folder.location),
        );
        return;
    }
    let scripts = runnable.processors.iter().map(|processor| &processor.script);
    for script in scripts.filter(|script| !script.value.exists()) {
        findings.error(
            format!("the processor {} does not exist", script.value.display()),
            Some(&script.location),
        );
    }
}

/// Each plan has checked its own traces, but all suites fill one results file.
fn check_traces_across_suites(schedule: &Schedule, findings: &mut Findings) {
    let mut earlier: HashMap<&[String], (&str, &Path)> = HashMap::new();
    for entry in &schedule.entries {
        let runnables = || entry.jobs().filter_map(|job| job.runnable.as_ref());
        for runnable in runnables() {
            for trace in &runnable.traces {
                let Some((units, path)) = earlier.get(trace.graphs()) else { continue };
                let (path, location) = (path.display(), Some(&runnable.location));
                if *units == trace.units() {
                    findings.warning(format!("{path} has traces of the same names; their values go into the same lists"), location);
                } else {
                    let (name, own) = (trace.name(), trace.units());
                    findings.error(
                        format!("the trace {name} is in {own:?} here, and in {units:?} in {path}"),
                        location,
                    );
                }
            }
        }
        for runnable in runnables() {
            let path = runnable.location.path();
            earlier.extend(
                runnable.traces.iter().map(|trace| (trace.graphs(), (trace.units(), path))),
            );
        }
    }
}

fn explain_idleness(schedule: &Schedule, findings: &mut Findings) {
    let mut suites = schedule.entries.iter().flat_map(|entry| &entry.suite);
    let first = suites.clone().flat_map(Suite::runnables).next();
    if let (Some(shard), Some(_)) =
        (schedule.options.shard.filter(|shard| shard.index() > 1), first)
    {
        findings
            .warning(format!("nothing to run: too few runnables are left for shard {shard}"), None);
    } else if let (Some(filter), Some(first)) = (&schedule.options.filter, first) {
        let (filter, example) = (filter.as_str(), first.name());
        let message = format!(
            "the filter \"{filter}\" matches no runnable; it must match from the start of a name like {example}"
        );
        findings.warning(message, None);
    } else if suites.any(|suite| matches!(suite, Suite::Loaded(_))) {
        findings.warning(
            "nothing to run: `archs` excludes every runnable on this architecture".to_owned(),
            None,
        );
    }
}

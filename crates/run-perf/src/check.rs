//! `run-perf check`.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use cli_support::{Stream, print};
use display_text::{counted, printable};
use suite_model::{Arch, Plan, Problem, Severity};

use crate::exit::Exit;
use crate::flags::CheckFlags;
use crate::problem::diagnostic;

pub(crate) fn check(flags: &CheckFlags) -> Result<Exit> {
    let archs = flags.arch.as_ref().map_or(Arch::ALL, std::slice::from_ref);
    let failing = if flags.strict { Severity::Warning } else { Severity::Error };
    let mut exit = Exit::Fine;
    for path in &flags.suites {
        let problems = problems_of(path, archs);
        for problem in &problems {
            diagnostic(problem).print(Stream::Stdout)?;
        }
        let count =
            |severity| problems.iter().filter(|problem| problem.severity == severity).count();
        let verdict = match (count(Severity::Error), count(Severity::Warning)) {
            (0, 0) => "ok".to_owned(),
            (0, warnings) => counted(warnings, "warning"),
            (errors, warnings) => {
                format!("{}, {}", counted(errors, "error"), counted(warnings, "warning"))
            }
        };
        print(&format!("{}: {verdict}\n", printable(&path.to_string_lossy())))?;
        if problems.iter().any(|problem| problem.severity >= failing) {
            exit = Exit::CouldNotRun;
        }
    }
    Ok(exit)
}

fn problems_of(path: &Path, archs: &[Arch]) -> Vec<Problem> {
    let mut problems = Vec::new();
    for loaded in Plan::load_each(path, archs) {
        let (found, runnables) = match &loaded {
            Ok(plan) => (plan.problems(), plan.runnables()),
            Err(error) => (error.problems(), error.partial_runnables()),
        };
        problems.extend_from_slice(found);
        // Only a warning: benchmarks are often fetched apart from their suite, or filtered out.
        for missing in suite_runner::missing_files(runnables) {
            let message = missing.message + ", so a run that needs it is refused";
            problems.push(Problem::new(Severity::Warning, message, missing.location));
        }
    }
    let mut seen = HashSet::new();
    problems.retain(|problem| seen.insert(problem.to_string()));
    problems.sort_by_cached_key(|problem| {
        problem.location.as_ref().map_or((usize::MAX, 0), |at| (at.line(), at.column()))
    });
    problems
}

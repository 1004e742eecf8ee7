use std::fmt;
use std::io::ErrorKind;
use std::path::Path;

use harness_output::Format;
use text_file::ReadError;

use crate::location::Source;
use crate::problem::Problems;
use crate::syntax::{self, Value};
use crate::{Arch, Plan, Problem, Runnable, Severity, expand, limits, node};

/// Why a suite has no plan.
#[derive(Clone, thiserror::Error)]
#[error("{}", error_lines(.problems))]
pub struct LoadError {
    problems: Vec<Problem>,
    runnables: Vec<Runnable>,
    is_missing: bool,
}

impl LoadError {
    /// All that was found, in the order of the file. At least one is an error.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The runnables that could be made out, to look for more problems in. They are not fit to run.
    pub fn partial_runnables(&self) -> &[Runnable] {
        &self.runnables
    }

    /// Whether the file does not exist.
    pub fn is_missing(&self) -> bool {
        self.is_missing
    }

    fn of(problems: Problems) -> Self {
        Self { problems: problems.finish(), runnables: Vec::new(), is_missing: false }
    }

    fn unreadable(error: &ReadError) -> Self {
        let is_missing = matches!(error, ReadError::Io { cause, .. }
            if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory));
        Self {
            problems: vec![Problem::new(Severity::Error, error.to_string(), None)],
            runnables: Vec::new(),
            is_missing,
        }
    }
}

/// `main` prints an error this way, and the runnables would bury the problems.
impl fmt::Debug for LoadError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("LoadError")
            .field("problems", &self.problems)
            .finish_non_exhaustive()
    }
}

fn error_lines(problems: &[Problem]) -> String {
    let errors = problems.iter().filter(|problem| problem.severity == Severity::Error);
    errors.map(Problem::to_string).collect::<Vec<_>>().join("\n")
}

impl Plan {
    /// Reads the suite at `path`: JSON5 if its name ends in `.json5`, and Hjson otherwise.
    pub fn load(path: &Path, arch: Arch) -> Result<Self, LoadError> {
        Self::load_reading(path, arch, None)
    }

    /// Like [`load`](Self::load), with `format` in place of every runnable's `read`.
    pub fn load_reading(
        path: &Path,
        arch: Arch,
        format: Option<Format>,
    ) -> Result<Self, LoadError> {
        build(read(path)?, arch, format)
    }

    /// Like [`load`](Self::load) for each of `archs`. The file is read once, so it may be a pipe.
    pub fn load_each(path: &Path, archs: &[Arch]) -> impl Iterator<Item = Result<Self, LoadError>> {
        let source = read(path).map(|problems| problems.source);
        archs.iter().map(move |&arch| build(Problems::new(source.clone()?), arch, None))
    }

    /// Reads a suite as if `text` were the file at `path`, which need not exist.
    pub fn from_text(text: &str, path: &Path, arch: Arch) -> Result<Self, LoadError> {
        let mut problems =
            Problems::new(Source::new(path, text_file::decode(text.as_bytes()).into_owned()));
        if text.len() as u64 > limits::FILE_BYTES {
            let limit = limits::FILE_BYTES;
            problems.error(0, format_args!("the suite is larger than the limit of {limit} bytes"));
            return Err(LoadError::of(problems));
        }
        build(problems, arch, None)
    }
}

/// Reads any other file that holds an Hjson object, such as V8's `v8_build_config.json`.
pub fn read_hjson_object(
    path: &Path,
) -> Result<serde_json::Map<String, serde_json::Value>, LoadError> {
    let mut problems = read(path)?;
    match syntax::parse(&mut problems).map(Value::into_json) {
        Some(serde_json::Value::Object(object)) => Ok(object),
        _ => Err(LoadError::of(problems)),
    }
}

fn read(path: &Path) -> Result<Problems, LoadError> {
    let text =
        text_file::read(path, limits::FILE_BYTES).map_err(|error| LoadError::unreadable(&error))?;
    Ok(Problems::new(Source::new(path, text)))
}

fn build(mut problems: Problems, arch: Arch, format: Option<Format>) -> Result<Plan, LoadError> {
    let path = problems.source.path.clone();
    let default_name = path.file_stem().unwrap_or_default().to_string_lossy();
    let runnables = syntax::parse(&mut problems)
        .and_then(|value| node::read_root(value, &default_name, arch, &mut problems))
        .map(|root| expand::runnables(&root, format, &mut problems))
        .unwrap_or_default();
    if problems.has_errors() {
        return Err(LoadError { runnables, ..LoadError::of(problems) });
    }
    Ok(Plan { runnables, problems: problems.finish() })
}

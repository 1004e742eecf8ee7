use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use pgo::TrainOptions;
use supervise::{CancelToken, Ending, Invocation};

use crate::Error;

/// A change to a command's environment.
pub(crate) type Variable = (OsString, Option<OsString>);

pub(crate) fn variable(name: impl Into<OsString>, value: impl Into<OsString>) -> Variable {
    (name.into(), Some(value.into()))
}

/// What a cycle takes from its surroundings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How to train. With leniency, damaged profiles are left out too.
    pub training: TrainOptions,
    /// Whether to build with link-time optimisation too, and deliver the best build.
    pub tries_lto: bool,
    /// Whether to measure the gain. It is, unless changed.
    pub measures: bool,
    /// The share of a saved profile's counts that may no longer fit the code: a half, unless changed.
    pub most_stale: f64,
    pub(crate) variables: BTreeMap<OsString, OsString>,
}

impl Options {
    /// `variables` are those that commands will inherit. They say where programs are, and which
    /// flags to add to.
    pub fn new(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        // Windows spells it `Path`.
        let named = |name: OsString| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        let variables = variables.into_iter().map(|(name, value)| (named(name), value)).collect();
        Self {
            training: TrainOptions::default(),
            tries_lto: false,
            measures: true,
            most_stale: 0.5,
            variables,
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<OsString> {
        let name = if cfg!(windows) { name.to_ascii_uppercase() } else { name.to_owned() };
        self.variables.get(&OsString::from(name)).cloned()
    }

    /// The variable with `addition` before its present value, for a list of folders.
    pub(crate) fn with_folders(&self, name: &str, addition: &[PathBuf]) -> Variable {
        let present = self.variable(name).filter(|value| !value.is_empty());
        let all = addition.iter().cloned().chain(present.iter().flat_map(std::env::split_paths));
        (name.into(), std::env::join_paths(all).ok().or(present))
    }

    /// What a short command prints, if it succeeds.
    pub(crate) fn ask(
        &self,
        words: &[&str],
        folder: &Path,
        cancel: &CancelToken,
    ) -> Option<String> {
        let words = Vec::from_iter(words.iter().map(|word| word.to_string()));
        let output = supervise::run(&self.invocation(&words, folder).ok()?, cancel).ok()?;
        (output.ending == Ending::Exited(0)).then(|| String::from_utf8_lossy(&output.stdout).into())
    }

    /// `words` are a program and its arguments. A path among them goes by `folder`.
    pub(crate) fn invocation(&self, words: &[String], folder: &Path) -> Result<Invocation, Error> {
        let named = words.first().map(PathBuf::from).unwrap_or_default();
        let path = if named.components().count() > 1 { folder.join(&named) } else { named.clone() };
        let program = supervise::find_tool(&path, &self.variable("PATH").unwrap_or_default());
        let mut invocation =
            Invocation::new(program.ok_or(Error::NoProgram { named })?, words.iter().skip(1));
        invocation.folder = Some(folder.to_owned());
        Ok(invocation)
    }
}

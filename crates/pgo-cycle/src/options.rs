use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use pgo::TrainOptions;
use supervise::Invocation;

use crate::Error;

/// What a cycle takes from its surroundings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How to train. With leniency, damaged profiles are left out too.
    pub training: TrainOptions,
    variables: BTreeMap<OsString, OsString>,
}

impl Options {
    /// `variables` are those that commands will inherit. They say where programs are, and which
    /// flags to add to.
    pub fn new(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        // Windows spells it `Path`.
        let named = |name: OsString| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        let variables = variables.into_iter().map(|(name, value)| (named(name), value)).collect();
        Self { training: TrainOptions::default(), variables }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<OsString> {
        let name = if cfg!(windows) { name.to_ascii_uppercase() } else { name.to_owned() };
        self.variables.get(&OsString::from(name)).cloned()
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

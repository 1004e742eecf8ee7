use std::path::PathBuf;

use crate::{CancelToken, Error, Invocation, Output};

/// A place where programs run. Paths are always this machine's; a remote platform maps them.
pub trait Platform {
    /// Gets ready for everything that will run. It is called once, before the first run.
    fn stage(&mut self, _needs: &[Staging], _cancel: &CancelToken) -> Result<(), Error> {
        Ok(())
    }

    /// Runs a program to its end. An error means that no further run is possible.
    fn run(&mut self, invocation: &Invocation, cancel: &CancelToken) -> Result<Output, Error>;

    /// Undoes what [`stage`](Self::stage) did. It is called however that and the runs went.
    fn restore(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

/// What one invocation needs to find when it runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Staging {
    /// The program.
    pub program: PathBuf,
    /// Its working folder.
    pub folder: PathBuf,
    /// Files that it reads. A path that ends in `*` is a whole folder.
    pub files: Vec<PathBuf>,
}

impl Staging {
    /// Describes what an invocation needs.
    pub fn new(program: PathBuf, folder: PathBuf, files: Vec<PathBuf>) -> Self {
        Self { program, folder, files }
    }
}

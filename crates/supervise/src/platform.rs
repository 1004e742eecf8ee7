use std::path::PathBuf;

use crate::{CancelToken, Error, Invocation, Output};

/// A place where programs run. Paths are always this machine's; a remote platform maps them.
pub trait Platform {
    /// Gets ready for everything that will run. It is called once, before the first run.
    fn stage(&mut self, _needs: &[Staging], _cancel: &CancelToken) -> Result<(), Error> {
        Ok(())
    }

    /// Says what the next [`run`](Self::run) is, for a platform that keeps files of each.
    fn announce(&mut self, _run: &RunName) {}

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
    /// The folder that the others are named from: the working folder, unless changed.
    pub suite_folder: PathBuf,
    /// Whether the program is the baseline's.
    pub is_secondary: bool,
}

impl Staging {
    /// Describes what an invocation needs.
    pub fn new(program: PathBuf, folder: PathBuf, files: Vec<PathBuf>) -> Self {
        Self { program, suite_folder: folder.clone(), folder, files, is_secondary: false }
    }
}

/// Which run of what an invocation is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunName<'a> {
    /// The names from the suite's root down to what runs.
    pub graphs: &'a [String],
    /// The run's number, from 0. A warm-up has none.
    pub number: Option<u64>,
    /// Whether it is the baseline's.
    pub is_secondary: bool,
}

impl<'a> RunName<'a> {
    /// Names a run.
    pub fn new(graphs: &'a [String], number: Option<u64>, is_secondary: bool) -> Self {
        Self { graphs, number, is_secondary }
    }
}

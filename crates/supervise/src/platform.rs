use std::path::PathBuf;

use crate::{CancelToken, Error, Invocation, Output};

/// A place where programs run. Paths are always this machine's; a remote platform maps them.
pub trait Platform {
    /// Gets ready for everything that will run. It is called once, before the first run.
    fn stage(&mut self, _needs: &[Staging], _cancel: &CancelToken) -> Result<(), Error> {
        Ok(())
    }

    /// Names the next [`run`](Self::run), for a platform that keeps files of each that has a name.
    fn announce(&mut self, _run: &RunName) {}

    /// Runs a program to its end. An error means that no further run is possible.
    fn run(&mut self, invocation: &Invocation, cancel: &CancelToken) -> Result<Output, Error>;

    /// Brings files into memory afresh, all in the same way. How a program's file came to be there
    /// changes its speed, so this comes between the runs of programs that are compared.
    fn reload(&mut self, _files: &[PathBuf]) {}

    /// A way to run programs at the same time on one core, if this platform has one.
    fn shared_core(&mut self) -> Option<&mut dyn SharedCore> {
        None
    }

    /// Undoes what [`stage`](Self::stage) did. It is called however that and the runs went.
    fn restore(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

/// Runs programs so that they take turns on one core, and so meet the same noise.
pub trait SharedCore {
    /// Runs a program alone, as [`Platform::run`] does, and watches how it uses the cores.
    fn run_observed(
        &mut self,
        invocation: &Invocation,
        cancel: &CancelToken,
    ) -> Result<(Output, CoreUse), Error>;

    /// Starts all at once, and keeps the core as busy until the last has ended. For that, one
    /// that ends early may be run again. Returns the output of each one's first run.
    fn run_together(
        &mut self,
        invocations: &[&Invocation],
        cancel: &CancelToken,
    ) -> Result<Vec<Output>, Error>;
}

/// How a program and its descendants used the cores. A thread that queues for one counts as using it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CoreUse {
    /// The share of the time in which it used none.
    pub waiting: f64,
    /// How many it used beyond one, on average.
    pub extra_cores: f64,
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
    pub root: PathBuf,
    /// The name of the folder that a copy of the program goes into: `bin`, unless changed.
    pub program_folder: String,
}

impl Staging {
    /// Describes what an invocation needs.
    pub fn new(program: PathBuf, folder: PathBuf, files: Vec<PathBuf>) -> Self {
        Self { program, root: folder.clone(), folder, files, program_folder: "bin".to_owned() }
    }
}

/// What to call the files that are kept of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunName {
    /// What runs. It may be cut to fit a file name.
    pub subject: String,
    /// What tells this run from the subject's others.
    pub tag: String,
}

impl RunName {
    /// Names a run.
    pub fn new(subject: String, tag: String) -> Self {
        Self { subject, tag }
    }
}

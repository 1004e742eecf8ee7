use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::{fmt, io};

use supervise::{Invocation, Output, find_tool};

use crate::cachegrind;

/// A way to count. It displays as a phrase that follows "counted by".
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Counter {
    /// The processor's own.
    #[cfg(target_os = "linux")]
    Hardware,
    /// cachegrind, with the path of valgrind.
    Cachegrind(PathBuf),
}

/// One run, and its instructions.
#[derive(Debug)]
#[non_exhaustive]
pub struct Counted {
    /// What came of the run. Unless it exited by itself, the counts mean nothing.
    pub output: Output,
    /// All its instructions.
    pub total: u64,
    /// Each function's own, by its demangled name. Only cachegrind gives these.
    pub functions: BTreeMap<String, u64>,
}

/// Why there is no count.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// valgrind is needed, and was not found.
    #[error("valgrind is not on PATH; install it")]
    NoValgrind,
    /// Neither way is to be had.
    #[error("this machine has no counter of instructions to use, and valgrind is not on PATH")]
    NoCounter,
    /// The program could not be run.
    #[error(transparent)]
    Run(#[from] supervise::Error),
    /// valgrind gave up, with this last line.
    #[error("valgrind gave no counts: {0}")]
    Valgrind(String),
    /// A counter or a file of counts could not be used.
    #[error("cannot count instructions: {0}")]
    Io(#[from] io::Error),
}

impl Counter {
    /// The hardware's if it works here, and else cachegrind. `search_path` has the form of PATH.
    pub fn best(search_path: &OsStr) -> Result<Self, Error> {
        #[cfg(target_os = "linux")]
        if crate::hardware::is_usable() {
            return Ok(Self::Hardware);
        }
        Self::of_functions(search_path).map_err(|_| Error::NoCounter)
    }

    /// One that tells each function's share.
    pub fn of_functions(search_path: &OsStr) -> Result<Self, Error> {
        find_tool("valgrind".as_ref(), search_path).map(Self::Cachegrind).ok_or(Error::NoValgrind)
    }

    /// Counts one run of `program`. `run` must start what it is given from this thread, or from
    /// a new one, and wait for it.
    pub fn count(
        &self,
        program: &Invocation,
        run: impl FnOnce(&Invocation) -> Result<Output, supervise::Error>,
    ) -> Result<Counted, Error> {
        let mut program = program.clone();
        // That would start a shell first, which would be counted too.
        program.measure_memory = false;
        match self {
            #[cfg(target_os = "linux")]
            Self::Hardware => crate::hardware::count(|| run(&program)),
            Self::Cachegrind(valgrind) => cachegrind::count(valgrind, program, run),
        }
    }
}

impl fmt::Display for Counter {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            #[cfg(target_os = "linux")]
            Self::Hardware => "the hardware's counters",
            Self::Cachegrind(_) => "cachegrind",
        })
    }
}

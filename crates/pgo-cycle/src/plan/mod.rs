//! What to build, and what to run on it.

mod command;
mod file;

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

pub use self::command::Command;
pub use self::file::PlanError;

/// A whole cycle. Its paths are absolute.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(
    with = "file::File",
    description = "A plan for `pgo-train cycle`. Paths go by its folder."
)]
#[non_exhaustive]
pub struct Plan {
    /// Where commands run.
    pub folder: PathBuf,
    /// Where the profile, the logs and copies of the binaries go.
    pub work_folder: PathBuf,
    /// Which flags the build gets, and how.
    pub compiler: Compiler,
    /// It runs three times, and must compile again whenever the flags have changed.
    pub build: Command,
    /// What it makes.
    pub binary: PathBuf,
    /// What to train on. There is at least one.
    pub workloads: Vec<Workload>,
    /// What to measure the gain on.
    pub verify: Verify,
    /// Whether the workloads' shares follow their weights alone, however long each runs.
    pub balance: bool,
}

/// What takes the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Compiler {
    /// clang, under any build system.
    Clang,
    /// rustc, under Cargo.
    Cargo,
    /// rustc, called by the build command itself.
    Rustc,
}

/// Something to train on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Workload {
    /// What to call it.
    pub name: String,
    /// What it runs.
    pub work: Work,
    /// What its counts are multiplied by, or with balance its share.
    pub weight: NonZeroU64,
    /// How long each of its commands may take: an hour, unless changed.
    pub timeout: Duration,
    /// Whether its processes add to one file as they exit, and do not each leave their own.
    pub shared_file: bool,
}

/// How the gain is measured.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verify {
    /// What runs on both builds.
    pub work: Work,
    /// How many pairs: 20 for a command, and for a suite its own counts, unless set.
    pub runs: Option<NonZeroU32>,
    /// Goes on until the intervals are within this fraction.
    pub precision: Option<f64>,
    /// How long a command may take: an hour, unless changed. A suite has its own limits.
    pub timeout: Duration,
}

/// Something that runs the binary.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Work {
    /// A command, in which `{binary}` stands for it.
    Command(Command),
    /// A run-perf suite, whose engine it is.
    Suite {
        /// The suite's file.
        path: PathBuf,
        /// Picks runnables, as run-perf's `--filter` does.
        filter: Option<String>,
    },
}

const TIMEOUT: Duration = Duration::from_secs(60 * 60);

impl Workload {
    /// A workload with a weight of 1.
    pub fn new(name: impl Into<String>, work: Work) -> Self {
        Self {
            name: name.into(),
            work,
            weight: NonZeroU64::MIN,
            timeout: TIMEOUT,
            shared_file: false,
        }
    }
}

impl Verify {
    /// The usual number of pairs of `work`.
    pub fn new(work: Work) -> Self {
        Self { work, runs: None, precision: None, timeout: TIMEOUT }
    }
}

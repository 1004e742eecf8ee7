//! What to build, and what to run on it.

mod command;
mod entries;
mod file;
mod server;

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use result_compare::Direction;
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::command::Command;
pub use self::file::PlanError;
pub use self::server::{Ready, Server, Stop};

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
    /// The project's top folder. Compiled files below it are taken to be the build's.
    pub root: PathBuf,
    /// Further folders that the build writes programs or libraries to.
    pub outputs: Vec<PathBuf>,
    /// Where the profile, the logs and copies of the binaries go.
    pub work_folder: PathBuf,
    /// Which flags the build gets, and how.
    pub compiler: Compiler,
    /// It runs once for each [`Build`](crate::Build).
    pub build: Command,
    /// What it makes.
    pub binary: Product,
    /// What to train on. There is at least one.
    pub workloads: Vec<Workload>,
    /// What to measure the gain on, if anything.
    pub verify: Option<Verify>,
    /// It must succeed with the optimised build, and print what it does with the baseline.
    pub check: Option<Command>,
    /// Whether the workloads and the verification must print the same with both builds.
    pub compares_output: bool,
    /// Whether the workloads' shares follow their weights alone, however long each runs.
    pub balance: bool,
}

/// The program or shared library that a build is for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Product {
    /// It is at this path. A script that starts the real program will do.
    File(PathBuf),
    /// Cargo's messages say where it is.
    Cargo(Artifact),
}

/// A target of a Cargo package.
#[derive(Clone, Debug, PartialEq)]
pub struct Artifact {
    pub(crate) package: cargo_metadata::PackageId,
    pub(crate) name: String,
    pub(crate) kind: cargo_metadata::TargetKind,
    /// Cargo's options that bear on which flags it uses.
    pub(crate) settings: Vec<String>,
}

/// What takes the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Compiler {
    /// clang, under any build system.
    Clang,
    /// GCC, under any build system.
    Gcc,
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
    /// What to read from a command's output, in place of its time. A server needs one.
    pub figure: Option<Figure>,
    /// Whether to run the builds at the same time on one core, where that hides nothing.
    pub together: bool,
    /// How many pairs, unless set: 20 for a time, 10 for a figure, and for a suite its own counts.
    pub runs: Option<NonZeroU32>,
    /// Goes on until the intervals are within this fraction.
    pub precision: Option<f64>,
    /// How long a command may take: an hour, unless changed. A suite has its own limits.
    pub timeout: Duration,
}

/// A number that a command prints.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Figure {
    /// Its first group is the number, as in a suite's `results_regexp`.
    pub pattern: String,
    /// Which way is better.
    pub direction: Direction,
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
    /// A server, and the command that puts a load on it.
    Served {
        /// It is started before each run of the load, and stopped after it.
        server: Server,
        /// The load.
        load: Command,
    },
    /// The words of a `cargo bench` or `cargo test`, which is only for training.
    Cargo(Vec<String>),
}

impl Work {
    /// Whether it is sure to run the binary.
    pub(crate) fn names_binary(&self) -> bool {
        match self {
            Self::Command(command) => command.names_binary(),
            Self::Served { server, .. } => server.command.names_binary(),
            Self::Suite { .. } => true,
            Self::Cargo(_) => false,
        }
    }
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
        Self { work, figure: None, together: false, runs: None, precision: None, timeout: TIMEOUT }
    }
}

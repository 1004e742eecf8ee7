//! Running workloads, and making sure that each left all its counts.

mod accounting;
mod fault;
mod recording;
mod running;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use supervise::{Activity, CancelToken, Invocation, Server};

pub use self::fault::{Fault, TrainError};
pub use self::recording::Recording;
use self::running::Training;
use crate::Format;

/// Work for an instrumented binary.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Workload {
    /// What to call it in messages.
    pub name: String,
    /// They run in turn, each with its own time-out.
    pub commands: Vec<Invocation>,
    /// What runs meanwhile. With one, only its counts are kept.
    pub server: Option<Server>,
    /// Where its raw profiles go. It is made if need be, and must have no `%` in its path.
    pub folder: PathBuf,
    /// How they are written: by process, unless changed.
    pub recording: Recording,
}

impl Workload {
    /// A workload that leaves a file for each process.
    pub fn new(name: impl Into<String>, commands: Vec<Invocation>, folder: PathBuf) -> Self {
        Self { name: name.into(), commands, server: None, folder, recording: Recording::ByProcess }
    }
}

/// How to train.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrainOptions {
    /// How long to wait for children that outlive a command: 10 s, unless changed.
    pub patience: Duration,
    /// Whether to go on after a [`Fault`].
    pub lenient: bool,
}

impl Default for TrainOptions {
    fn default() -> Self {
        Self { patience: Duration::from_secs(10), lenient: false }
    }
}

/// Something that happened in training.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum TrainEvent<'a> {
    /// Its command has done this.
    Running(Activity<'a>),
    /// The profile may be poor, or leniency let a fault pass. It is a sentence without its full stop.
    Warning(&'a str),
}

/// What a workload left.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// How many files are sound, as far as their first bytes show. With GCC, how many processes wrote.
    pub files: usize,
    /// Their formats.
    pub formats: Vec<Format>,
    /// The counts for each second of CPU time in instrumented processes, where that is known.
    pub rate: Option<f64>,
    /// How many faults leniency let pass.
    pub tolerated: usize,
}

/// Makes a new folder for raw profiles in `parent`, which stays until it is removed. If the runtime
/// would take a `%` in that path for a pattern, it goes among the system's temporary files instead.
pub fn raw_folder(parent: &Path, prefix: &str) -> Result<PathBuf, TrainError> {
    let failed = |cause| TrainError::Folder { folder: parent.to_owned(), cause };
    let parent = std::path::absolute(parent).map_err(failed)?;
    let mut builder = tempfile::Builder::new();
    let builder = builder.prefix(prefix).rand_bytes(8);
    let made = if has_percent(&parent) { builder.tempdir() } else { builder.tempdir_in(&parent) };
    Ok(made.map_err(failed)?.keep())
}

/// Runs one workload. A signal or a time-out sends TERM to its processes, and KILL two seconds later.
pub fn train(
    workload: &Workload,
    options: &TrainOptions,
    cancel: &CancelToken,
    mut on_event: impl FnMut(TrainEvent),
) -> Result<Trained, TrainError> {
    let unusable = |cause| TrainError::Folder { folder: workload.folder.clone(), cause };
    // A relative pattern would follow the workload from folder to folder.
    let folder = std::path::absolute(&workload.folder).map_err(unusable)?;
    if has_percent(&folder) {
        let cause = "the compiler's runtime would take the % in its path for a pattern";
        return Err(unusable(io::Error::other(cause)));
    }
    fs::create_dir_all(&folder).map_err(unusable)?;
    Training::new(workload, options, cancel, &mut on_event).carry_out(&folder)
}

fn has_percent(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().contains(&b'%')
}

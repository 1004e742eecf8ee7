//! Running workloads, and making sure that each left all its counts.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use memchr::memmem;
use supervise::{Activity, CancelToken, Ending, Invocation, run_by_lines};

use crate::merge::survey;
use crate::{Damaged, Format, Input, MergeError};

const VARIABLE: &str = "LLVM_PROFILE_FILE";

/// Work for an instrumented binary.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Workload {
    /// What to call it in messages.
    pub name: String,
    /// They run in turn, each with its own time-out.
    pub commands: Vec<Invocation>,
    /// Where its raw profiles go. It is made if need be, and must have no `%` in its path.
    pub folder: PathBuf,
    /// Their path in it, in which the runtime replaces `%p` and `%m`: `%p/%m.profraw`, unless changed.
    ///
    /// `%m` makes processes add to a file under a lock, so forks and reused ids lose nothing. The
    /// folder `%p` is made at the start, so one that stays empty shows a process that was killed.
    pub pattern: String,
}

impl Workload {
    /// A workload that leaves a file for each process.
    pub fn new(name: impl Into<String>, commands: Vec<Invocation>, folder: PathBuf) -> Self {
        Self { name: name.into(), commands, folder, pattern: "%p/%m.profraw".to_owned() }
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
    /// Leniency let this pass.
    Tolerated(&'a Fault),
}

/// What a workload left.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// How many files are sound, as far as their first bytes show.
    pub files: usize,
    /// Their formats.
    pub formats: Vec<Format>,
    /// How many faults leniency let pass.
    pub tolerated: usize,
}

/// A way in which a workload has lost counts. It displays as what follows the workload's name.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum Fault {
    /// A command did not succeed. `last_words` is the last line of its stderr, if any.
    #[error("{ending}{}{last_words}", if last_words.is_empty() { "" } else { ": " })]
    Failed { ending: Ending, last_words: String },
    /// The runtime could not write a profile, which leaves the exit code as it is.
    #[error("could not write a profile: {0}")]
    Runtime(String),
    /// Children were killed, and a killed process writes nothing.
    #[error("left children that were still running {}s later, so their counts are lost", .0.as_secs_f64())]
    Outlived(Duration),
    /// This many instrumented processes started, and wrote nothing.
    #[error("lost the counts of processes that ended by a signal, abort, _exit or exec: {0}")]
    Unwritten(usize),
    /// Nothing that it ran was instrumented, or ended normally.
    #[error("left no profile: it ran no instrumented program, or none that ended by `exit`")]
    NoProfile,
    /// Some files are no profiles. Other damage shows when they are merged.
    #[error("left a damaged profile: {}", crate::merge::list(.0))]
    Damaged(Vec<Damaged>),
}

/// Why training stopped. The raw profiles stay where they are.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum TrainError {
    /// A workload lost counts.
    #[error("{workload} {fault}")]
    Fault { workload: String, fault: Fault },
    /// The folder for the profiles cannot be used.
    #[error("cannot put profiles in {}: {cause}", folder.display())]
    Folder { folder: PathBuf, cause: io::Error },
    /// A command would not start.
    #[error(transparent)]
    Start(#[from] supervise::Error),
    /// The profiles could not be looked at.
    #[error(transparent)]
    Read(#[from] MergeError),
    /// The token was cancelled.
    #[error("interrupted")]
    Interrupted,
}

/// Makes a new folder for raw profiles in `parent`, which stays until it is removed. If the runtime
/// would take a `%` in that path for a pattern, it goes among the system's temporary files instead.
pub fn raw_folder(parent: &Path, prefix: &str) -> Result<PathBuf, TrainError> {
    let failed = |cause| TrainError::Folder { folder: parent.to_owned(), cause };
    let parent = std::path::absolute(parent).map_err(failed)?;
    let mut builder = tempfile::Builder::new();
    let builder = builder.prefix(prefix).rand_bytes(8);
    Ok(if has_percent(&parent) { builder.tempdir() } else { builder.tempdir_in(&parent) }
        .map_err(failed)?
        .keep())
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
        return Err(unusable(io::Error::other(
            "LLVM's runtime would take the % in its path for a pattern",
        )));
    }
    fs::create_dir_all(&folder).map_err(unusable)?;

    let mut tolerated = 0;
    let mut judge = |faults: Vec<Fault>, on_event: &mut dyn FnMut(TrainEvent)| {
        for fault in faults {
            if !options.lenient {
                return Err(TrainError::Fault { workload: workload.name.clone(), fault });
            }
            tolerated += 1;
            on_event(TrainEvent::Tolerated(&fault));
        }
        Ok(())
    };
    for command in &workload.commands {
        let faults =
            run(command, &folder.join(&workload.pattern), options.patience, cancel, &mut on_event)?;
        judge(faults, &mut on_event)?;
    }
    let is_empty_folder = |entry: &fs::DirEntry| {
        entry.path().read_dir().is_ok_and(|mut inside| inside.next().is_none())
    };
    let unwritten = folder.read_dir().map_err(unusable)?.flatten().filter(is_empty_folder).count();
    let left = survey(&[Input::new(folder)])?;
    let files = left.files - left.damaged.len();
    let faults = [
        (unwritten > 0).then_some(Fault::Unwritten(unwritten)),
        (left.files == 0).then_some(Fault::NoProfile),
        (!left.damaged.is_empty()).then_some(Fault::Damaged(left.damaged)),
    ];
    judge(faults.into_iter().flatten().collect(), &mut on_event)?;
    Ok(Trained { files, formats: left.formats.into_keys().collect(), tolerated })
}

fn run(
    command: &Invocation,
    pattern: &Path,
    patience: Duration,
    cancel: &CancelToken,
    on_event: &mut dyn FnMut(TrainEvent),
) -> Result<Vec<Fault>, TrainError> {
    let mut command = command.clone();
    command.env.push((VARIABLE.into(), Some(pattern.into())));
    (command.keep_only_tail, command.measure_memory) = (true, false);
    (command.patience, command.family_variable) = (Some(patience), Some(VARIABLE.into()));

    let mut complaint = None;
    let output = run_by_lines(&command, cancel, |line| {
        // A workload may have sent its stderr to its stdout.
        if let (Activity::Stdout(text) | Activity::Stderr(text), None) = (line, &complaint) {
            complaint = runtime_error(text);
        }
        on_event(TrainEvent::Running(line));
    })?;
    if cancel.is_cancelled() {
        return Err(TrainError::Interrupted);
    }
    let last_words = display_text::printable(
        String::from_utf8_lossy(&output.stderr).trim_end().lines().next_back().unwrap_or_default(),
    )
    .into_owned();
    let failure = (output.ending != Ending::Exited(0))
        .then_some(Fault::Failed { ending: output.ending, last_words });
    Ok([
        failure,
        complaint.map(Fault::Runtime),
        output.was_outlived.then_some(Fault::Outlived(patience)),
    ]
    .into_iter()
    .flatten()
    .collect())
}

/// Of its warnings, just the one about a file that it cannot merge into means that counts are lost.
fn runtime_error(line: &[u8]) -> Option<String> {
    let signs: [&[u8]; 2] = [b"LLVM Profile Error:", b"LLVM Profile Warning: Unable to merge"];
    let start = signs.iter().find_map(|sign| memmem::find(line, sign))?;
    Some(String::from_utf8_lossy(&line[start..]).trim_end().to_owned())
}

fn has_percent(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().contains(&b'%')
}

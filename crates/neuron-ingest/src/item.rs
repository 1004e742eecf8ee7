use std::ffi::OsString;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::explorer::{capture_args, folder_args, pair_args, view_args};
use crate::file::{key_of, stamp, stem_of};
use crate::state::Entry;
use crate::trace_name::TraceName;
use crate::{PlanOptions, ProfileFile, Trace};

/// One profile to be, in a [`Plan`](crate::Plan).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Item {
    /// Its name in the viewer.
    pub name: String,
    /// The name of its run.
    pub run: String,
    /// What it shows.
    pub kind: Kind,
    /// Its program, if it is a device profile.
    pub program: Option<String>,
    /// The rank or core in its trace's name.
    pub rank: Option<u32>,
    /// Whether its trace is, or will be, from a capture and not from the job itself.
    pub is_replay: bool,
    /// Why it is to be ingested, or that it is not.
    pub need: Need,
    pub(crate) source: Source,
    /// What was added to its name to tell it from others.
    pub(crate) qualifier: String,
    /// The source that the state has it under, if it has moved.
    pub(crate) moved_from: Option<String>,
}

/// What a profile shows.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// The host and the runtime.
    System,
    /// One NEFF on one core.
    Device,
    /// A whole folder, with its system and device profiles linked.
    Session,
}

/// Why a profile is to be ingested, or that it is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Need {
    /// It is in, and nothing has changed.
    UpToDate,
    /// It has not been ingested.
    New,
    /// Its NEFF has no trace, and is replayed first.
    Capture,
    /// The last try did not finish, or could not be checked.
    Unfinished,
    /// A file's size or time is not what it was.
    InputsChanged,
    /// Another version of the explorer made it, or the same with other arguments.
    ExplorerChanged,
    /// Its table has gone from the data path.
    OutputMissing,
    /// It is in, and is to be done again all the same.
    Forced,
}

#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// The explorer gets a folder: that of the files, or a new one with only them.
    Folder {
        path: PathBuf,
        real: PathBuf,
        files: Vec<ProfileFile>,
        is_staged: bool,
    },
    Pair {
        neff: ProfileFile,
        trace: ProfileFile,
    },
    /// `target` is the trace that the capture is asked for, and `real` its path with no links.
    Capture {
        neff: ProfileFile,
        target: PathBuf,
        real: PathBuf,
    },
}

impl Item {
    pub(crate) fn new(run: &str, kind: Kind, source: Source) -> Self {
        let (name, qualifier, program, rank, moved_from) = Default::default();
        Self {
            name,
            run: run.to_owned(),
            kind,
            program,
            rank,
            is_replay: false,
            need: Need::New,
            source,
            qualifier,
            moved_from,
        }
    }

    pub(crate) fn of_trace(run: &str, neff: &ProfileFile, trace: &Trace) -> Self {
        let source = Source::Pair { neff: neff.clone(), trace: trace.file.clone() };
        Self {
            rank: trace.rank,
            is_replay: trace.is_replay,
            ..Self::new(run, Kind::Device, source)
        }
    }

    /// Its NEFF, if it is a device profile.
    pub fn neff(&self) -> Option<&Path> {
        match &self.source {
            Source::Folder { .. } => None,
            Source::Pair { neff, .. } | Source::Capture { neff, .. } => Some(&neff.path),
        }
    }

    /// Its trace or its folder. Before a capture, it is the trace that will be asked for.
    pub fn path(&self) -> &Path {
        match &self.source {
            Source::Folder { path, .. } | Source::Capture { target: path, .. } => path,
            Source::Pair { trace, .. } => &trace.path,
        }
    }

    /// Where `neuron-explorer view --data-path D --port 3001` serves it.
    pub fn url(&self) -> String {
        let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~:".contains(&byte) {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
        format!(
            "http://localhost:3001/profile/{}",
            self.name.bytes().map(escape).collect::<String>()
        )
    }

    /// The arguments of its first call. `staged` takes the place of its folder or its trace.
    pub(crate) fn args(
        &self,
        data_path: &Path,
        staged: Option<&Path>,
        options: &PlanOptions,
    ) -> Vec<OsString> {
        let source = match &self.source {
            Source::Folder { path, .. } => folder_args(staged.unwrap_or(path)),
            Source::Pair { neff, trace } => pair_args(&neff.path, staged.unwrap_or(&trace.path)),
            Source::Capture { neff, target, .. } => {
                return capture_args(&neff.path, target, &options.capture_args);
            }
        };
        [view_args(data_path, &self.name, source), options.view_args.clone()].concat()
    }

    /// Its name if nothing else has that.
    pub(crate) fn plain_name(&self) -> String {
        match self.kind {
            Kind::System => format!("{}:system", self.run),
            Kind::Session => format!("{}:session", self.run),
            Kind::Device => {
                let stem = stem_of(self.path());
                format!(
                    "{}:{}_{}",
                    self.run,
                    self.program.as_deref().unwrap_or_default(),
                    TraceName::of(&stem).core
                )
            }
        }
    }

    pub(crate) fn key(&self) -> (Kind, String) {
        let real = match &self.source {
            Source::Folder { real, .. } | Source::Capture { real, .. } => real,
            Source::Pair { trace, .. } => &trace.real,
        };
        (self.kind, key_of(real))
    }

    pub(crate) fn files(&self) -> Vec<&ProfileFile> {
        match &self.source {
            Source::Folder { files, .. } => files.iter().collect(),
            Source::Pair { neff, trace } => vec![neff, trace],
            Source::Capture { neff, .. } => vec![neff],
        }
    }

    pub(crate) fn entry(&self, is_in: bool, explorer: Option<&str>) -> Entry {
        let ((kind, source), Self { name, run, program, .. }) = (self.key(), self);
        let (inputs, explorer) = (is_in.then(|| stamp(self.files())), explorer.map(str::to_owned));
        Entry {
            kind,
            source,
            name: name.clone(),
            run: run.clone(),
            program: program.clone(),
            inputs,
            explorer,
        }
    }
}

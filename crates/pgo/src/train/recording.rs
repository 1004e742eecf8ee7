//! Where a compiler's runtime is told to write, and which process each file came from.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use supervise::{Invocation, Member};

use crate::format::raw;
use crate::gcc::GCC_FOLDER_DEPTH;
use crate::merge::{files, read, survey, unreadable};
use crate::{Damaged, Format, GccProfile, Input, MergeError};

/// LLVM ends a file's name with the writer's id modulo this. A name has room for three digits.
const POOL: i32 = 1000;

/// How a workload's processes leave their counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recording {
    /// LLVM's, with a folder for each program that starts, and in it a file for each fork.
    /// So every process that wrote nothing shows.
    ByProcess,
    /// LLVM's, in one file that all processes add to.
    SharedFile,
    /// LLVM's, under the names that Node's training script looks for.
    AsNode,
    /// GCC's, of a build with [`GCC_GENERATE`](crate::GCC_GENERATE). Workloads whose folders are
    /// side by side add to the files in [`gcc_folder`](Self::gcc_folder).
    Gcc,
}

/// What a workload's processes wrote.
#[derive(Default)]
pub(super) struct Written {
    /// How many files are sound, as far as their first bytes show.
    pub(super) files: usize,
    pub(super) formats: Vec<Format>,
    pub(super) damaged: Vec<Damaged>,
    /// How many processes are known to have started, and to have written nothing.
    pub(super) silent_processes: usize,
    /// The sum of the counts, unless a file is in a format that we do not read.
    pub(super) counts: Option<u128>,
    /// GCC does not tell each one's counts.
    pub(super) writers: HashMap<Writer, Option<u128>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Writer {
    Process(i32),
    /// By its id modulo [`POOL`].
    Fork(i32),
}

impl Recording {
    /// Where GCC's profile goes, for a workload's folder.
    pub fn gcc_folder(folder: &Path) -> PathBuf {
        folder.with_file_name("gcda")
    }

    /// Has `command` write its counts to `folder`.
    pub fn direct(self, command: &mut Invocation, folder: &Path) {
        let (name, pattern) = match self {
            Self::ByProcess => ("LLVM_PROFILE_FILE", format!("%p/%{POOL}m.profraw")),
            Self::SharedFile => ("LLVM_PROFILE_FILE", "%m.profraw".to_owned()),
            Self::AsNode => ("LLVM_PROFILE_FILE", "node-%m-%p.profraw".to_owned()),
            // The runtime makes each folder on the way, and so leaves a mark of every writer.
            Self::Gcc => ("GCOV_PREFIX", "%p/../../gcda".to_owned()),
        };
        if self == Self::Gcc {
            command.env.push(("GCOV_PREFIX_STRIP".into(), Some(GCC_FOLDER_DEPTH.into())));
        }
        command.env.push((name.into(), Some(folder.join(pattern).into())));
        command.family_variable = Some(OsString::from(name));
    }

    /// The counts that earlier workloads have left in the same files.
    pub(super) fn earlier_counts(self, folder: &Path) -> Result<u128, MergeError> {
        let shared = Self::gcc_folder(folder);
        if self == Self::Gcc && shared.exists() {
            Ok(GccProfile::read(&shared)?.total())
        } else {
            Ok(0)
        }
    }

    pub(super) fn written(self, folder: &Path, earlier: u128) -> Result<Written, MergeError> {
        let entries = folder.read_dir().map_err(|cause| unreadable(folder, cause))?.flatten();
        if self == Self::Gcc {
            let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
            let writers = HashMap::from_iter(ids.map(|id| (Writer::Process(id), None)));
            let counts = Some(self.earlier_counts(folder)?.saturating_sub(earlier));
            return Ok(Written { files: writers.len(), counts, writers, ..Written::default() });
        }
        let is_empty_folder = |entry: &fs::DirEntry| {
            entry.path().read_dir().is_ok_and(|mut inside| inside.next().is_none())
        };
        let inputs = [Input::new(folder)];
        let left = survey(&inputs)?;
        let mut written = Written {
            files: left.files - left.damaged.len(),
            formats: left.formats.into_keys().collect(),
            damaged: left.damaged,
            silent_processes: entries.filter(is_empty_folder).count(),
            counts: Some(0),
            writers: HashMap::new(),
        };
        let mut buffer = Vec::new();
        for (path, _) in files(&inputs, None).flatten() {
            let counts = counts_in(read(&path, &mut buffer).map_err(|it| unreadable(&path, it))?);
            written.counts = sum(written.counts, counts);
            if let Some(writer) = self.writer_of(&path) {
                let own = written.writers.entry(writer).or_insert(Some(0));
                *own = sum(*own, counts);
            }
        }
        Ok(written)
    }

    fn writer_of(self, file: &Path) -> Option<Writer> {
        let last_number = file.file_stem()?.to_str()?.rsplit(['-', '_']).next()?.parse().ok()?;
        match self {
            Self::ByProcess => {
                let id: i32 = file.parent()?.file_name()?.to_str()?.parse().ok()?;
                let is_own = id % POOL == last_number;
                Some(if is_own { Writer::Process(id) } else { Writer::Fork(last_number) })
            }
            Self::AsNode => Some(Writer::Process(last_number)),
            Self::SharedFile | Self::Gcc => None,
        }
    }

    /// What a process would be known by if it wrote, unless its counts mix with another's.
    pub(super) fn writer_for(self, process: &Member) -> Option<Writer> {
        match (self, process.is_fork) {
            (Self::SharedFile, _) | (Self::AsNode, true) => None,
            (Self::ByProcess, true) => Some(Writer::Fork(process.id % POOL)),
            _ => Some(Writer::Process(process.id)),
        }
    }
}

fn counts_in(bytes: &[u8]) -> Option<u128> {
    let profiles = raw::read_all(bytes).ok()?;
    Some(profiles.iter().flat_map(raw::Raw::counts).map(u128::from).sum())
}

fn sum(first: Option<u128>, second: Option<u128>) -> Option<u128> {
    Some(first? + second?)
}

//! What all stages share.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use pgo::{MergeOptions, Tools};
use side_files::Kept;
use supervise::CancelToken;
use text_file::LockFile;

use crate::toolchain::{Toolchain, check_paths};
use crate::{Build, Error, Event, Options, Plan};

pub(crate) struct Cycle<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) options: &'a Options,
    pub(crate) cancel: &'a CancelToken,
    pub(crate) on_event: &'a mut dyn FnMut(Event<'_>),
    pub(crate) toolchain: Toolchain,
    pub(crate) merging: MergeOptions,
    /// The real paths of the plan's root and work folder.
    pub(crate) root: PathBuf,
    pub(crate) work_folder: PathBuf,
    /// The files and folders in which the build's products are looked for.
    pub(crate) searched: Vec<PathBuf>,
    /// The products that were made with flags of ours.
    pub(crate) touched: BTreeSet<PathBuf>,
    /// What to put back after a failure.
    pub(crate) baseline: Option<Kept>,
    /// How many faults in training leniency let pass.
    pub(crate) tolerated: usize,
    _lock: LockFile,
}

impl<'a> Cycle<'a> {
    /// Refuses now what would otherwise fail after a build.
    pub(crate) fn begin(
        plan: &'a Plan,
        options: &'a Options,
        cancel: &'a CancelToken,
        on_event: &'a mut dyn FnMut(Event<'_>),
    ) -> Result<Self, Error> {
        check_paths(plan)?;
        let mut merging = MergeOptions::default();
        merging.tools = Tools::from_variables(|name| options.variable(name))?;
        merging.skip_damaged = options.training.lenient;
        let lock = claim(&plan.work_folder)?;
        let root = real_path(&plan.root);
        Ok(Self {
            plan,
            options,
            cancel,
            on_event,
            toolchain: Toolchain::of(plan)?,
            merging,
            searched: [root.clone()].into_iter().chain(plan.outputs.iter().cloned()).collect(),
            root,
            work_folder: real_path(&plan.work_folder),
            touched: BTreeSet::new(),
            baseline: None,
            tolerated: 0,
            _lock: lock,
        })
    }

    pub(crate) fn warn(&mut self, message: &str) {
        (self.on_event)(Event::Warning(message));
    }

    pub(crate) fn note(&mut self, message: &str) {
        (self.on_event)(Event::Note(message));
    }

    /// Holds each build's files while a cycle runs.
    pub(crate) fn sides_folder(&self) -> PathBuf {
        self.work_folder.join(".pgo-sides")
    }

    pub(crate) fn side_folder(&self, build: Build) -> PathBuf {
        self.sides_folder().join(build.side_name())
    }

    /// Holds the instrumented build between stages.
    pub(crate) fn instrumented_folder(&self) -> PathBuf {
        self.work_folder.join("instrumented")
    }
}

/// With no links in it, if it exists. Windows' real paths have a prefix that few programs take.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let real = if cfg!(windows) { std::path::absolute(path) } else { path.canonicalize() };
    real.unwrap_or_else(|_| path.to_owned())
}

/// Makes the folder, and keeps other cycles out of it while the file is open.
fn claim(folder: &Path) -> Result<LockFile, Error> {
    let path = folder.join("lock");
    let file = fs::create_dir_all(folder)
        .and_then(|()| File::create(&path))
        .map_err(Error::writing(&path))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::InUse { folder: folder.to_owned() }),
        _ => Ok(file.into()),
    }
}

//! One call of the explorer, with its log and any temporary folder.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use supervise::{Activity, CancelToken, Ending};
use tempfile::TempDir;

use crate::error::failed_to;
use crate::item::Source;
use crate::landing::Landing;
use crate::state::{log_file, staging_folder};
use crate::{Explorer, Item, Kind, Need, Outcome, PlanOptions, ProfileFile, Status, explorer};

pub(super) struct Caller<'a> {
    pub(super) explorer: &'a Explorer,
    pub(super) data_path: PathBuf,
    pub(super) planned: &'a PlanOptions,
    pub(super) timeout: Option<Duration>,
    pub(super) cancel: &'a CancelToken,
}

impl Caller<'_> {
    /// For a capture, `Ingested` means only that the explorer exited with 0.
    pub(super) fn call(&self, item: Item) -> Outcome {
        let extension = if item.need == Need::Capture { "capture.log" } else { "log" };
        let (log, start) = (log_file(&self.data_path, &item.name, extension), Instant::now());
        let status =
            self.try_call(&item, &log).unwrap_or_else(|error| Status::Failed(error.to_string()));
        Outcome { item, status, duration: start.elapsed(), log: Some(log) }
    }

    fn try_call(&self, item: &Item, log_path: &Path) -> Result<Status, crate::Error> {
        let mut log = File::create(log_path).map_err(failed_to("write", log_path))?;
        let staged = self.stage(item)?;
        let args =
            item.args(&self.data_path, staged.as_ref().map(|(_, path)| &**path), self.planned);
        let mut invocation = self.explorer.invocation(args, self.timeout);
        invocation.keep_only_tail = true;
        // A log that cannot be written is no reason to give up hours of work.
        let _ =
            log.write_all(format!("{:?} {:?}\n", invocation.program, invocation.args).as_bytes());
        let before = item.landing(&self.data_path);
        let output = supervise::run_watched(&invocation, self.cancel, |activity| {
            if let Activity::Stdout(bytes) | Activity::Stderr(bytes) = activity {
                let _ = log.write_all(bytes);
            }
        })?;
        Ok(match output.ending {
            Ending::Exited(0) if item.need == Need::Capture => Status::Ingested,
            Ending::Exited(0) => match item.landing(&self.data_path) {
                Landing::NoTable(table) => {
                    Status::Failed(format!("the explorer left {} empty", table.display()))
                }
                whole @ Landing::Whole(..) if whole != before => Status::Ingested,
                _ => Status::Unverified(item.output_folder(&self.data_path)),
            },
            Ending::Cancelled => Status::Interrupted,
            _ => Status::Failed(explorer::failure(&output)),
        })
    }

    /// A temporary folder, and the path in it that the explorer gets, if it cannot have the item's own.
    fn stage(&self, item: &Item) -> Result<Option<(TempDir, PathBuf)>, crate::Error> {
        let files = match &item.source {
            Source::Folder { files, is_staged: true, .. } => files,
            Source::Pair { trace, .. } if trace.is_packed() => std::slice::from_ref(trace),
            _ => return Ok(None),
        };
        let parent = staging_folder(&self.data_path);
        let folder = fs::create_dir_all(&parent)
            .and_then(|()| tempfile::Builder::new().prefix("files").tempdir_in(&parent));
        let folder = folder.map_err(failed_to("make a folder in", &parent))?;
        let mut last = PathBuf::new();
        for file in files {
            last = self.stage_file(file, folder.path(), item.kind)?;
        }
        let path = if item.kind == Kind::Device { last } else { folder.path().to_owned() };
        Ok(Some((folder, path)))
    }

    fn stage_file(
        &self,
        file: &ProfileFile,
        folder: &Path,
        kind: Kind,
    ) -> Result<PathBuf, crate::Error> {
        if file.is_packed() {
            return file.unpack_into(folder, self.cancel).map_err(failed_to("unpack", &file.path));
        }
        let copy = folder.join(file.path.file_name().unwrap_or_default());
        // Copying over a link to another file of this name would destroy that file.
        if !copy.exists() {
            link_or_copy(&file.real, &copy, kind).map_err(failed_to("copy", &file.path))?;
        }
        Ok(copy)
    }
}

fn link_or_copy(from: &Path, to: &Path, _kind: Kind) -> io::Result<()> {
    fs::hard_link(from, to).or_else(|_| {
        // A session's traces run to gigabytes.
        #[cfg(unix)]
        if _kind == Kind::Session {
            return std::os::unix::fs::symlink(from, to);
        }
        fs::copy(from, to).map(drop)
    })
}

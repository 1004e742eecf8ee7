use std::path::PathBuf;

use gpu_trace::{Options, Tracer};
use tempfile::TempDir;

pub(crate) const DROPS: &str = "select cast(max(value) as int) from counter
    join counter_track track on track.id = track_id where name = 'dropped events'";

pub(crate) struct Trace {
    pub(crate) tracer: Tracer,
    pub(crate) path: PathBuf,
    pub(crate) folder: TempDir,
}

impl Trace {
    pub(crate) fn new(change: impl FnOnce(&mut Options)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("t.pftrace");
        let mut options = gpu_trace::options();
        change(&mut options);
        Self { tracer: Tracer::create(&path, options).unwrap(), path, folder }
    }
}

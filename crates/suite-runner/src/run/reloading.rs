//! When the files in which sides differ are brought into memory afresh.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use supervise::Platform;

use crate::Job;
use crate::setup::BLOBS;

/// A smaller file is mapped in one go, however it is cached.
const LEAST_BYTES: u64 = 64 << 10;
/// Reloading again turns what is left of a bias into noise. It may take a twentieth of the time.
const PAUSE_FACTOR: u32 = 20;
const LEAST_PAUSE: Duration = Duration::from_secs(1);

/// By the programs of a job's sides, which many jobs share.
#[derive(Default)]
pub(super) struct Reloading(HashMap<Vec<Vec<PathBuf>>, Due>);

struct Due {
    files: Vec<PathBuf>,
    at: Instant,
}

impl Reloading {
    pub(super) fn before_a_run(&mut self, job: &Job, platform: &mut dyn Platform) {
        if job.programs.len() < 2 {
            return;
        }
        let first_time = || Due { files: differing_files(job), at: Instant::now() };
        let due = self.0.entry(job.programs.clone()).or_insert_with(first_time);
        let started = Instant::now();
        if started >= due.at && !due.files.is_empty() {
            platform.reload(&due.files);
            due.at = Instant::now() + (started.elapsed() * PAUSE_FACTOR).max(LEAST_PAUSE);
            // No side is always the one that gets the best of the free memory.
            due.files.reverse();
        }
    }
}

fn differing_files(job: &Job) -> Vec<PathBuf> {
    let code_of = |programs: &Vec<PathBuf>| {
        BTreeSet::from_iter(programs.iter().flat_map(|path| code_at(path)))
    };
    let sides = Vec::from_iter(job.programs.iter().map(code_of));
    let is_shared = |file: &PathBuf| sides.iter().all(|side| side.contains(file));
    let is_large = |file: &PathBuf| {
        file.metadata().is_ok_and(|facts| facts.is_file() && facts.len() >= LEAST_BYTES)
    };
    let all = BTreeSet::from_iter(sides.iter().flatten());
    all.into_iter().filter(|file| !is_shared(file) && is_large(file)).cloned().collect()
}

/// A program's real file, and the snapshots and shared libraries beside it.
fn code_at(program: &Path) -> Vec<PathBuf> {
    let Ok(real) = program.canonicalize() else { return Vec::new() };
    let is_loaded = |path: &PathBuf| {
        path.extension().is_some_and(|suffix| suffix == "so")
            || BLOBS.iter().any(|blob| path.ends_with(blob))
    };
    let neighbours = real.with_file_name("").read_dir().into_iter().flatten().flatten();
    neighbours.map(|entry| entry.path()).filter(is_loaded).chain([real]).collect()
}

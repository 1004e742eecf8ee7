//! The tool as users run it.
#![allow(clippy::disallowed_methods, clippy::unwrap_used)]

mod files;
mod limits;
mod logs;
mod page;
mod pytorch;
mod slurm;
mod terminal;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use job_simulator::{Fault, Injection, Layout, Scenario, Simulation};
use tempfile::TempDir;

struct Finished {
    code: i32,
    stdout: String,
    stderr: String,
}

fn fr_read(dumps: &Path, flags: &[&dyn AsRef<OsStr>]) -> Finished {
    let output =
        Command::new(env!("CARGO_BIN_EXE_fr-read")).arg(dumps).args(flags).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { code: output.status.code().unwrap(), stdout, stderr }
}

fn real(name: &str) -> PathBuf {
    test_rig::fixture("flight-recorder").join(name)
}

/// The dumps of a job with 8 ranks in each tensor group, in which rank 5 is stuck.
fn stuck_job(ranks: usize, edit: impl Fn(Vec<u8>) -> Vec<u8>) -> TempDir {
    let layout = Layout {
        tensor: 8,
        data: ranks / 8,
        stages: 1,
        layers: 1,
        microbatches: 1,
        is_sharded: true,
        has_experts: false,
    };
    let folder = tempfile::tempdir().unwrap();
    for (rank, bytes) in Simulation::run(Scenario {
        faults: vec![Injection { fault: Fault::Stuck, rank: 5, step: 2, call: 2 }],
        ..Scenario::new(layout, 3)
    })
    .dumps()
    {
        std::fs::write(folder.path().join(format!("rank_{rank}")), edit(bytes)).unwrap();
    }
    folder
}

/// Puts markup and terminal escapes into a file's name and a group's description.
fn make_hostile(mut bytes: Vec<u8>) -> Vec<u8> {
    for (old, new) in [
        (&b"/srv/train/parallel.py"[..], &b"<img src=x>\x1b[2J\n/pa.py"[..]),
        (b"default_pg", b"</td><b>\x1b\x07"),
    ] {
        if let Some(at) = bytes.windows(old.len()).position(|window| window == old) {
            bytes[at..][..old.len()].copy_from_slice(new);
        }
    }
    bytes
}

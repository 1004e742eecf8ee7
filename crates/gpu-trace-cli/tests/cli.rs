//! The command's messages and exit codes. `gpu-buffer-c` tests it on a program that was killed.
#![cfg(test)]
#![allow(clippy::disallowed_methods, reason = "it runs the tool")]

use std::fs;
use std::path::Path;
use std::process::Command;

use gpu_trace::{Policy, Tracer};
use test_rig::Finished;

fn run(folder: &Path, args: &str) -> Finished {
    Finished::of(
        Command::new(env!("CARGO_BIN_EXE_gpu-trace")).args(args.split(' ')).current_dir(folder),
    )
}

fn recorder(folder: &Path) -> Tracer {
    let mut options = gpu_trace::options();
    options.size = 4096;
    options.policy = Policy::KeepNewest;
    options.file = Some(folder.join("buffer"));
    Tracer::create(folder.join("own.pftrace"), options).unwrap()
}

#[test]
fn it_says_what_the_trace_has_and_whether_that_may_be_less_than_all() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let tracer = recorder(folder);
    tracer.instant("a name to damage");
    tracer.instant("whole");
    let running = run(folder, "buffer");
    assert!(running.code == Some(1) && running.stderr.contains("still running"), "{running:?}");

    let mut bytes = fs::read(folder.join("buffer")).unwrap();
    let name = bytes.windows(6).position(|word| word == b"damage").unwrap();
    bytes[name] = b'D';
    fs::write(folder.join("damaged"), bytes).unwrap();
    let damaged = run(folder, "damaged");
    assert!(damaged.code == Some(1) && damaged.stderr.contains("1 damaged event"), "{damaged:?}");
    assert!(damaged.stdout.contains("1 instant and"), "{damaged:?}");

    tracer.close().unwrap();
    assert!(run(folder, "buffer").worked().stdout.contains("It is empty"));
}

#[test]
fn a_wrong_file_is_refused_and_no_other_is_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    recorder(folder).close().unwrap();
    let mut options = gpu_buffer::Options::new(1);
    options.file = Some(folder.join("records"));
    drop(gpu_buffer::Buffer::new(options, |_| {}).unwrap());
    let cases = [
        ("own.pftrace", "own.pftrace: it is not a gpu-buffer file"),
        (".", ".: it is not a gpu-buffer file"),
        ("records", "records: this buffer holds a program's own records"),
        ("buffer -o buffer", "which is the buffer file"),
        ("buffer -o own.pftrace", "which is not an earlier recovered trace"),
    ];
    for (args, message) in cases {
        let finished = run(folder, args);
        assert!(finished.code == Some(2) && finished.stderr.contains(message), "{finished:?}");
    }
    assert!(!folder.join("recovered.pftrace").exists());
}

#[test]
#[cfg(target_endian = "little")]
fn a_file_of_version_1_keeps_loading() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(test_rig::fixture("gpu-buffer/version-1.buffer"), folder.path().join("old")).unwrap();
    run(folder.path(), "old").worked();
    let query =
        "select name, dur < 0, extract_arg(arg_set_id, 'debug.number') from slice order by ts";
    let Some([slices]) = test_rig::queried(&folder.path().join("recovered.pftrace"), [query])
    else {
        return;
    };
    assert_eq!(slices.to_string(), r#"[["step",1,7],["launch",0,null],["kernel",0,null]]"#);
}

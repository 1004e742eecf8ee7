//! Logs on the command line, and `--format hosts`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::fr_read;

/// Rank 1 on gpu7 raises this, and rank 0 loses its connection.
fn log_with(error: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("job.log");
    let text = format!(
        "gpu7: [rank1]: Traceback (most recent call last):\n\
         gpu7: [rank1]:   File \"<b>a.py\", line 1, in \x07f\n\
         gpu7: [rank1]: {error}\n\
         gpu6: [rank0]: RuntimeError: Connection closed by peer\n"
    );
    fs::write(&path, text).unwrap();
    (folder, path)
}

#[test]
fn a_log_can_come_on_stdin() {
    let (_folder, log) = log_with("KeyError: 1");
    let mut command = Command::new(env!("CARGO_BIN_EXE_fr-read"));
    let output = command.arg("-").stdin(File::open(log).unwrap()).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.starts_with("CRASH: the culprit is rank 1 on gpu7\n"), "{text}");
    assert!(text.contains("-:3: [rank1]: KeyError: 1") && output.status.code() == Some(1));
}

#[test]
fn only_a_fault_of_the_hardware_lists_its_host() {
    let hosts = |error| fr_read(&log_with(error).1, &[&"--format", &"hosts"]);
    assert_eq!(hosts("RuntimeError: CUDA error: uncorrectable ECC error").stdout, "gpu7\n");
    let of_code = hosts("KeyError: 1");
    assert!(of_code.stdout.is_empty() && of_code.stderr.contains("no host is shown"));
    assert_eq!(of_code.code, 1);
}

#[test]
fn a_logs_text_stays_text() {
    let (folder, log) = log_with("KeyError: <img src=x onerror=alert(1)> \x1b]0;title\x07");
    let page = folder.path().join("page.html");
    let text = fr_read(&log, &[&"--html", &page, &"--print-stack-trace"]).stdout;
    assert!(text.contains(r"\u{1b}]0;title") && !text.contains(['\x1b', '\x07']), "{text}");
    let Some(page) = test_rig::rendered(&page) else { return };
    assert!(page.contains("Where the ranks are") && !page.contains("Who waits for whom"));
    assert!(
        page.contains("&lt;img src=x") && !page.contains("<img") && !page.contains("<b>"),
        "{page}"
    );
}

#[test]
fn no_output_replaces_the_log() {
    let (_folder, log) = log_with("KeyError: 1");
    assert_eq!(fr_read(&log, &[&"--html", &log]).code, 2);
    assert!(fs::read_to_string(log).unwrap().contains("KeyError"));
}

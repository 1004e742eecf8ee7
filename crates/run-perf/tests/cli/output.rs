//! What goes to stdout and stderr: for a bot, for a person, and when they are broken.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;

use rustix::{pty, termios};
use serde_json::{Value, json};

use crate::desk::{Desk, MEASURE};

#[test]
fn a_bot_gets_a_log_with_the_engines_output_and_v8s_stdout() {
    let desk =
        Desk::with_suite(json!({"run_count": 1, "flags": ["--print=A: 1", "--stderr=aside"]}));
    let finished = desk.run("--d8-path d8 s.json");

    let results: Value =
        serde_json::from_str(finished.stdout.strip_prefix("Primary results: ").unwrap()).unwrap();
    assert_eq!(
        Vec::from_iter(results.as_object().unwrap().keys()),
        ["traces", "errors", "runnables"]
    );
    let log = finished.stderr.replace(|character: char| character.is_ascii_digit(), "0");
    let head = "0000-00-00 00:00:00,000 INFO      >>>";
    assert_eq!(
        log,
        format!("{head} Running suite: S\n{head} Stdout (#0):\nA: 0\n{head} Stderr (#0):\naside\n")
    );
    assert!(desk.measure("-v").stderr.contains("DEBUG     Running command: "));
}

#[test]
fn quiet_drops_the_log_and_says_each_error_once() {
    let fine = Desk::with_suite(json!({"owners": []})).measure("--quiet");
    assert_eq!((fine.code, fine.stdout.as_str(), fine.stderr.as_str()), (Some(0), "", ""));
    let failing = Desk::with_suite(json!({"flags": []})).measure("--quiet");
    assert_eq!(
        failing.stderr,
        "warning: S/A got no value. Nothing was printed.\n\
         error: Regexp \"^A: (.+)$\" did not match for test S/A.\n"
    );
}

#[test]
fn progress_replaces_the_log_in_a_pipe() {
    let desk = Desk::with_suite(json!({"run_count": 2, "flags": ["--print=A: 1"]}));
    let finished = desk.measure("--progress");
    assert_eq!((finished.code, finished.stderr.as_str()), (Some(0), "0/2 runs done; running S\n"));
}

fn on_terminal(desk: &Desk, line: &str, no_color: &str) -> String {
    let screen = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
    let name = pty::ptsname(&screen, Vec::new()).unwrap();
    let terminal =
        File::options().write(true).open(std::ffi::OsStr::from_bytes(name.as_bytes())).unwrap();
    termios::tcsetwinsize(
        &terminal,
        termios::Winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 },
    )
    .unwrap();
    let mut command = desk.command(line);
    command
        .env("TERM", "xterm")
        .env("NO_COLOR", no_color)
        .stdout(terminal.try_clone().unwrap())
        .stderr(terminal);
    let mut child = command.spawn().unwrap();
    drop(command);

    let mut shown = Vec::new();
    // Linux ends a terminal with an error, not an end of file.
    let _ = File::from(screen).read_to_end(&mut shown);
    child.wait().unwrap();
    String::from_utf8(shown).unwrap()
}

#[test]
fn a_person_gets_a_bar_and_a_table() {
    let tests = json!([{"name": "A", "main": "m.js"}, {"name": "B", "main": "m.js"}]);
    let desk = Desk::with_suite(json!({"main": null, "tests": tests}));
    for (no_color, is_coloured) in [("", true), ("1", false)] {
        let _ = std::fs::remove_file(desk.path.join("calls"));
        let shown = on_terminal(&desk, "--d8-path d8 s.json", no_color);
        assert!(
            shown.contains("] 0/4  S/A")
                && shown.contains("] 2/4  ")
                && shown.contains(" left  S/B"),
            "{shown}"
        );
        assert!(shown.ends_with("S/A        1.500  ± 0.7071 (47.1%)  score        2\r\nS/B    no result                    score        0\r\n"), "{shown}");
        assert!(!shown.contains(">>>") && !shown.contains("Primary results"));
        assert_eq!(shown.matches("did not match").count(), 1);
        assert_eq!(shown.contains("\x1b[0m"), is_coloured);
    }
}

#[test]
fn closed_pipes_cost_no_results_and_no_noise() {
    let closed = || io::pipe().unwrap().1;
    let desk = Desk::with_suite(json!({}));
    assert!(desk.command(MEASURE).stdout(closed()).stderr(closed()).status().unwrap().success());
    assert_eq!(desk.values("r.json"), json!({"S/A": [1.0, 2.0]}));
    for line in ["-q --d8-path d8 s.json", "list s.json", "check s.json", "--help"] {
        let output = desk.command(line).stdout(closed()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_full_disk_the_results_go_to_stdout() {
    let desk = Desk::with_suite(json!({}));
    let finished = desk.measure("--json-test-results /dev/full");
    assert_eq!(finished.code, Some(87));
    assert!(
        finished.stdout.starts_with("Primary results: {")
            && finished.stderr.contains("cannot write /dev/full")
    );

    let full = File::options().write(true).open("/dev/full").unwrap();
    assert_eq!(
        desk.command("--d8-path d8 s.json").stdout(full).output().unwrap().status.code(),
        Some(87)
    );
}

//! Supervising real processes, played by the mock d8.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

use std::fs;
use std::time::Duration;

use supervise::{CancelToken, Child, Ending, Invocation, Output, find_tool};
use tempfile::TempDir;
use test_rig::{assert_ends, mock_d8, wait_for_pid, write_executable};

fn mock(steps: &[&str]) -> (Invocation, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let mut invocation = Invocation::new(mock_d8(), steps);
    invocation.folder = Some(folder.path().to_owned());
    (invocation, folder)
}

fn run(invocation: &Invocation) -> Output {
    supervise::run(invocation, &CancelToken::new()).unwrap()
}

#[test]
fn output_and_endings_are_reported_whether_or_not_memory_is_measured() {
    for (step, ending) in [
        ("--exit=0", Ending::Exited(0)),
        ("--exit=3", Ending::Exited(3)),
        ("--crash", Ending::Signalled(6)),
    ] {
        for measure_memory in [false, true] {
            let (mut invocation, _folder) =
                mock(&["--print=$A 'b' *", "--echo-stdin", "--env=A.b", "--stderr=c", step]);
            invocation.env.push(("A.b".into(), Some("set".into())));
            invocation.measure_memory = measure_memory;
            let output = run(&invocation);
            assert_eq!(output.ending, ending);
            assert_eq!(
                (&output.stdout[..], &output.stderr[..]),
                (&b"$A 'b' *\nA.b: set\n"[..], &b"c\n"[..])
            );
            assert_eq!(output.peak_memory.is_some(), measure_memory);
        }
    }
}

#[test]
fn input_larger_than_a_pipe_arrives_and_need_not_be_read() {
    let input = b"0123456789".repeat(300_000);
    for (step, expected) in [("--echo-stdin", &input[..]), ("--exit=0", &[])] {
        for measure_memory in [false, true] {
            let (mut invocation, _folder) = mock(&[step]);
            invocation.measure_memory = measure_memory;
            let output =
                supervise::run_with_input(&invocation, &input, &CancelToken::new()).unwrap();
            assert!(output.ending == Ending::Exited(0) && output.stdout == expected, "{step}");
        }
    }
}

#[test]
fn the_output_limit_is_exact_and_covers_both_streams() {
    let (mut invocation, _folder) = mock(&["--flood=2", "--stderr=123"]);
    invocation.output_limit = 2_000_004;
    assert_eq!(run(&invocation).ending, Ending::Exited(0));
    invocation.output_limit -= 1;
    assert_eq!(run(&invocation).ending, Ending::Flooded(2_000_003));

    invocation.args = vec!["--flood=9999999".into()];
    let output = run(&invocation);
    assert_eq!((output.ending, output.stdout.len()), (Ending::Flooded(2_000_003), 2_000_003));
}

#[test]
fn a_run_ends_with_the_child_and_takes_what_it_left() {
    let steps: &[&str] =
        if cfg!(target_os = "linux") { &["--fork=pid", "--detach=pid"] } else { &["--fork=pid"] };
    for step in steps {
        let (invocation, folder) = mock(&["--print=done", step]);
        let output = run(&invocation);
        assert_eq!((output.ending, &output.stdout[..]), (Ending::Exited(0), &b"done\n"[..]));
        assert_ends(&folder.path().join("pid"));
    }
}

#[test]
fn a_time_out_ends_even_those_who_ignore_term_and_keeps_the_output() {
    let (mut invocation, folder) =
        mock(&["--ignore-term", "--print=so far", "--fork=pid", "--hang"]);
    let limit = Duration::from_millis(1);
    invocation.timeout = Some(limit);
    let child = Child::spawn(&invocation).unwrap();
    wait_for_pid(&folder.path().join("pid"));

    let output = child.wait(&CancelToken::new()).unwrap();

    assert_eq!((output.ending, &output.stdout[..]), (Ending::TimedOut(limit), &b"so far\n"[..]));
    assert_ends(&folder.path().join("pid"));
}

#[cfg(target_os = "linux")]
#[test]
fn cancelling_reaches_a_descendant_that_left_the_group_and_the_pipes() {
    for measure_memory in [false, true] {
        let (mut invocation, folder) = mock(&["-c", r#""$0" --detach=pid --hang >/dev/null 2>&1"#]);
        invocation.args.push(std::mem::replace(&mut invocation.program, "/bin/sh".into()).into());
        invocation.measure_memory = measure_memory;
        let cancel = CancelToken::new();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                wait_for_pid(&folder.path().join("pid"));
                cancel.cancel();
            });
            assert_eq!(supervise::run(&invocation, &cancel).unwrap().ending, Ending::Cancelled);
        });
        assert_ends(&folder.path().join("pid"));
    }
}

#[test]
fn a_child_that_gets_the_jobs_signal_before_us_is_cancelled_and_has_not_failed() {
    for (end, alone) in [("kill $$", Ending::Signalled(15)), ("exit 143", Ending::Exited(143))] {
        let folder = tempfile::tempdir().unwrap();
        let mut invocation = Invocation::new("/bin/sh", ["-c", &format!("echo $$ > pid; {end}")]);
        invocation.folder = Some(folder.path().to_owned());
        let cancel = CancelToken::new();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                assert_ends(&folder.path().join("pid"));
                std::thread::sleep(Duration::from_millis(20));
                cancel.cancel();
            });
            assert_eq!(supervise::run(&invocation, &cancel).unwrap().ending, Ending::Cancelled);
        });
        assert_eq!(run(&invocation).ending, alone);
    }
}

#[test]
fn a_cancelled_token_starts_nothing() {
    let (invocation, folder) = mock(&["--log=calls"]);
    let cancel = CancelToken::new();
    cancel.cancel();
    assert_eq!(supervise::run(&invocation, &cancel).unwrap().ending, Ending::Cancelled);
    assert!(!folder.path().join("calls").exists());
}

#[test]
fn dropping_a_child_ends_its_group() {
    let (invocation, folder) = mock(&["--fork=pid", "--hang"]);
    let child = Child::spawn(&invocation).unwrap();
    wait_for_pid(&folder.path().join("pid"));
    drop(child);
    assert_ends(&folder.path().join("pid"));
}

#[test]
fn peak_memory_is_the_childs_and_not_ours_or_an_earlier_childs() {
    let ballast = std::hint::black_box(vec![1_u8; 200 << 20]);
    let peak_mib = |step| {
        let (mut invocation, _folder) = mock(&[step]);
        invocation.measure_memory = true;
        run(&invocation).peak_memory.unwrap() >> 20
    };
    assert!((80..120).contains(&peak_mib("--allocate=80")));
    assert!(peak_mib("--allocate=0") < 40);
    drop(ballast);
}

#[test]
fn a_script_needs_no_first_line_and_other_faults_are_explained() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    let mut invocation = Invocation::new(&program, ["a b"]);
    write_executable(&program, b"echo \"$1\"");
    assert_eq!(run(&invocation).stdout, b"a b\n");

    let refusal = |invocation: &Invocation| {
        supervise::run(invocation, &CancelToken::new()).unwrap_err().to_string()
    };
    write_executable(&program, b"\x7fELF\0\0");
    assert!(refusal(&invocation).contains("format"));
    write_executable(&program, b"#!/bin/sh\r\n");
    assert!(refusal(&invocation).contains("interpreter"));
    let mut measured = invocation.clone();
    measured.measure_memory = true;
    assert!(refusal(&measured).contains("program"));
    measured.env.push(("a.b".into(), Some("".into())));
    assert!(refusal(&measured).contains("program"));
    invocation.folder = Some(folder.path().join("absent"));
    assert!(refusal(&invocation).contains("absent does not exist"));
}

#[test]
fn tools_are_found_in_order_and_only_if_executable() {
    let folder = tempfile::tempdir().unwrap();
    let folders = ["a", "b", "c"].map(|name| folder.path().join(name));
    folders.iter().try_for_each(fs::create_dir).unwrap();
    let [plain, first, second] = folders.each_ref().map(|folder| folder.join("tool-1.2"));
    fs::write(&plain, "").unwrap();
    write_executable(&first, b"");
    write_executable(&second, b"");
    let path = std::env::join_paths(&folders).unwrap();

    assert_eq!(find_tool("tool-1.2".as_ref(), &path), Some(first));
    assert_eq!(find_tool(&second, &path), Some(second));
    assert_eq!(find_tool("./tool-1.2".as_ref(), &path), None);
    assert_eq!(find_tool(&plain, &path), None);
}

#[test]
fn cpu_time_counts_children_and_only_a_tail_need_be_kept() {
    let mut invocation =
        Invocation::new("sh", ["-c", "head -c 30000000 /dev/zero | cat; echo end"]);
    (invocation.keep_only_tail, invocation.output_limit, invocation.measure_memory) =
        (true, 10, true);
    let output = supervise::run(&invocation, &CancelToken::new()).unwrap();
    assert_eq!((output.ending, output.stdout.len()), (Ending::Exited(0), 4096));
    assert!(
        output.stdout.ends_with(b"\0end\n") && output.cpu_time.is_some_and(|time| !time.is_zero())
    );
}

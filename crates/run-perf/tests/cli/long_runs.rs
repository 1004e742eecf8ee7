//! Journals and shards.

use std::process::Stdio;

use serde_json::json;

use crate::desk::Desk;

const PAIRS: &str = "-q --d8-path d8 --extra-flags-secondary '' --format json s.json";

/// Each of three runnables prints the number of the call.
fn desk(more_flags: &[&str]) -> Desk {
    let tests = ["A", "B", "C"].map(
        |name| json!({"name": name, "main": format!("{name}.js"), "results_regexp": "^A: (.+)$"}),
    );
    let flags = [&["--log=calls", "--print=A: {n}"], more_flags].concat();
    Desk::with_suite(json!({"main": null, "flags": flags, "tests": tests}))
}

#[test]
fn after_sigkill_in_any_call_resuming_repeats_at_most_that_pair() {
    for call in 1..=12_usize {
        let on = format!("--on={call}");
        let desk = desk(&[&on, "--pid=engine", &on, "--hang"]);
        let line = format!(
            "{PAIRS} --journal j --resume --json-test-results new.json --json-test-results-secondary old.json"
        );
        let mut tool = desk.command(&line).stdout(Stdio::null()).spawn().unwrap();
        test_rig::wait_for_pid(&desk.path.join("engine"));
        tool.kill().and_then(|()| tool.wait()).unwrap();

        let resumed = desk.run(&line);
        assert_eq!(resumed.code, Some(0), "{}", resumed.stderr);
        let sides = ["new.json", "old.json"].map(|file| desk.values(file));
        let lists = sides.iter().flat_map(|side| side.as_object().unwrap().values());
        let mut kept = Vec::from_iter(
            lists
                .flat_map(|list| list.as_array().unwrap())
                .map(|value| value.as_f64().unwrap() as usize),
        );
        kept.sort_unstable();
        let finished = (call - 1) / 2 * 2;
        assert_eq!(kept, Vec::from_iter((1..=finished).chain(call + 1..=call + 12 - finished)));
    }
}

#[test]
fn a_journal_of_anything_else_is_refused_before_a_run() {
    let changes = [
        ("", None, "add --resume"),
        ("--resume --extra-flags --x", None, "the primary side's flags was not given"),
        ("--resume --run-count 3", None, "the run count"),
        ("--resume --seed 1", None, "the order"),
        ("--resume --shard 1/2", None, "the shard"),
        ("--resume --html j", None, "which is the journal"),
        ("--resume", Some(("d8", "#!/bin/sh")), "the primary side's engine was"),
        ("--resume", Some(("B.js", "faster()")), "a file of S/B was"),
        ("--resume", Some(("s.json", "{main: '', results_regexp: '(1)'}")), "other suites"),
    ];
    for (flags, edit, cause) in changes {
        let desk = desk(&[]);
        assert_eq!(desk.run(&format!("{PAIRS} --journal j")).code, Some(0));
        let before = [desk.text("j"), desk.text("calls")];
        edit.into_iter().for_each(|(file, text)| desk.write(file, text));
        let refused = desk.run(&format!("{PAIRS} --journal j {flags}"));
        assert!(
            refused.code == Some(87) && refused.stderr.contains(cause),
            "{flags}: {}",
            refused.stderr
        );
        assert_eq!([desk.text("j"), desk.text("calls")], before);
    }
}

#[test]
fn a_finished_journal_gives_its_report_again_from_another_folder() {
    let (first, second) = (desk(&[]), desk(&[]));
    let report = first.run(&format!("{PAIRS} --journal j")).stdout;
    second.write("j", first.text("j"));
    second.write("s.json", first.text("s.json").replace('\n', "\r\n") + "\r\n");
    assert_eq!(second.run(&format!("{PAIRS} --journal j --resume")).stdout, report);
    assert!(!second.has("calls"));
}

#[test]
fn shards_run_each_runnable_once_and_merge_into_pairs() {
    let desk = desk(&[]);
    let names = |finished: crate::desk::Finished| {
        Vec::from_iter(finished.verdicts().iter().map(|verdict| verdict[..3].to_owned())).join(" ")
    };
    let shard = |index: u32| {
        desk.run(&format!("{PAIRS} --shard {index}/2 --json-test-results new{index} --json-test-results-secondary old{index}"))
    };
    assert_eq!([names(shard(1)), names(shard(2))], ["S/A S/C", "S/B"]);
    assert_eq!(desk.text("calls").lines().count(), 12);

    assert_eq!(desk.run("merge -o old old2 old1").code, Some(0));
    desk.write("new", desk.run("merge new1 new2").stdout);
    let whole = desk.run("compare --paired --format json --fail-on-regression 900 old new");
    assert!(whole.code == Some(0) && !whole.stderr.contains("shards"), "{}", whole.stderr);
    assert!(
        whole.report()["comparisons"]
            .as_array()
            .unwrap()
            .iter()
            .all(|row| row["baseline"]["runs"] == 2)
    );
    assert_eq!(names(whole), "S/A S/C S/B");

    for side in ["old", "new"] {
        let lacking = desk.run(&format!("merge -o {side} {side}1"));
        assert!(lacking.code == Some(1) && lacking.stderr.contains("2/2"));
    }
    assert_eq!(desk.run("compare --paired --fail-on-regression 900 old new").code, Some(1));
    assert_eq!(desk.run("compare --paired --fail-on-regression 900 old1 new1").code, Some(1));
    assert!(desk.run("merge old1 new2").stderr.contains("old1 and new2 are of different sides"));
    assert!(desk.run(&format!("{PAIRS} --shard 0/2")).stderr.contains("from 1 to N"));

    desk.write("d8", "#!/bin/sh\necho A: 1");
    assert_eq!(shard(2).code, Some(0));
    assert!(
        desk.run("merge new1 new2")
            .stderr
            .contains("shards of different suites, binaries or flags")
    );
}

//! `--together`, with real processes. What is asserted does not depend on their speed.

use crate::desk::Desk;

/// Notes its start, its end and the cores that it may use, around `$1` thousand turns of a loop.
const BUSY: &str = r#"#!/bin/sh
while read -r key value; do [ "$key" = Cpus_allowed_list: ] && echo "$value" >>cores; done </proc/$$/status
echo >>"started$1"; i=0; while [ $i -lt ${1}000 ]; do i=$((i+1)); done; echo >>"ended$1"
"#;

fn lines(desk: &Desk, name: &str) -> usize {
    desk.text(name).lines().count()
}

#[test]
fn the_platform_shares_one_core_and_lets_every_extra_run_finish() {
    use supervise::{CancelToken, Invocation, SharedCore};
    let desk = Desk::new();
    desk.write("busy", BUSY);
    let [short, long] = ["10", "200"].map(|turns| {
        let mut invocation = Invocation::new(desk.path.join("busy"), [turns]);
        invocation.folder = Some(desk.path.clone());
        invocation
    });
    let outputs =
        platform_desktop::Desktop::default().run_together(&[&short, &long], &CancelToken::new());
    assert_eq!(outputs.unwrap().len(), 2);
    assert!(lines(&desk, "started10") > 1);
    assert_eq!([lines(&desk, "ended10"), lines(&desk, "ended200")], [lines(&desk, "started10"), 1]);
    let cores =
        std::collections::BTreeSet::from_iter(desk.text("cores").lines().map(str::to_owned));
    assert!(cores.len() == 1 && cores.first().unwrap().parse::<usize>().is_ok(), "{cores:?}");
}

#[test]
fn results_record_it_and_are_not_mixed_with_runs_in_turn() {
    let desk = Desk::new();
    desk.write("busy", BUSY);
    let measure = |flags: &str| {
        desk.run(&format!("commands --format json --runs 3 {flags} './busy 60' './busy 60'"))
    };
    let report = measure("--together --json-test-results shared.json").worked().report();
    assert_eq!(report["comparisons"][0]["together"], true, "{report}");
    assert_eq!(report["comparisons"][0]["candidate"]["runs"], 3);
    assert!(lines(&desk, "ended60") > 2 * 3);

    measure("--json-test-results alone.json").worked();
    assert_eq!(desk.run("compare --fail-on-regression 500 alone.json shared.json").code, Some(4));
    let refused = desk.run("merge alone.json shared.json");
    assert!(refused.code == Some(87) && refused.stderr.contains("ran together in one"));
}

#[test]
fn a_command_that_sleeps_or_runs_side_by_side_is_measured_in_turn() {
    let desk = Desk::new();
    desk.write("busy", BUSY);
    for (line, reason) in [
        ("sleep 0.2", "time waiting"),
        ("./busy 40 & ./busy 40; wait", "several cores"),
        ("flock lock ./busy 60", "measured in turn"),
    ] {
        let finished =
            desk.run(&format!("commands --together --runs 2 '{line}' '{line}'")).worked();
        assert!(finished.stdout.contains(reason), "{}", finished.stdout);
    }
}

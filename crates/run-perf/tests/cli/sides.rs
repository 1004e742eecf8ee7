//! Any number of sides, and what each has of its own.

use serde_json::json;

use crate::desk::{BENCH, Desk, ratios};

fn desk() -> Desk {
    let desk = Desk::with_suite(json!({"flags": [], "units": "ms", "run_count": 6}));
    desk.write("bench", BENCH);
    desk
}

#[test]
fn five_sides_are_ranked_rightly_on_a_machine_that_drifts() {
    let desk = desk();
    desk.write("drift", "#!/bin/sh\necho >> calls; ./bench $(($1 * (200 + $(wc -l < calls))))");
    let finished = desk
        .run("commands --format json --read auto --parameter n=100,98,96,94,92 './drift {n}'")
        .worked();
    assert_eq!(ratios(&finished), ["parse 0.98", "parse 0.96", "parse 0.94", "parse 0.92"]);
    let report = finished.report();
    let ranks = report["sides"]
        .as_array()
        .unwrap()
        .iter()
        .map(|side| format!("{} {}", side["name"], side["rank"]));
    assert_eq!(
        Vec::from_iter(ranks),
        [r#""n=100" 5"#, r#""n=98" 4"#, r#""n=96" 3"#, r#""n=94" 2"#, r#""n=92" 1"#]
    );
    assert_eq!(report["comparisons"][1]["side"], "n=96");
}

#[test]
fn a_side_has_its_own_name_variables_folder_and_preparation() {
    let desk = desk();
    for folder in ["a", "b"] {
        desk.write(&format!("{folder}/work"), "#!/bin/sh\necho \"run $ALL$OWN\" >> log");
    }
    let sides = "--name old --name new --folder a --folder b --env ALL=1 --env 2:OWN=2 --prepare 'echo prepare >> log'";
    let finished = desk.run(&format!("commands --runs 1 {sides} ./work ./work")).worked();
    assert!(
        finished.stdout.contains("The baseline is old, and the candidate new.")
            && !finished.stdout.contains("same file")
    );
    assert_eq!(
        [desk.text("a/log"), desk.text("b/log")],
        ["prepare\nrun 1\n".repeat(2), "prepare\nrun 12\n".repeat(2)]
    );
    desk.run("commands --prepare true --prepare 'echo full >&2; false' true true")
        .failed_with("the candidate was not prepared");
}

#[test]
fn a_suites_settings_are_sides_with_a_file_each_and_a_gate_over_all() {
    let desk = desk();
    let sweep = "--d8-path d8 --parameter ms=100,90,120 --extra-flags '--drift={ms}' s.json";
    let finished = desk.run(&format!("{sweep} --results-dir out --fail-on-regression 5"));
    assert!(
        finished.code == Some(3) && finished.stdout.contains("5%: S/A (ms=120)."),
        "{finished:?}"
    );
    let again = desk
        .run("compare --paired --format json out/1-ms=100.json out/2-ms=90.json out/3-ms=120.json");
    assert_eq!(
        (ratios(&again), &again.report()["warnings"]),
        (vec!["S/A 0.90".to_owned(), "S/A 1.20".to_owned()], &json!([]))
    );
    assert!(
        desk.run(&format!("{sweep} --json-test-results r.json"))
            .stderr
            .contains("use --results-dir")
    );
}

#[test]
fn flags_that_do_not_fit_the_sides_are_refused() {
    for (flags, cause) in [
        ("--parameter n=1,2 true", "write {n} where its value goes"),
        ("--name a true true", "give --name once for each"),
        ("--prepare a --prepare b true true true", "once for all, or once for each"),
        ("--env 3:A=1 true true", "names side 3"),
        ("--folder absent true true", "is not a folder"),
        ("--why true", "needs a baseline"),
        (&format!("--parameter n={} 'true {{n}}'", ["1"; 257].join(",")), "the limit is 256"),
    ] {
        let finished = desk().run(&format!("commands {flags}"));
        assert!(
            finished.code == Some(87) && finished.stderr.contains(cause),
            "{flags}: {}",
            finished.stderr
        );
    }
}

#[test]
fn a_sides_secrets_are_in_no_output() {
    let desk = desk();
    let lines = "true 'true --password=hunter22' 'sh -c true'";
    let finished = desk.run(&format!("commands --runs 1 --env API_TOKEN=open-sesame --results-dir out --journal j --html p.html {lines}"));
    let all = finished.worked().stdout + &desk.shell("ls out; cat out/* j p.html");
    assert!(
        all.contains("API_TOKEN=***") && !all.contains("hunter22") && !all.contains("open-sesame")
    );
}

#[test]
fn the_page_plots_a_numeric_sweep() {
    let desk = desk();
    desk.run("commands --read auto --runs 3 --html page.html --parameter n=4,1,64 './bench {n}' './bench {n}0'").worked();
    let Some(page) = test_rig::rendered(&desk.path.join("page.html")) else { return };
    assert!(page.contains("<h2>By n</h2>") && page.contains("<h2>Ranking, by parse</h2>"));
    // Both axes are logarithmic, so each curve is straight.
    for points in ["66,190 171,152 380,75 ", "66,127 171,88 380,12 "] {
        assert!(page.contains(points), "{page}");
    }
}

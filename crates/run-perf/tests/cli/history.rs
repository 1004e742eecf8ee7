//! `run-perf history`, and how its folder is filled.

use serde_json::{Value, json};

use crate::desk::{Desk, Finished};
use crate::project::{HOW, Project};

/// Has V8's results for 30 commits in `h`. The trace `<b>` takes 20% longer from the commit `at`.
fn desk(at: usize) -> Desk {
    let desk = Desk::new();
    for commit in 0..30 {
        let trace = |name: &str, level: f64| {
            let values = [0.0, 0.1, 0.2].map(|more| level + more + (commit * 7 % 5) as f64 / 5.0);
            json!({"graphs": [name], "units": "ms", "results": values, "stddev": ""})
        };
        let traces = [trace("<b>", if commit < at { 100.0 } else { 120.0 }), trace("flat", 200.0)];
        desk.write(
            &format!("h/{commit}.json"),
            json!({"traces": traces, "errors": []}).to_string(),
        );
    }
    desk
}

/// Each as `name at ratio verdict`.
fn changes(finished: &Finished) -> Vec<String> {
    let line = |change: &Value| {
        let [name, at, verdict] =
            ["name", "at", "verdict"].map(|key| change[key].as_str().unwrap());
        format!("{name} {at} {:.1} {verdict}", change["ratio"].as_f64().unwrap())
    };
    finished.report()["changes"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn only_a_step_among_the_latest_commits_fails_the_gate() {
    for (at, flags, code) in [
        (12, "", 0),
        (12, "--latest 18", 3),
        (23, "", 0),
        (27, "", 3),
        (29, "", 4),
        (27, "--gate-skip '<b>'", 0),
    ] {
        let finished =
            desk(at).run(&format!("history h --format json --fail-on-regression 5 {flags}"));
        assert_eq!(finished.code, Some(code), "{at} {flags}: {}", finished.stderr);
        let wanted = (at < 29).then(|| format!("<b> {at}.json 1.2 regressed"));
        assert_eq!(changes(&finished), Vec::from_iter(wanted));
    }
}

#[test]
fn a_damaged_file_is_named_and_no_gate_passes_without_the_newest() {
    let desk = desk(12);
    desk.write("h/notes.txt", "What we measure");
    assert_eq!(desk.run("history h").code, Some(0));
    desk.write("h/3.json", &desk.text("h/3.json")[..60]);
    let finished = desk.run("history h --format json");
    assert!(finished.stderr.contains("3.json"), "{}", finished.stderr);
    assert_eq!((finished.code, changes(&finished).len()), (Some(1), 1));
    assert_eq!(desk.run("history h --fail-on-regression 5").code, Some(0));
    desk.write("h/30.json", "signal: killed");
    assert_eq!(desk.run("history h --fail-on-regression 5").code, Some(1));
    desk.write("h/30.json", &desk.text("h/4.json")[..60]);
    assert_eq!(desk.run("history h --fail-on-regression 5").code, Some(1));
}

#[test]
fn the_page_has_the_steps_and_then_each_chart() {
    let desk = desk(12);
    desk.run("history h --html page.html").worked();
    let Some(page) = test_rig::rendered(&desk.path.join("page.html")) else { return };
    let places =
        ["<section id=\"c12\">", "<figure", "href=\"#c12\""].map(|part| page.find(part).unwrap());
    assert!(places.is_sorted() && page.matches("<figure").count() == 2, "{page}");
    assert!(page.contains("&lt;b&gt;") && !page.contains("<b>") && !page.contains("<script"));
}

#[test]
fn a_range_fills_a_history_whose_bisect_line_settles_its_step() {
    let Some(project) = Project::new() else { return };
    let hashes = project.commit("100 100 100 broken 100 100 100 125 125 125 125 125");
    project.git("git remote add origin git@github.com:team/app.git");
    let fill = format!("revisions {}..main --history ../h {HOW} --runs 2", hashes[0])
        .replace("--format json", "");
    let filled = project.run(&fill);
    assert!(
        filled.stderr.contains(&format!("passing over {}", &hashes[3][..7])),
        "{}",
        filled.stderr
    );
    let builds = project.builds();
    project.run(&fill);
    assert!(project.builds() <= builds + 1);

    let report = project.run("history ../h --format json --html ../page.html").worked().report();
    let [step] = &report["changes"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(step["revision"]["commit"], hashes[7]);
    let link = format!("href=\"https://github.com/team/app/commit/{}\"", hashes[7]);
    assert!(project.desk.text("page.html").contains(&link));
    let line = step["bisect"].as_str().unwrap().strip_prefix("run-perf ").unwrap();
    assert!(project.run(line).worked().stdout.contains(&hashes[7][..7]));
}

#[test]
fn results_record_the_commit_of_their_checkout_or_the_one_that_is_given() {
    let Some(project) = Project::new() else { return };
    let hashes = project.commit("100 110");
    let recorded = |flags: &str| {
        project
            .run(&format!(
                "commands --read auto --runs 1 --json-test-results ../r.json {flags} './bench 1'"
            ))
            .worked();
        let results = result_tracker::Results::load(&project.desk.path.join("r.json")).unwrap();
        let revision = results.origins()[0].revision.clone().unwrap();
        (revision.commit, revision.date.is_some(), revision.is_modified)
    };
    assert_eq!(recorded(""), (hashes[1].clone(), true, false));
    assert_eq!(recorded("--revision main~1"), (hashes[0].clone(), true, false));
    assert_eq!(recorded("--revision 1234"), ("1234".to_owned(), false, false));
    project.git("echo 1 > cost");
    assert_eq!(recorded(""), (hashes[1].clone(), true, true));
}

#[test]
fn files_that_are_named_by_hash_are_ordered_by_git_or_refused() {
    let Some(project) = Project::new() else { return };
    let hashes = project.commit("1 1 1 1 1 1 2 2 2 2");
    for (number, hash) in hashes.iter().enumerate() {
        let line = format!("BenchmarkParse-8 1000 {} ns/op\n", if number < 6 { 100 } else { 150 });
        project.desk.write(&format!("h/{hash}.txt"), line);
    }
    let found = changes(&project.run("history ../h --format json"));
    assert!(
        found.len() == 1 && found[0].ends_with(&format!("{}.txt 1.5 regressed", hashes[6])),
        "{found:?}"
    );
    assert!(project.desk.run("history h").stderr.contains("their order is not known"));

    let gate = "history ../h --fail-on-regression 60";
    assert_eq!(project.run(gate).code, Some(0));
    project.desk.write("h/latest.txt", "BenchmarkParse-8 1000 900 ns/op");
    assert_eq!(project.run(gate).code, Some(4));
    project.desk.write(&format!("h/{}.txt", hashes[9]), "signal: killed");
    assert_eq!(project.run(gate).code, Some(1));
}

#[test]
fn a_hash_of_digits_is_looked_up_and_one_that_git_lacks_leaves_the_gate_undecided() {
    let Some(project) = Project::new() else { return };
    project.commit("1 2 3 4 5 6 7");
    let hashes = project.git(
        "until git commit -q --allow-empty -m next; git rev-parse HEAD | grep -q '^[0-9]\\{7\\}'; do :; done; git log --format=%H",
    );
    for (place, hash) in hashes.lines().enumerate() {
        let time = if place == 0 { 130 } else { 100 };
        project.desk.write(&format!("h/{}.txt", &hash[..7]), format!("BenchmarkA 9 {time} ns/op"));
    }
    let line =
        format!("history '{}' --fail-on-regression 5", project.desk.path.join("h").display());
    let report = project.run(&format!("{line} --format json")).report();
    assert_eq!(report["unconfirmed"][0]["at"], format!("{}.txt", &hashes[..7]));

    project.desk.write(&format!("h/{}.txt", &hashes[..7]), "BenchmarkA 9 100 ns/op");
    assert_eq!(project.run(&line).code, Some(0));
    project.desk.write("h/deadbe1.txt", "BenchmarkA 9 130 ns/op");
    assert_eq!(project.run(&line).code, Some(4));
}

#[test]
fn gzipped_files_are_read_and_a_gap_before_a_step_is_named() {
    let desk = desk(12);
    desk.write("h/11.json", desk.text("h/11.json").replace("<b>", "other"));
    let zipped = std::process::Command::new("gzip").arg(desk.path.join("h/12.json")).status();
    assert!(zipped.unwrap().success());
    let text = desk.run("history h").stdout;
    assert!(text.contains("At 12.json.gz") && text.contains("is at 10.json, so"), "{text}");
}

//! Whole cycles with clang.

use serde_json::json;

use crate::project::{Finished, Project};

fn printed<'a>(finished: &'a Finished, label: &str) -> &'a str {
    finished.stdout.lines().find_map(|line| line.strip_prefix(label)).unwrap()
}

#[test]
fn a_make_project_is_built_trained_rebuilt_and_measured() {
    let (Some(project), Some(_)) = (Project::with_clang(), test_rig::tool("make")) else { return };
    project.write(
        "s.json",
        json!({"main": "", "flags": ["spin=9000000"], "results_regexp": "(x)"}).to_string(),
    );
    let plan = json!({
        "build": ["make", "CC=clang-19", "CFLAGS=-O2", "app"],
        "workloads": [{"name": "interpreter", "command": "./app work=600", "weight": 3}, {"suite": "s.json"}],
        "verify": {"command": "{binary} log=calls", "runs": 1},
    });
    let finished = project.cycle(plan.clone(), "--html page.html").worked();
    assert!(
        finished.stderr.contains("`s.json` has 100% of the counts")
            && finished.stderr.contains("--balance")
            && !finished.stderr.contains("training work")
    );
    assert!(
        printed(&finished, "Gain: ").contains(" times")
            && project.text("page.html").contains("wall_time")
    );
    assert_eq!(
        std::fs::read(printed(&finished, "Binary: ")).unwrap(),
        std::fs::read(project.path.join("app")).unwrap()
    );
    assert!(project.path.join("pgo-work/baseline/app").is_file());

    let balanced = project.cycle(plan, "--balance").worked();
    assert!(
        balanced.stderr.contains("75.0%") && !balanced.stderr.contains("warning"),
        "{}",
        balanced.stderr
    );
    assert!(
        (project.share(&format!("'{}'", printed(&balanced, "Profile: ")), "spin") - 0.25).abs()
            < 0.01
    );
}

#[test]
fn a_suite_gives_the_gain_with_its_interval_and_a_loss_fails() {
    let Some(project) = Project::with_clang() else { return };
    // The program cannot print a time, so the suite reads a processor's, which is told the side.
    project.write("tell", "echo $PGO_SIDE > side");
    project.write("side.py", "import pathlib\nprint('T:', float(pathlib.Path('factor').read_text()) if 'profiled' in pathlib.Path('side').read_text() else 1)");
    let suite = json!({"main": "", "flags": ["work=600", "sh=tell"], "units": "ms", "run_count": 4, "results_processor": "side.py", "results_regexp": "T: (.+)"});
    project.write("s.json", suite.to_string());
    let plan = json!({"workloads": [{"suite": "s.json"}], "verify": null});
    let Some(_) = test_rig::tool("python3") else { return };

    project.write("factor", "0.8");
    let finished = project.cycle(plan.clone(), "").worked();
    assert_eq!(
        printed(&finished, "Gain: "),
        "1.250 times (95% interval 1.250 to 1.250), which is real"
    );
    assert!(finished.stderr.contains("measured on the training work"));
    project.write("factor", "2");
    project.cycle(plan, "").failed_with("slower than the baseline");
}

#[test]
fn a_build_that_does_not_rebuild_or_ignores_the_profile_fails() {
    let Some(_) = test_rig::tool("llvm-profdata-19") else { return };
    let (Some(project), Some(_)) = (Project::with_clang(), test_rig::tool("make")) else { return };
    let at_the_end = |first: &str, last: &str| {
        format!(
            "if [ $PGO_PHASE = optimized ]; then {last}; else clang-19 -O2 {{flags}} {first} -o app; fi"
        )
    };
    let cases = [
        (
            "[ -e app ] || clang-19 -O2 app.c -o app".to_owned(),
            "the instrumented build did not rebuild",
        ),
        (at_the_end("app.c", "true"), "it is still instrumented"),
        (
            at_the_end("app.c", "clang-19 -O2 app.c -o app"),
            "the machine code is the same as the baseline's",
        ),
        (
            at_the_end("app.c", "clang-19 -O2 -fcolor-diagnostics {flags} -DCHANGED app.c -o app"),
            "such as those of dispatch, no longer fit",
        ),
        (at_the_end("./app.c", "clang-19 -O2 {flags} app.c -o app"), "spelling of paths"),
        (
            at_the_end(
                "app.c",
                ": > e; llvm-profdata-19 merge e -o e; clang-19 -O2 -fprofile-use=e -DCHANGED app.c -o app",
            ),
            "no profile data available for file",
        ),
        ("gcc -O2 {flags} app.c -o app".to_owned(), "CC=clang"),
        ("echo no such header; exit 2".to_owned(), "no such header"),
    ];
    for (build, cause) in cases {
        project.shell("rm -f app");
        project.cycle(json!({"build": build}), "").failed_with(cause);
        assert_eq!(project.instrumented_files(), "");
    }
}

#[test]
fn a_killed_process_or_a_blocked_shared_file_fails_the_training() {
    let Some(project) = Project::with_clang() else { return };
    let train = |command: &str, is_shared: bool, flags: &str| {
        project.cycle(json!({"workloads": [{"command": command, "shared_file": is_shared}]}), flags)
    };
    let killed = "{binary} work=60; {binary} abort; true";
    train(killed, false, "")
        .failed_with("ended by a signal, abort, _exit or exec: 1")
        .failed_with("The raw profiles are in");
    assert!(train(killed, false, "--lenient").worked().stderr.contains("--lenient let faults"));
    train("true", false, "").failed_with("left no profile");
    let cut = r#"{binary}; truncate -s 200 "$(dirname "$LLVM_PROFILE_FILE")"/*; {binary}"#;
    train(cut, true, "").failed_with("could not write a profile");
}

#[test]
fn a_verification_that_fails_gives_no_gain() {
    let Some(project) = Project::with_clang() else { return };
    assert_eq!(
        project
            .cycle(json!({"verify": {"command": "{binary} say=oops exit=1"}}), "")
            .failed_with("could not be measured")
            .failed_with("oops")
            .stdout,
        ""
    );
}

#[test]
fn forks_that_exit_together_and_reused_ids_lose_no_counts() {
    let Some(project) = Project::with_clang() else { return };
    project.write("app.c", "#include <unistd.h>\n__attribute__((noinline)) void hit(void) { getpid(); }\nint main(int count, char **_) { for (int i = 0; i < 5; i++) fork(); if (count > 1) hit(); }");
    // Naming the folder outright is what a second process with the same id comes to.
    let again = r#"LLVM_PROFILE_FILE=$(echo "$LLVM_PROFILE_FILE" | sed s/%p/7/) {binary} x"#;
    let finished = project
        .cycle(json!({"workloads": [{"command": format!("{again}; {again}")}]}), "--no-measure")
        .worked();
    let report = project.inspect(&format!("'{}'", printed(&finished, "Profile: ")));
    assert!(
        report["hottest"]
            .as_array()
            .unwrap()
            .iter()
            .any(|function| function["name"] == "hit" && function["counts"] == 64),
        "{report}"
    );
}

#[test]
fn a_changed_main_fails_but_another_programs_main_is_only_a_warning() {
    let Some(project) = Project::with_clang() else { return };
    project.write("app.c", "volatile int sink; int main(int count, char **_) { for (int i = 0; i < 9999 * count; i++) { sink = i; EXTRA } }");
    let build = |rest: &str| json!({"build": format!("clang-19 -O2 {{flags}} -DEXTRA= app.c -o app && {rest}")});
    let changed = "clang-19 -O2 {flags} '-DEXTRA=if (sink == 7) sink = 8;'";
    project
        .cycle(
            build(&format!("if [ $PGO_PHASE = optimized ]; then {changed} app.c -o app; fi")),
            "",
        )
        .failed_with("those of main, no longer fit");
    let other = project
        .cycle(build(&format!("cp app.c other.c && {changed} other.c -o other")), "")
        .worked();
    assert!(other.stderr.contains("unless the compiler meant another program"));
}

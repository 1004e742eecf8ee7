//! The optimised build must give the baseline's answers.

use serde_json::{Value, json};

use crate::project::Project;

/// `WRONG` is 1 in the optimised build alone.
fn plan(changes: Value) -> Value {
    let build =
        "w=0; [ $PGO_PHASE = optimized ] && w=1; clang-19 -O2 -DWRONG=$w main.c heavy.c -o app";
    let mut plan = json!({"build": build, "workloads": [{"command": "{binary}"}]});
    plan.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    plan
}

#[test]
fn a_wrong_answer_fails_beside_output_that_varies_and_is_not_delivered() {
    let Some(project) = Project::with_clang() else { return };
    let cases = [
        ("printf(\"%u %d\\n\", heavy(900 + WRONG), getpid());", "where the baseline printed"),
        ("printf(\"%u\\n\", heavy(900 + (WRONG && count == 1)));", "`{binary}` printed"),
        ("if (heavy(900) && WRONG) abort();", "SIGABRT"),
    ];
    for (body, cause) in cases {
        project.write_program(body);
        let finished =
            project.cycle(plan(json!({})), "").failed_with("baseline's answers").failed_with(cause);
        assert!(finished.stdout.is_empty() && !project.path.join("pgo-work/profiled").exists());
        project.shell("./app");
    }
}

#[test]
fn times_and_a_suites_values_may_differ() {
    let Some(project) = Project::with_clang() else { return };
    project.write_program(
        "printf(\"%u in %d ms\\nScore: %d\\n%d\\n\", heavy(900), 5 - WRONG, 7 + WRONG, getpid());",
    );
    project.write(
        "s.json",
        json!({"main": "", "run_count": 1, "results_regexp": "^Score: (.+)"}).to_string(),
    );
    let outcome =
        project.outcome(plan(json!({"workloads": [{"suite": "s.json"}], "verify": null})), "");
    assert_eq!(outcome["answers"], "same");
}

#[test]
fn a_check_covers_what_is_not_printed() {
    let Some(project) = Project::with_clang() else { return };
    project.write_program("fprintf(fopen(\"out\", \"w\"), \"%d\\n\", heavy(900) ? WRONG : 7);");
    assert_eq!(project.outcome(plan(json!({})), "")["answers"], "unchecked");
    let checked = |check: &str| project.cycle(plan(json!({"check": check})), "");
    checked("{binary}; grep -q 0 out").failed_with("exited with code 1");
    checked("{binary}; cat out").failed_with("printed `1` where the baseline printed `0`");
    checked("false").failed_with("fails with the baseline too");
    assert!(checked("{binary}; test -s out").worked().stdout.contains("the check passed"));
}

//! `run-perf commands`.

use serde_json::json;

use crate::desk::Desk;

fn desk() -> Desk {
    Desk::with_suite(json!({}))
}

#[test]
fn two_command_lines_are_compared_by_time_and_memory() {
    let desk = desk();
    let finished = desk.run(
        "commands --format json --run-count 8 './d8 --log=old' './d8 --log=new --allocate=50'",
    );
    let verdicts = finished.verdicts();
    assert!(
        verdicts[0].starts_with("commands/wall_time ")
            && verdicts[1].starts_with("commands/cpu_time ")
    );
    assert_eq!(verdicts[2], "commands/peak_memory regressed");
    assert_eq!(["old", "new"].map(|log| desk.text(log).lines().count()), [9, 9]);
}

#[test]
fn words_arrive_as_written_and_a_shell_serves_both_sides_or_neither() {
    let desk = desk();
    desk.write("note", "#!/bin/sh\nprintf '[%s]' \"$@\" >> notes");
    let finished =
        desk.run(r#"commands --warmup 0 --runs 1 --order fixed "./note '' '$A b'" './note c'"#);
    assert!(finished.stdout.starts_with("Trace ") && finished.stderr.is_empty());
    assert_eq!(desk.text("notes"), "[c][][$A b]");
    let script = desk.run("commands --dry-run './note a' './note b | cat'").stdout;
    assert_eq!(script.matches("/bin/sh -c ").count(), 2, "{script}");
}

#[test]
fn a_command_that_fails_is_given_up_and_gets_no_ratio() {
    let desk = desk();
    for (flags, line, cause) in [
        ("", "./d8 --stderr=oops --exit=4", "oops"),
        ("--timeout 0.05", "./d8 --hang", "timed out"),
        ("", "exit 1", "code 1"),
    ] {
        let finished = desk.run(&format!("commands --format json {flags} '{line}' '{line}'"));
        assert!(finished.verdicts().iter().all(|verdict| verdict.ends_with(" missing")));
        assert!(
            finished.code == Some(1)
                && finished.stderr.contains("3 of 3 runs")
                && finished.stderr.contains(cause),
            "{}",
            finished.stderr
        );
    }
    for (line, cause) in [
        ("./absent", "is not a program"),
        ("./d8 \"a", "unclosed quote"),
        (" ", "is empty"),
        ("./d8 &> log", "--shell bash"),
    ] {
        let refused = desk.run(&format!("commands ./d8 '{line}'"));
        assert!(refused.code == Some(87) && refused.stderr.contains(cause), "{}", refused.stderr);
    }
}

#[test]
fn resuming_says_so_and_notices_a_changed_script() {
    let (desk, line) = (desk(), "commands --runs 2 --journal j --resume ./d8 './d8 app.js'");
    desk.write("app.js", "fast()");
    assert_eq!(desk.run(line).stderr, "");
    assert!(desk.run(line).stderr.contains("taking 2 runs from the journal"));
    desk.write("app.js", "slow()");
    assert!(desk.run(line).stderr.contains("the primary side's app.js was"));
}

#[test]
fn a_broken_command_fails_and_a_sound_one_does_not() {
    let desk = desk();
    let cases = [
        ("absent | cat", "exited with code 127"),
        ("false | cat; true", "A stage of a pipeline"),
        ("cat absent | wc -l && true", "A stage of a pipeline"),
        ("absent >out; rm out", "a command that does not exist"),
        ("(absent | cat) & wait", "a command that does not exist"),
        ("sleep 30 &", "in the background"),
        ("sleep 30 >/dev/null 2>&1 &", "in the background"),
    ];
    for (line, cause) in cases {
        let finished = desk.run(&format!("commands --runs 1 true '{line}'"));
        assert!(
            finished.code == Some(1) && finished.stderr.contains(cause),
            "{line}: {}",
            finished.stderr
        );
    }
    for line in [
        "yes | head -1 && echo >>after",
        "sleep 0.01 & wait",
        "echo a | grep b || true",
        r#"echo "a\nb" | grep -x b"#,
    ] {
        desk.run(&format!("commands --runs 1 --warmup 0 true '{line}'")).worked();
    }
    assert_eq!(desk.text("after"), "\n");
}

#[test]
fn resuming_notices_a_program_inside_a_shell_line_but_not_what_the_line_writes() {
    for line in [
        "./bin/app>out",
        "x=$(bin/app)",
        "PATH=bin:$PATH app >out.js",
        "cd bin && A=1 env ./app | cat",
        "sh -c \"true; bin/app\" >out",
    ] {
        let desk = desk();
        let line = format!("commands -q --runs 1 --journal j --resume true '{line}'");
        desk.write("bin/app", "#!/bin/sh\necho $$");
        desk.write("out", "");
        desk.run(&line).worked();
        assert!(desk.run(&line).worked().stderr.contains("nothing was run"), "{line}");
        desk.write("bin/app", "#!/bin/sh\necho rebuilt");
        let refused = desk.run(&line);
        assert!(
            refused.code == Some(87)
                && refused.stderr.contains("the program app of the candidate was")
        );
    }
}

#[test]
fn a_dry_run_spells_out_control_characters() {
    let script = desk().run("commands --dry-run true 'printf %s a\x1b[2K\rb'").stdout;
    assert!(!script.contains(['\x1b', '\r']), "{script:?}");
    let replayed = std::process::Command::new("sh")
        .args(["-c", &script.replace("cd ", ": ")])
        .output()
        .unwrap();
    assert_eq!(replayed.stdout, b"a\x1b[2K\rb");
}

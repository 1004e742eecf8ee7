use std::fs;

use serde_json::json;
use suite_model::{Arch, Plan};
use suite_runner::{BuildFolderError, Engine, Options, Schedule, find_build_folder};

use crate::{one_side, plan, two_runnables};

fn refusal(plans: impl IntoIterator<Item = Plan>, options: Options) -> String {
    Schedule::new(plans, options).unwrap_err().to_string()
}

#[test]
fn a_command_has_v8s_order_and_no_empty_argument() {
    let mut options = one_side();
    options.sides[0].extra_flags = vec!["--extra".into()];
    let suite = plan(json!({"flags": ["--own", ""], "test_flags": ["a b"], "timeout": 0}));
    let schedule = Schedule::new([suite], options).unwrap();
    let command = &schedule.jobs().next().unwrap().commands[0];
    assert_eq!(command.args, ["--own", "--extra", "m.js", "--", "a b"]);
    assert_eq!(command.timeout.unwrap().as_secs(), 60);
}

#[test]
fn all_that_is_missing_is_named_once_with_its_place() {
    let suite = plan(json!({"main": null, "binary": "nope", "tests": [
        {"name": "A", "main": "m.js", "path": ["absent"]},
        {"name": "B", "main": "m.js", "results_processor": "gone.py"},
    ]}));
    let message = refusal([suite], one_side());
    let lines: Vec<&str> = message.lines().collect();
    assert_eq!(lines.len(), 4, "{message}");
    for (line, expected) in
        lines.iter().zip(["the binary", "the folder", "the processor", "needs Python"])
    {
        assert!(line.contains("S.json:1:") && line.contains(expected), "{line}");
    }
}

#[test]
fn two_engines_that_become_one_command_are_refused() {
    let own = std::env::current_exe().unwrap();
    let mut options = Options::new(Engine::new(own.with_file_name("new")));
    options.sides.insert(0, Engine::new(own.with_file_name("old")));
    let suite = plan(json!({"binary": own.file_name().unwrap().to_str()}));
    assert!(refusal([suite], options).contains("one and the same program"));
}

#[test]
fn suites_that_share_a_trace_must_agree_on_its_units() {
    assert!(
        refusal([plan(json!({})), plan(json!({"units": "ms"}))], one_side())
            .contains("S/A is in \"ms\" here")
    );
    let schedule = Schedule::new([two_runnables(), two_runnables()], one_side()).unwrap();
    let [warning] = schedule.warnings() else { panic!() };
    assert!(warning.message.contains("same names"));
}

#[test]
fn the_build_folder_is_the_only_one_with_an_engine() {
    let out = tempfile::tempdir().unwrap();
    let build = |folder: &str, engine: &str| {
        fs::create_dir(out.path().join(folder)).unwrap();
        fs::write(
            out.path().join(folder).join(engine).with_extension(std::env::consts::EXE_EXTENSION),
            "",
        )
        .unwrap();
    };
    build("build", "cctest");
    build("arm64.release", "node");
    assert!(matches!(find_build_folder(out.path(), Arch::X64), Err(BuildFolderError::NotFound(_))));
    build("Release", "d8");
    assert_eq!(find_build_folder(out.path(), Arch::X64).unwrap(), out.path().join("Release"));
    assert!(matches!(
        find_build_folder(out.path(), Arch::Arm64),
        Err(BuildFolderError::Ambiguous(_))
    ));
}

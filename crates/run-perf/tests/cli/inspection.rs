//! `check`, `list` and `--dry-run`.

use std::process::Command;

use serde_json::{Value, json};

use crate::desk::Desk;

#[test]
fn check_shows_every_file_and_architecture_with_lines() {
    let desk = Desk::with_suite(json!({}));
    desk.write(
        "bad.json",
        "owners: ['o']\nmain: m.js\ntimeout_arm: soon\nresults_regexp: (.)\nflag: []\n",
    );
    let finished = desk.run("check bad.json s.json absent.json");
    let expected = r#"error: `timeout_arm` must be a number of seconds, not the text "soon"
 --> bad.json:3:14
  |
3 | timeout_arm: soon
  |              ^
warning: unknown key `flag` is ignored; did you mean `flags`?
 --> bad.json:5:1
  |
5 | flag: []
  | ^
bad.json: 1 error, 1 warning
s.json: ok
error: cannot read absent.json: No such file or directory (os error 2)
absent.json: 1 error, 0 warnings
"#;
    assert_eq!((finished.code, finished.stdout.as_str()), (Some(87), expected));
    assert_eq!(desk.run("check --arch x64 bad.json").code, Some(0));
    assert_eq!(desk.run("check --arch x64 --strict bad.json").code, Some(87));
}

#[test]
fn check_warns_of_a_folder_that_is_not_there() {
    let finished = Desk::with_suite(json!({"path": ["absent"]})).run("check s.json");
    assert!(finished.code == Some(0) && finished.stdout.contains("absent does not exist"));
    let broken = json!({"results_processor": "gone.py", "results_regexp": "%s("});
    assert!(Desk::with_suite(broken).run("check s.json").stdout.contains("gone.py does not exist"));
}

#[test]
fn list_shows_runnables_and_traces_as_text_or_json() {
    let variants = json!([{"name": "v\n", "units": "ms"}, {"name": "w", "run_count_arm": 1}]);
    let desk = Desk::with_suite(json!({"total": true, "path": ["absent"], "variants": variants}));
    let expected = r"S/v\n (2 runs)
  S/v\n/A [ms]
  S/v\n/Total [ms]
S/w (2 runs)
  S/w/A [score]
  S/w/Total [score]
";
    assert_eq!(desk.run("list s.json").stdout, expected);

    let listed: Value =
        serde_json::from_str(&desk.run("list --arch arm --filter S/w --format json s.json").stdout)
            .unwrap();
    let trace = |name: &str| json!({"name": format!("S/w/{name}"), "graphs": ["S", "w", name], "units": "score"});
    let runnable = json!({"name": "S/w", "graphs": ["S", "w"], "run_count": 1, "traces": [trace("A"), trace("Total")]});
    assert_eq!(listed, json!({"format_version": 1, "runnables": [runnable]}));

    let partial = desk.run("list s.json absent.json");
    assert_eq!((partial.code, partial.stdout.as_str()), (Some(87), ""));
}

#[test]
fn a_suite_saved_on_windows_lists_the_same() {
    let desk = Desk::with_suite(json!({"name": "Größe"}));
    let clean = desk.run("list s.json").stdout;
    let text = format!("\u{feff}{:#}\n\n", desk.json("s.json")).replace('\n', "\r\n");
    desk.write("s.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    assert!(clean.contains("Größe/A") && desk.run("list s.json").stdout == clean);
}

#[test]
fn a_dry_run_changes_nothing_and_prints_a_script_that_works() {
    let desk = Desk::with_suite(
        json!({"name": "S\nexit 9", "flags": ["--log=calls", "--print=$HOME 'a' \"b\" `c`; *"]}),
    );
    let finished = desk.measure("--dry-run --checked-warmup");
    assert_eq!(finished.code, Some(0));
    assert!(!desk.has("calls") && !desk.has("r.json") && !desk.has("cache"));

    let replay = Command::new("sh").args(["-c", &finished.stdout]).output().unwrap();
    assert_eq!(replay.stdout, b"$HOME 'a' \"b\" `c`; *\n");
}

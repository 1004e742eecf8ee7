//! What is refused before the first run.

use serde_json::json;

use crate::desk::Desk;

#[test]
fn each_refusal_gives_its_reason_and_touches_nothing() {
    let desk = Desk::with_suite(json!({}));
    desk.add_mock("out/build/d8");
    desk.add_mock("phone/build/d8");
    desk.write("phone/build/v8_build_config.json", r#"{"is_android": true}"#);
    desk.write("latin.json", b"name: gr\xf6\xdfe");
    desk.write("r.json", "[1]");
    std::fs::write(desk.path.join("plain"), "").unwrap();
    let cases = [
        ("--cpu-governor performance --system-root out", "no CPU has a governor"),
        ("--outdir phone --adb absent", "--adb absent"),
        ("--outdir-secondary phone", "only one is an Android build"),
        ("--outdir absent", "no build found"),
        ("--workspace phone", "no build found"),
        ("--d8-path sh", "did you mean /"),
        ("--d8-path plain", "is not executable"),
        ("--d8-path d8 --outdir-secondary out", "not both"),
        ("--d8-path d8 --d8-compat", "is not node"),
        ("--json-test-results-secondary x.json", "give --outdir-secondary"),
        ("--json-test-results absent/r.json", "cannot write absent/r.json"),
        ("--json-test-results ./s.json", "which is a suite"),
        ("--outdir-secondary out --json-test-results-secondary out/../r.json", "the other side's"),
        ("--d8-path d8 --json-test-results d8", "which is the engine"),
        ("--extra-flags --prof", "tick processor"),
        ("--python absent", "--python absent"),
        ("--affinitize 1-0", "not a core"),
        ("--affinitize 1023", if cfg!(target_os = "linux") { "core 1023" } else { "Linux only" }),
        ("--confidence-level nan", "finite"),
        ("--arch mips", "riscv64"),
        ("--d", "ambiguous"),
        ("latin.json", "latin.json:1:9: this is not valid UTF-8"),
        ("out", "cannot read out"),
    ];
    for (flags, expected) in cases {
        let finished = desk.run(&format!("--json-test-results r.json s.json {flags}"));
        assert!(
            finished.code == Some(87) && finished.stderr.contains(expected),
            "{flags}: {}",
            finished.stderr
        );
        assert!(!desk.has("calls") && desk.json("r.json") == json!([1]), "{flags}");
    }
}

#[test]
fn a_broken_suite_and_anothers_missing_binary_show_together() {
    let desk = Desk::with_suite(json!({"binary": "nope"}));
    desk.write("bad.json", "{\n  main: [\n");
    let finished = desk.measure("bad.json");
    assert!(
        finished.stderr.contains("bad.json:2:9") && finished.stderr.contains("nope does not exist")
    );
}

//! `run-perf compare`, on files as V8's runner writes them.

use serde_json::{Value, json};

use crate::desk::Desk;

pub(crate) const HOSTILE: &str = "<b>|x\n*`\u{1b}";

/// The second trace is 20% worse in `new.json`.
pub(crate) fn stored(extra: &[Value]) -> Desk {
    let desk = Desk::new();
    for (file, factor, extra) in [("old.json", 1.0, &[][..]), ("new.json", 1.2, extra)] {
        let values =
            |factor: f64| Vec::from_iter((0..8).map(|run| factor * (100.0 + f64::from(run) / 8.0)));
        let texts = Vec::from_iter(values(1.0).iter().map(f64::to_string));
        let own = [
            json!({"graphs": ["S", "same"], "units": "score", "results": texts, "stddev": ""}),
            json!({"graphs": ["S", HOSTILE], "units": "ms", "results": values(factor), "stddev": ""}),
        ];
        desk.write(file, json!({"traces": ([&own[..], extra].concat()), "errors": []}).to_string());
    }
    desk
}

#[test]
fn unpaired_results_come_with_a_warning_and_paired_ones_must_match() {
    let desk = stored(&[]);
    let unpaired = desk.run("compare --format json old.json new.json");
    assert_eq!(
        unpaired.verdicts(),
        ["S/same unchanged".to_owned(), format!("S/{HOSTILE} regressed")]
    );
    assert!(unpaired.code == Some(0) && unpaired.stderr.contains("drift"));
    let paired = desk.run("compare --paired --format json old.json new.json");
    assert_eq!((paired.verdicts(), paired.stderr.as_str()), (unpaired.verdicts(), ""));

    desk.write("short.json", desk.text("new.json").replace("120.0,", ""));
    let refused = desk.run("compare --paired old.json short.json");
    assert!(
        refused.code == Some(87)
            && refused.stdout.is_empty()
            && refused.stderr.contains("the baseline has 8 values, and the candidate 7")
    );
    assert_eq!(desk.run("compare old.json short.json").code, Some(0));
}

#[test]
fn a_missing_trace_outranks_a_regression_at_the_gate() {
    let desk = stored(&[json!({"graphs": ["new"], "units": "ms", "results": [1]})]);
    let code = |line: &str| desk.run(&format!("compare --paired {line}")).code.unwrap();
    assert_eq!(
        ["", "--fail-on-regression 5"].map(|gate| code(&format!("{gate} new.json old.json"))),
        [0, 1]
    );
    assert_eq!(code("--fail-on-regression 5 old.json new.json"), 3);
}

#[test]
fn names_stay_text_in_the_table_and_in_markdown() {
    let desk = stored(&[]);
    let expected = r"
Trace                       Baseline  Candidate  Units  Pairs  Change      95% interval  Verdict
S/same                         100.4      100.4  score      8      0%          0% to 0%  unchanged
S/<b>|x\n*`\u{1b}              100.4      120.5  ms         8  +20.0%  +20.0% to +20.0%  regressed
Geometric mean of 2 traces                                      +9.5%    +9.5% to +9.5%  regressed (lower is better)

1 regressed, 1 unchanged.
";
    assert_eq!(desk.run("compare --paired old.json new.json").stdout, expected[1..]);
    let markdown = desk
        .run("compare --paired --format markdown --fail-on-regression 5 old.json new.json")
        .stdout;
    let name = r"S/&lt;b&gt;\|x\\n\*\`\\u{1b}";
    assert!(
        markdown.starts_with(&format!(
            "### 1 regressed, 1 unchanged\n\n**The gate fails. Worse by more than 5%: {name}.**\n"
        )),
        "{markdown}"
    );
    assert!(
        markdown.contains(&format!("| --- |\n| {name} | 100.4 | 120.5 | ms | 8 | +20.0% |")),
        "{markdown}"
    );
}

#[test]
fn bad_files_and_flags_are_named() {
    let desk = stored(&[]);
    desk.write("suite.json", r#"{"name": "S"}"#);
    desk.write("stdout", "Primary results: {}");
    let cases = [
        ("old.json absent.json", "absent.json"),
        ("suite.json new.json", "suite.json is not a usable results file"),
        ("stdout new.json", "with --json-test-results"),
        ("--html old.json old.json new.json", "which is the baseline"),
        ("--tolerance=-1 old.json new.json", "not a percentage"),
        ("--strict old.json new.json", "--fail-on-regression"),
        ("--higher-is-better S --lower-is-better ms old.json new.json", "both fit S/"),
    ];
    for (line, cause) in cases {
        let finished = desk.run(&format!("compare {line}"));
        assert!(
            finished.code == Some(87) && finished.stderr.contains(cause),
            "{line}: {}",
            finished.stderr
        );
    }
    assert!(
        desk.run("compare --lower-is-better typo old.json new.json")
            .stderr
            .contains("fits no trace")
    );
}

#[test]
fn a_gate_cannot_decide_a_change_of_unknown_direction() {
    let desk = stored(&[]);
    for file in ["old.json", "new.json"] {
        desk.write(file, desk.text(file).replace("\"ms\"", "\"widgets\""));
    }
    let finished = desk.run("compare --paired --fail-on-regression 5 old.json new.json");
    assert!(finished.code == Some(4) && finished.stderr.contains("or --higher-is-better"));
}

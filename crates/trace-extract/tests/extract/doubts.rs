//! Values that may not be what a suite meant, and the ways to say what is meant.

use trace_extract::{Choice, Extractor, Pattern, Reading, Rule, Trace};

fn read_by(rule: Rule, text: &str) -> Reading {
    Extractor::new(&[Trace::measured(vec!["T".into()], "ms".into(), rule)]).read(text).remove(0)
}

fn rule(pattern: &str) -> Rule {
    Rule::new(Pattern::new(pattern).unwrap())
}

#[test]
fn a_part_of_a_number_is_in_doubt_and_its_line_is_quoted() {
    let cases = [
        (r"T: ([\d.]+)", "T: 1,999.5 ms"),
        (r"T: ([\d.]+).*$", "T: 1,999.5 ms"),
        (r"T: ([\d.]+)", "T: 1.999,5 ms"),
        (r"T: ([\d.]+)", "T: 2,5 ms"),
        (r"T: ([\d.]+)", "T: 1.5e+03 ms"),
        (r"T: ([\d.]+)", "T: 1m30.5s"),
        (r"T: ([\d.]+)", "T: 1:30.5"),
        (r"T: (\d+)", "T: 12.75 ms"),
        (r"T: (\d+)", "T: 12_000"),
        (r"T:.*(\d+) ms", "T: 1234 ms"),
        (r"([\d.]+) ms", "T: 1,234 ms"),
        (r"([\d.]+) ms", "T: -4 ms"),
        (r"([\d.]+)s", "real 1m2.5s"),
        (r"(\d+)s$", "built in 1m 5s"),
        (r"(\d+)ms", "T: 2s 200ms"),
        (r"^(\d+)(?P<unit>\w+)", "1min 55s per loop"),
        (r"Elapsed.*:([\d.]+)$", "Elapsed (m:ss): 1:05.10"),
        (r"(\d+) +cycles", "1’234’567 cycles"),
        (r"T: (\d+)", "T: 500 ops/s"),
    ];
    for (pattern, line) in cases {
        let reading = read_by(rule(pattern), &format!("start\n{line}\nend\n"));
        assert!(reading.value.is_some(), "{pattern} on {line}");
        assert!(reading.doubt.is_some_and(|doubt| doubt.contains(line)), "{pattern} on {line}");
    }
}

#[test]
fn a_whole_number_is_not() {
    let cases = [
        (r"T: ([\d.]+)", "T: 15ms, 3 runs"),
        (r"T: (\d+)", "T: 15. Done"),
        (r"T: (.+)$", "T: 15\r"),
        (r"^T,(\d+),", "T,120,345"),
        (r"^T,([\d.]+)", "T,1.25,345"),
        (r"T: (\d+)\.\d+", "T: 12.75"),
        (r"T1:(\d+)", "T1:12"),
        (r"Elapsed.*:([\d.]+)$", "Elapsed (m:ss): 0:55.10"),
        (r"([\d.]+)us", "1.2ms 900us"),
        (r"([\d.]+)s", "real 0m2.5s"),
        (r"(\d+) ms", "T: 5 ms (at least 3 ms)"),
        (r"^T: (.+)$", "T: 5\nT: 5.0\nT: done"),
    ];
    for (pattern, text) in cases {
        let reading = read_by(rule(pattern), text);
        assert_eq!((reading.value.is_some(), reading.doubt), (true, None), "{pattern} on {text}");
    }
}

#[test]
fn several_matches_are_in_doubt_until_the_rule_chooses() {
    let text = "T: 50\nT: 4\nT: 1\nT: 10\n";
    for pattern in [r"^T: (.+)$", r"(?<=T: )(\d+)"] {
        let reading = read_by(rule(pattern), text);
        assert_eq!(reading.value, Some(50.0));
        assert!(reading.doubt.unwrap().contains(r#""T: 50" and "T: 4""#));

        let values = Choice::BY_NAME.map(|(_, choice)| {
            let mut rule = rule(pattern);
            (rule.choice, rule.skip) = (Some(choice), 1);
            let reading = read_by(rule, text);
            assert_eq!(reading.doubt, None);
            reading.value.unwrap()
        });
        assert_eq!(values, [4.0, 10.0, 1.0, 10.0, 5.0, 4.0, 15.0]);
    }
    let mut all_skipped = rule(r"^T: (.+)$");
    all_skipped.skip = 4;
    assert!(read_by(all_skipped, text).value_error.unwrap().contains("did not match"));
}

#[test]
fn a_captured_unit_is_converted() {
    let read = |text| read_by(rule(r"^T: ([\d.]+) ?(?P<unit>\S*)$"), text);
    for (text, value) in [("T: 2 s", 2000.0), ("T: 500µs", 0.5), ("T: 3 msec", 3.0), ("T: 7", 7.0)]
    {
        assert!((read(text).value.unwrap() - value).abs() < 1e-9, "{text}");
    }
    assert!(read("T: 2 MB").value_error.unwrap().contains(r#"the unit "MB""#));
    assert_eq!(read_by(rule(r"^T \((?P<unit>\w+)\): (.+)$"), "T (s): 2").value, Some(2000.0));
}

#[test]
fn the_printed_unit_is_known_by_any_spelling() {
    let key = |text: &str| read_by(rule(r"^T: ([\d.]+)"), text).printed_unit.unwrap().key;
    for (one, other) in
        [("T: 1 us", "T: 2µs"), ("T: 1 second", "T: 2 seconds"), ("T: 1 ok", "T: 2")]
    {
        assert_eq!(key(one), key(other));
    }
    for form in [
        "T: 1 ± 0.2 U/op",
        "T: 1 (U)",
        "T: 1 | U |",
        "Name (time in U)\nT: 1",
        "{\nT: 1,\n\"unit\": \"U\"}",
    ] {
        let [one, other] = ["us", "ms"].map(|unit| form.replace('U', unit));
        assert_ne!(key(&one), key(&other), "{form}");
    }
    for (one, other) in [("T: 1 ns", "T: 1 µs"), ("T: 1 MB/s", "T: 1 GB/s"), ("T: 1.2k", "T: 900")]
    {
        assert_ne!(key(one), key(other));
    }
}

#[test]
fn a_default_is_in_doubt_and_so_is_a_total_of_it() {
    let mut with_default = rule(r"^T: (.+)$");
    with_default.default = Some(1.0);
    let traces = [
        Trace::measured(vec!["T".into()], "ms".into(), with_default),
        Trace::total(Vec::new(), "ms".into(), vec![Some(0)]),
    ];
    let in_doubt =
        |text| Extractor::new(&traces).read(text).iter().filter(|own| own.doubt.is_some()).count();
    assert_eq!([in_doubt("T: 1"), in_doubt("TypeError")], [0, 2]);
}

#[test]
fn the_nearest_line_shares_the_most_words_with_the_pattern() {
    let pattern = Pattern::new(r"^Richards\(Score\): (\d+)$").unwrap();
    let nearest = pattern.nearest_line("start 1\nrichards: 5\nSplay: 7\n").unwrap();
    assert_eq!(nearest.line, "richards: 5");
    assert_eq!(pattern.nearest_line("\n \n"), None);
}

use trace_extract::{
    Extractor, Pattern, Reading, Rule, TemplateError, Trace, fill_template, parse_number,
};

fn trace(name: &str, pattern: &str, default: Option<f64>) -> Trace {
    let mut rule = Rule::new(Pattern::new(pattern).unwrap());
    rule.default = default;
    Trace::measured(vec!["S".into(), name.into()], "ms".into(), rule)
}

fn with_total() -> [Trace; 3] {
    let total = Trace::total(vec!["S".into()], "ms".into(), vec![Some(0), Some(1)]);
    [trace("A", r"A(\S+)", None), trace("B", r"B(\S+)", None), total]
}

#[test]
fn numbers_are_pythons() {
    let good = [("1_0.0_1", 10.01), ("+.5", 0.5), ("5.", 5.0), ("\u{a0}35e1\n", 350.0)];
    for (text, value) in good {
        assert_eq!(parse_number(text), Some(value), "{text}");
    }
    for text in
        ["", ".", "_1", "1_", "1__0", "1_.0", "0x10", "1,5", "5 ms", "1 0", "²", "٣", "\x1c5"]
    {
        assert_eq!(parse_number(text), None, "{text}");
    }
}

#[test]
fn a_default_stands_in_only_for_no_match() {
    let traces = [trace("A", r"A(\S+)?", Some(3.0))];
    let mut extractor = Extractor::new(&traces);
    let values = ["", "A", "A4", "Ax", "Anan", "A1e400"].map(|text| extractor.read(text)[0].value);
    assert_eq!(values, [Some(3.0), Some(3.0), Some(4.0), None, None, None]);
}

#[test]
fn a_total_is_the_geometric_mean_of_positive_values() {
    let traces = with_total();
    let mut extractor = Extractor::new(&traces);
    assert!((extractor.read("A2 B8")[2].value.unwrap() - 4.0).abs() < 1e-12);
    for (text, error) in [("A2", "Not all traces"), ("A0 B8", "zero"), ("A-2 B-8", "negative")] {
        let total = extractor.read(text).remove(2);
        assert_eq!(total.value, None);
        assert!(total.value_error.unwrap().contains(error), "{text}");
    }
}

#[test]
fn a_trace_without_text_is_silent_and_so_is_its_total() {
    let readings =
        Extractor::new(&with_total()).read_each(|index| (index == 0).then_some("A2"), || false);
    assert_eq!(readings[0].value, Some(2.0));
    assert_eq!(readings[1..], [Reading::default(), Reading::default()]);
}

#[test]
fn runaway_backtracking_is_an_error_and_never_the_default() {
    let traces = [trace("A", r"(a|a|aa)*\1(?=b)c", Some(3.0))];
    let reading = Extractor::new(&traces).read(&"a".repeat(80)).remove(0);
    assert_eq!(reading.value, None);
    assert!(reading.value_error.unwrap().contains("limit on backtracking"));
}

#[test]
fn a_slow_search_that_takes_few_steps_can_be_stopped() {
    let traces = [trace("A", r"(?=.*Score)\D*(\d+)", Some(3.0))];
    let text = "x".repeat(1 << 20);
    let reading = Extractor::new(&traces).read_each(|_| Some(&text), || true).remove(0);
    assert!(reading.value.is_none() && reading.value_error.unwrap().contains("interrupted"));
}

#[test]
fn a_match_is_found_wherever_it_starts() {
    let traces = [trace("A", r"(?<=é)(\d+)", None)];
    let mut extractor = Extractor::new(&traces);
    for padding in 1..600 {
        assert_eq!(
            extractor.read(&("é".repeat(padding) + "12 é3"))[0].value,
            Some(12.0),
            "{padding}"
        );
    }
}

#[test]
fn a_long_output_does_not_trip_the_backtracking_limit() {
    let traces = [trace("A", r"(?<=A: )(\d+)", None)];
    let text = "1234567 \n".repeat(200_000) + "A: 5";
    assert_eq!(Extractor::new(&traces).read(&text)[0].value, Some(5.0));
}

#[test]
fn templates_take_exactly_one_name() {
    assert_eq!(fill_template("%s/%%s", "a b_<é>").as_deref(), Ok(r"a\ b_<é>/%s"));
    assert_eq!(fill_template("%%s", "a"), Err(TemplateError::NoPlaceholder));
    assert_eq!(fill_template("%s%s", "a"), Err(TemplateError::SeveralPlaceholders));
    assert_eq!(fill_template("%s: (.+)%$", "a"), Err(TemplateError::LonePercent));
}

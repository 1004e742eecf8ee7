use trace_extract::{Extractor, Pattern, Rule, Trace};

/// The value, or why there is none.
fn search(pattern: &str, text: &str) -> Result<f64, String> {
    let rule = Rule::new(Pattern::new(pattern).unwrap());
    let traces = [Trace::measured(vec!["T".into()], "ms".into(), rule)];
    let reading = Extractor::new(&traces).read(text).remove(0);
    reading.value.ok_or_else(|| reading.value_error.unwrap())
}

#[test]
fn a_compiled_pattern() {
    // Each letter takes 32 bytes, and the rest of the automaton a few more.
    let of_letters = |count: usize| Pattern::new(&format!("(a{{{count}}})"));
    of_letters(327_000).unwrap();
    assert!(of_letters(327_681).unwrap_err().to_string().contains("limit of 10 MiB"));
}

#[test]
fn steps() {
    // It goes back once for each way to cut the letters in three: n² / 2 times.
    let of_letters =
        |count| search(r"\A(?:(?:a(?=.))*(?:a(?=.))*!|a*(\d))", &("a".repeat(count) + "5"));
    assert_eq!(of_letters(4460), Ok(5.0));
    assert!(of_letters(4473).unwrap_err().contains("limit on backtracking"));
}

#[test]
fn open_choices() {
    // Each letter leaves one open.
    let of_letters = |count| search(r"(?:a(?=.))*(\d)", &("a".repeat(count) + "5"));
    assert_eq!(of_letters(999_990), Ok(5.0));
    assert!(of_letters(1_000_001).unwrap_err().contains("limit on backtracking"));
}

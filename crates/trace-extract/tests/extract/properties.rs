use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use trace_extract::{Extractor, Pattern, Rule, Trace, fill_template, parse_number};

use crate::capture;

const TOKENS: &str = r"( ) ) (?: (?= (?<! (?> (?P<n> (?P=n) (?(1) (?i: (?a: (?x: (?# [ [^ ] - | * + ?
    { } {2} {,2} , . ^ $ \ \b \B \d \W \s \Z \1 \0 \x4 \N{ a 1 é && # ~~";

proptest! {
    #![proptest_config(test_rig::seeded(500))]

    #[test]
    fn a_filled_template_matches_exactly_its_name(name in r"[ -~\n\t\x0b\x0cé²]{1,12}") {
        let pattern = fill_template(r"\A%s=(\d)\Z", &name).unwrap();
        prop_assert_eq!(capture(&pattern, &format!("{name}=5")), Some("5".to_owned()));
        prop_assert_eq!(capture(&pattern, &format!("{name}x=5")), None);
    }

    #[test]
    fn a_class_holds_its_members_and_no_others(
        members in "[a-c&~|:\\[ #]{1,6}",
        probe in "[a-d&~|:\\[ #]",
        negated: bool,
    ) {
        let pattern = format!("([{}{members}])", if negated { "^" } else { "" });
        prop_assert_eq!(capture(&pattern, &probe).is_some(), members.contains(&probe) != negated);
    }

    #[test]
    fn numbers_survive_printing(number: f64) {
        prop_assert_eq!(parse_number(&format!(" {number:e}\r")), Some(number));
        prop_assert_eq!(parse_number(&format!("{number}")), Some(number));
    }
}

proptest! {
    #![proptest_config(test_rig::seeded(10_000))]

    #[test]
    fn a_pattern_that_passes_the_check_can_be_searched_with(
        tokens in vec(select(TOKENS.split_whitespace().collect::<Vec<_>>()), 1..7),
        text in "[a1é² \n]{0,5}",
    ) {
        if let Ok(pattern) = Pattern::new(&format!("({})", tokens.concat())) {
            let traces = [Trace::measured(vec![], String::new(), Rule::new(pattern))];
            let error = Extractor::new(&traces).read(&text).remove(0).value_error;
            prop_assert!(!error.unwrap_or_default().contains("abandoned"));
        }
    }
}

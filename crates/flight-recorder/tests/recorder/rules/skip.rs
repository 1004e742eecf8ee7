use super::gloo;

#[test]
fn a_skip_is_found_where_it_happened_and_not_where_it_shows() {
    let (sound, skipper) =
        ("ar@1 ar@2 ".repeat(4) + "ar@1 ar@2?", "ar@1 ar@2 ".repeat(3) + "ar@2 ar@1 ar@2");
    assert_eq!(gloo(&[&sound, &skipper, &sound]).verdict(), "mismatch SkippedCollective 1 world#7");
}

#[test]
fn a_rank_that_always_calls_from_elsewhere_has_not_skipped() {
    let (sound, other) = ("ar@1 ar@2 ".repeat(4) + "ar@1?", "ar@7 ar@8 ".repeat(4));
    assert_eq!(gloo(&[&sound, &other, &sound]).verdict(), "hang StuckRank 1 world#9");
}

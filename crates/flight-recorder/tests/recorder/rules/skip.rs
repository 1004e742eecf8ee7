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

#[test]
fn a_rank_that_adds_a_call_has_not_skipped_one() {
    let past = "ar@1 ar/2@2 ar/3@3 ".repeat(3);
    let (sound, saver) = (format!("{past}barrier@9"), format!("{past}barrier@5 barrier@9?"));
    assert_eq!(gloo(&[&saver, &sound, &sound]).verdict(), "mismatch ExtraCollective 0 world#10");
    let (sound, repeater) = (format!("{past}ar@1?"), format!("{past}ar/3@3?"));
    assert_eq!(gloo(&[&sound, &sound, &repeater]).verdict(), "mismatch ExtraCollective 2 world#10");
}

#[test]
fn calls_that_pair_wrongly_are_found_though_nothing_hangs() {
    let sound = "ar@1 ar@2 ar@3 ".repeat(6);
    let skipper =
        "ar@1 ar@2 ar@3 ".repeat(3) + "ar@2 ar@3 " + &"ar@1 ar@2 ar@3 ".repeat(2) + "ar@1";
    assert_eq!(
        gloo(&[&sound, &skipper, &sound]).verdict(),
        "mismatch SkippedCollective 1 world#10"
    );
    let swapper = "ar@1 ar@2 ar@3 ".repeat(5) + "ar@2 ar@1 ar@3";
    assert_eq!(
        gloo(&[&sound, &swapper, &sound, &sound]).verdict(),
        "mismatch OperationMismatch 1 world#16"
    );
}

#[test]
fn ranks_may_take_turns_at_another_line() {
    let rank = |own| {
        (0..12).map(|turn| if turn % 4 == own { "ar@1 " } else { "ar@2 " }).collect::<String>()
    };
    assert_eq!(gloo(&[&rank(0), &rank(1), &rank(2), &rank(3)]).verdict(), "healthy");
}

#[test]
fn a_rank_whose_all_to_all_is_sometimes_empty_has_skipped_nothing() {
    let steps = || {
        (0..24).map(|step| if step % 7 == 5 { "all_to_all/0 ar@2 " } else { "all_to_all ar@2 " })
    };
    let (sound, odd): (String, String) =
        (steps().collect(), steps().skip(4).chain(steps().take(4)).collect());
    assert_eq!(gloo(&[&sound, &odd, &sound, &sound]).verdict(), "healthy");
}

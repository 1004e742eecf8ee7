use proptest::prelude::*;
use result_compare::{Interval, Note, Pairing, Verdict};

use crate::{compared, paired, wobbly};

#[test]
fn very_few_runs_prove_nothing() {
    for (old, new) in
        [(&[1.0][..], &[9.0][..]), (&[1.0], &[1.0]), (&[1.0; 2], &[1.0; 2]), (&[1.0; 2], &[2.0; 2])]
    {
        let row = paired("ms", old, new);
        assert_eq!(
            (row.change.verdict, row.change.interval, row.note),
            (Verdict::Inconclusive, None, Some(Note::TooFewRuns))
        );
        assert!(row.change.ratio.is_some());
    }
    assert_eq!(paired("ms", &[10.0, 11.0], &[12.0, 12.5]).change.verdict, Verdict::Inconclusive);
}

#[test]
fn constants_are_exact_and_surer_with_more_runs() {
    let same = paired("bytes", &[4096.0; 3], &[4096.0; 3]).change;
    assert_eq!(
        (same.verdict, same.interval),
        (Verdict::Unchanged, Some(Interval { low: 1.0, high: 1.0 }))
    );
    let varying = [10.0, 12.0, 11.0, 15.0];
    assert_eq!(paired("ms", &varying, &varying).change.verdict, Verdict::Unchanged);
    let grown = |runs| paired("bytes", &vec![1000.0; runs], &vec![1100.0; runs]).change;
    assert!(
        grown(3).verdict == Verdict::Regressed
            && (grown(3).p_value.unwrap() - 1.0 / 32.0).abs() < 1e-12
    );
    assert!(grown(10).p_value.unwrap() < 1e-5);
    assert_eq!(paired("bytes", &[100.0; 5], &[101.0; 5]).change.verdict, Verdict::Unchanged);
}

#[test]
fn a_coarse_clock_does_not_pass_for_precision() {
    let mut new = [10.0; 10];
    new[..2].fill(11.0);
    assert_eq!(paired("ms", &[10.0; 10], &new).change.verdict, Verdict::Inconclusive);
    let jittered = [1.0, 0.999_999_999_999_9, 1.000_000_000_000_2, 1.0, 1.1];
    assert_eq!(
        paired("ms", &jittered, &jittered.map(|value| 2.1 - value)).change.verdict,
        Verdict::Inconclusive
    );
}

#[test]
fn one_disturbed_run_among_constants_hides_nothing() {
    let with_last = |value, last| Vec::from_iter([value; 9].into_iter().chain([last]));
    let cases = [
        (100.0, with_last(200.0, 500.0), Verdict::Regressed),
        (0.0, with_last(50.0, 0.0), Verdict::Regressed),
        (100.0, with_last(100.0, 500.0), Verdict::Unchanged),
    ];
    for (old, new, verdict) in cases {
        let change = paired("ms", &[old; 10], &new).change;
        assert!(
            change.verdict == verdict
                && (verdict == Verdict::Unchanged || change.p_value < Some(1e-4)),
            "{change:?}"
        );
    }
    let mut disturbed = [110.0; 10];
    disturbed[4] = 170.0;
    assert_eq!(paired("ms", &[100.0; 10], &disturbed).change.verdict, Verdict::Regressed);
}

#[test]
fn zeros_and_negative_values_are_compared_by_difference() {
    let outcome = |old: &[f64], new: &[f64]| {
        let row = paired("ms", old, new);
        assert_eq!(row.note, Some(Note::ByDifference));
        (row.change.verdict, row.change.ratio, row.change.difference.unwrap().round())
    };
    assert_eq!(outcome(&[0.0; 9], &[0.0; 9]), (Verdict::Unchanged, None, 0.0));
    assert_eq!(outcome(&[0.0; 9], &[5.0; 9]), (Verdict::Regressed, None, 5.0));
    assert_eq!(outcome(&[5.0; 9], &[0.0; 9]), (Verdict::Improved, Some(0.0), -5.0));
    assert_eq!(
        outcome(&wobbly(-100.0, 0.01, 0.0), &wobbly(-90.0, 0.01, 2.0)),
        (Verdict::Regressed, None, 10.0)
    );
    assert_eq!(
        outcome(&[-1.0, 1.0, 0.0, 2.0], &[1.0, -1.0, 2.0, 0.0]),
        (Verdict::Inconclusive, None, 0.0)
    );
}

proptest! {
    #![proptest_config(test_rig::seeded(2000))]

    #[test]
    fn any_finite_values_give_finite_answers_that_mirror(
        pairs in prop::collection::vec([any_value(), any_value()], 1..14), is_paired: bool,
    ) {
        let [old, new] = [0, 1].map(|side| Vec::from_iter(pairs.iter().map(|pair| pair[side])));
        let pairing = if is_paired { Pairing::Paired } else { Pairing::Unpaired };
        let comparison = compared(&[("there", "ms", &old, &new), ("back", "ms", &new, &old)], pairing);
        let overall = comparison.overalls.iter().map(|overall| &overall.change);
        for change in comparison.rows.iter().map(|row| &row.change).chain(overall) {
            for (value, ends) in [(change.ratio, change.interval), (change.difference, change.difference_interval)] {
                prop_assert!(value.is_none_or(f64::is_finite));
                prop_assert!(ends.is_none_or(|ends| ends.low.is_finite() && ends.high.is_finite() && (ends.low..=ends.high).contains(&value.unwrap())));
            }
            prop_assert!(change.p_value.is_none_or(|p| (0.0..=1.0).contains(&p)));
        }
        let [there, back] = [0, 1].map(|row| comparison.rows[row].change.p_value.unwrap_or(1.0));
        prop_assert!((there - back).abs() < 1e-6);
    }
}

fn any_value() -> impl Strategy<Value = f64> {
    prop_oneof![8 => (1..4).prop_map(f64::from), 8 => 1e-3..1e3, 1 => prop::sample::select(&[0.0, -1.0, f64::MAX, f64::MIN, 5e-324][..])]
}

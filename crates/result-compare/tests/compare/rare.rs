//! Slow paths, failed attempts, new benchmarks and doubts, as verdicts and at the gate.

use std::time::Duration;

use result_compare::{Comparison, Decision, Gate, Pairing, Settings, Verdict, compare};
use result_tracker::{Results, RunId, Sample};

use crate::{add, compared, sides, wobbly};

/// 120 values about 100. One in `every` is multiplied by `factor`, from the run `first`.
fn with_path(first: usize, every: usize, factor: f64) -> Vec<f64> {
    let value = |run: usize| {
        let level = if run % every == first { 100.0 * factor } else { 100.0 };
        level * (1.0 + 0.002 * (run as f64 * 2.4 + first as f64).sin())
    };
    (0..120).map(value).collect()
}

fn ruled(comparison: &Comparison) -> (Verdict, Decision) {
    (comparison.rows[0].change.verdict, Gate::new(0.03).judge(comparison).decision())
}

fn compared_sides(old: &Results, new: &Results) -> Comparison {
    compare(old, new, &Settings::new(Pairing::Paired)).unwrap()
}

#[test]
fn a_slow_path_counts_against_the_side_that_takes_it_more() {
    use Decision::{Passes, Regressed as Fails, Undecided};
    use Verdict::*;
    let steady = with_path(0, 6, 1.0);
    let faster = Vec::from_iter(with_path(1, 6, 10.0).iter().map(|value| 0.9 * value));
    let cases = [
        ("ms", steady.clone(), with_path(1, 6, 10.0), Regressed, Fails),
        ("score", steady.clone(), with_path(1, 6, 0.1), Regressed, Fails),
        ("ms", steady.clone(), faster, Regressed, Fails),
        ("ms", with_path(0, 40, 10.0), with_path(1, 5, 10.0), Regressed, Fails),
        ("ms", with_path(0, 6, 1.2), with_path(1, 6, 20.0), Regressed, Fails),
        ("ms", steady.clone(), with_path(1, 6, 1.12), Regressed, Passes),
        ("ms", steady.clone(), with_path(1, 40, 10.0), Inconclusive, Undecided),
        ("widgets", steady.clone(), with_path(1, 6, 10.0), Changed, Undecided),
        ("ms", with_path(0, 6, 10.0), with_path(1, 6, 1.0), Improved, Passes),
        ("ms", with_path(0, 6, 10.0), with_path(3, 6, 10.0), Unchanged, Passes),
        ("ms", steady, with_path(1, 120, 10.0), Unchanged, Passes),
    ];
    for pairing in [Pairing::Paired, Pairing::Unpaired] {
        for (case, (units, old, new, verdict, decision)) in cases.iter().enumerate() {
            let comparison = compared(&[("T", units, old, new)], pairing);
            assert_eq!(ruled(&comparison), (*verdict, *decision), "case {case}, {pairing:?}");
        }
    }
}

#[test]
fn so_do_failed_attempts() {
    let with_failures = |counts: [u64; 2]| {
        let (mut old, mut new) =
            sides(&[("S/T", "ms", &wobbly(100.0, 0.002, 0.0), &wobbly(90.0, 0.002, 2.0))]);
        for (results, failures) in [&mut old, &mut new].into_iter().zip(counts) {
            let runnable = results.runnable_mut(&["S".into()], Duration::ZERO);
            runnable.durations = vec![Duration::ZERO; 40];
            runnable.failures = failures;
        }
        ruled(&compared_sides(&old, &new))
    };
    assert_eq!(with_failures([0, 20]), (Verdict::Regressed, Decision::Regressed));
    assert_eq!(with_failures([0, 3]), (Verdict::Inconclusive, Decision::Undecided));
    for alike in [[0, 1], [9, 11], [20, 0]] {
        assert_eq!(with_failures(alike), (Verdict::Improved, Decision::Passes));
    }
}

#[test]
fn a_benchmark_that_only_the_candidate_has_is_new() {
    let values = wobbly(100.0, 0.002, 0.0);
    let (mut old, mut new) =
        sides(&[("S/Printed", "ms", &[], &values), ("S/Old", "ms", &values, &values)]);
    old.add_error(r#"Regexp "^Printed: (.+)$" did not match for test S/Printed."#);
    add(&mut new, "S/Planned", "ms", &values);
    assert_eq!(ruled(&compared_sides(&old, &new)), (Verdict::New, Decision::Passes));
    assert_eq!(
        ruled(&compared_sides(&Results::default(), &new)),
        (Verdict::New, Decision::Incomplete)
    );
    old.add_error("S failed in 1 of 20 runs");
    assert_eq!(ruled(&compared_sides(&old, &new)), (Verdict::Missing, Decision::Incomplete));
}

#[test]
fn nothing_is_guessed_of_assumed_or_changing_units() {
    let side = |value: f64, is_assumed: bool, printed: &str| {
        let mut results = Results::default();
        for run in 0..10 {
            let mut sample = Sample::new(RunId(run), value);
            sample.remarks.units_are_assumed = is_assumed;
            sample.remarks.printed_unit = Some(printed.to_owned());
            results.add_sample(&["T".into()], "score", sample);
        }
        results
    };
    let rule = |old, new| ruled(&compared_sides(&old, &new));
    assert_eq!(
        rule(side(1.0, true, ""), side(2.0, true, "")),
        (Verdict::Changed, Decision::Undecided)
    );
    assert_eq!(
        rule(side(1.0, true, ""), side(1.0, true, "")),
        (Verdict::Unchanged, Decision::Passes)
    );
    assert_eq!(
        rule(side(1.0, false, "M"), side(1.0, false, "k")),
        (Verdict::Inconclusive, Decision::Undecided)
    );
}

#[test]
fn each_trace_has_its_allowance_which_the_tolerance_never_outranks() {
    let (old, new) = (wobbly(100.0, 0.0001, 0.0), wobbly(100.8, 0.0001, 2.0));
    let (old, new) = sides(&["a", "b", "c"].map(|name| (name, "ms", &old[..], &new[..])));
    let mut gate = Gate::new(0.005);
    gate.exceptions = [("b".into(), Some(0.05)), ("c".into(), None)].into();
    let mut settings = Settings::new(Pairing::Paired);
    settings.gate = Some(gate.clone());
    let comparison = compare(&old, &new, &settings).unwrap();
    let verdicts = Vec::from_iter(comparison.rows.iter().map(|row| row.change.verdict));
    assert_eq!(verdicts, [Verdict::Regressed, Verdict::Unchanged, Verdict::Unchanged]);
    assert_eq!(gate.judge(&comparison).regressed, [0]);
}

#[test]
fn the_levels_that_tables_show_agree_with_the_change() {
    let old = [90.0, 91.0, 93.0, 106.0, 110.0];
    let new = [90.0, 91.0, 106.0, 106.0, 110.0];
    let row = &compared(&[("T", "ms", &old, &new)], Pairing::Paired).rows[0];
    assert_eq!([row.baseline, row.candidate].map(|side| side.unwrap().level), [93.0, 93.0]);
    assert_eq!((row.change.ratio, row.candidate.unwrap().median), (Some(1.0), 106.0));
}

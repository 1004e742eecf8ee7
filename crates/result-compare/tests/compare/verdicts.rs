use result_compare::Direction::{HigherIsBetter, LowerIsBetter};
use result_compare::{Caveat, Direction, Note, Pairing, Settings, Verdict, compare};
use result_tracker::{Origin, Results, Role, RunId, Sample};

use crate::{add, compared, paired, sides, wobbly};

#[test]
fn units_give_the_direction() {
    let cases = [
        (
            Some(HigherIsBetter),
            "score, Score, points, ops/s, MB/s, runs/min, tokens per second, fps, Mbps, Hz, it/s, Gelem/s, count_biggerIsBetter",
        ),
        (
            Some(LowerIsBetter),
            "ms, s, µs, ps, seconds, ns/op, ms per frame, KB, MiB, bytes, B/op, cycles, errors/s, failed requests/s, cache-misses, L1-dcache-load-misses:u, page-faults, context-switches, allocs/op, score_smallerIsBetter",
        ),
        (
            None,
            ", count, %, ms/s, instructions/cycle, widgets, ops, allocs/s, bytes allocated/s, cache-misses/s, wobbles/s",
        ),
    ];
    for (direction, list) in cases {
        list.split(", ")
            .for_each(|units| assert_eq!(Direction::of_units(units), direction, "{units}"));
    }
}

#[test]
fn each_verdict_has_its_case() {
    let verdict = |units, level, noise| {
        paired(units, &wobbly(100.0, noise, 0.0), &wobbly(level, noise, 2.0)).change.verdict
    };
    assert_eq!(verdict("ms", 105.0, 0.01), Verdict::Regressed);
    assert_eq!(verdict("score", 105.0, 0.01), Verdict::Improved);
    assert_eq!(verdict("score", 95.0, 0.01), Verdict::Regressed);
    assert_eq!(verdict("widgets", 105.0, 0.01), Verdict::Changed);
    assert_eq!(verdict("ms", 100.0, 0.002), Verdict::Unchanged);
    assert_eq!(verdict("ms", 100.5, 0.0001), Verdict::Unchanged);
    assert_eq!(verdict("ms", 102.0, 0.2), Verdict::Inconclusive);
}

#[test]
fn settings_override_the_direction_and_the_tolerance() {
    let (old, new) =
        sides(&[("S/T", "score", &wobbly(100.0, 0.01, 0.0), &wobbly(105.0, 0.01, 2.0))]);
    let mut settings = Settings::new(Pairing::Paired);
    settings.directions.insert("S/T".into(), LowerIsBetter);
    assert_eq!(compare(&old, &new, &settings).unwrap().rows[0].change.verdict, Verdict::Regressed);
    settings.tolerance = 0.1;
    assert_eq!(compare(&old, &new, &settings).unwrap().rows[0].change.verdict, Verdict::Unchanged);
}

#[test]
fn what_would_convince_alone_may_be_chance_among_many() {
    let (old, new) = (wobbly(100.0, 0.03, 0.0), wobbly(103.3, 0.03, 2.0));
    assert_eq!(paired("ms", &old, &new).change.verdict, Verdict::Regressed);
    let names = Vec::from_iter((0..50).map(|trace| trace.to_string()));
    let mut traces = vec![("T", "ms", &old[..], &new[..])];
    traces.extend(names.iter().map(|name| (name.as_str(), "ms", &old[..], &old[..])));
    let row = &compared(&traces, Pairing::Paired).rows[0];
    assert_eq!(
        (row.change.verdict, &row.note),
        (Verdict::Inconclusive, &Some(Note::CouldBeChance))
    );
}

#[test]
fn a_side_with_nothing_comparable_gets_no_ratio() {
    let values = &[1.0, 2.0, 3.0][..];
    let (mut old, mut new) =
        sides(&[("a", "ms", &[], values), ("b", "ms", values, &[]), ("c", "ms", &[], &[])]);
    add(&mut old, "d", "s", values);
    add(&mut new, "d", "ms", values);
    add(&mut old, "e", "ms", values);
    new.add_sample(&["e".into()], "ms", Sample::new(RunId(9), 1.0));
    old.add_error("a crashed");
    add(&mut old, "only old", "ms", values);
    let comparison = compare(&old, &new, &Settings::new(Pairing::Paired)).unwrap();
    let notes = Vec::from_iter(comparison.rows.iter().filter_map(|row| row.note.clone()));
    use Note::*;
    assert_eq!(
        notes,
        [NoBaseline, NoCandidate, NoValues, OtherUnits("s".into()), NoPairs, NoCandidate]
    );
    for change in comparison.rows.iter().map(|row| &row.change) {
        assert_eq!((change.verdict, change.ratio, change.interval), (Verdict::Missing, None, None));
    }
    assert_eq!(comparison.overalls, []);
}

#[test]
fn pairs_go_by_their_runs_and_a_run_counts_once() {
    let side = |values: &[(u64, f64)]| {
        let mut results = Results::default();
        values.iter().for_each(|&(run, value)| {
            results.add_sample(&["T".into()], "ms", Sample::new(RunId(run), value))
        });
        results
    };
    let old = side(&[(0, 1.0), (1, 10.0), (2, 50.0), (2, 150.0), (3, 1000.0)]);
    let new = side(&[(3, 2000.0), (0, 2.0), (2, 200.0), (4, 7.0)]);
    let comparison = compare(&old, &new, &Settings::new(Pairing::Paired)).unwrap();
    let row = &comparison.rows[0];
    assert!((row.change.ratio.unwrap() - 2.0).abs() < 1e-12);
    assert_eq!(row.baseline.map(|side| (side.median, side.runs)), Some((100.0, 3)));
    assert_eq!(comparison.caveats, [Caveat::Unmatched(2)]);
}

#[test]
fn the_overall_mean_turns_scores_round_and_leaves_out_totals() {
    let overall = |traces: &[crate::Trace]| {
        let overall = compared(traces, Pairing::Paired).overalls.remove(0);
        (format!("{:.3}", overall.change.ratio.unwrap()), overall.traces, overall.change.verdict)
    };
    let [one, two, eight] = [1.0, 2.0, 8.0].map(|level| wobbly(level, 0.0001, level));
    let scores = [
        ("S/a", "score", &one[..], &two[..]),
        ("S/b", "score", &one, &eight),
        ("S/Total", "score", &one, &eight),
        ("S/c", "widgets", &one, &eight),
    ];
    assert_eq!(overall(&scores), ("4.000".into(), 2, Verdict::Improved));
    assert_eq!(
        overall(&[scores[0], ("t", "ms", &one, &eight)]),
        ("2.000".into(), 2, Verdict::Regressed)
    );
    assert_eq!(
        overall(&[scores[0], ("once", "ms", &[1.0], &[9.0])]),
        ("2.000".into(), 1, Verdict::Improved)
    );
}

#[test]
fn traces_that_err_together_do_not_narrow_the_overall_interval() {
    let (old, new) = (wobbly(100.0, 0.05, 0.0), wobbly(100.0, 0.05, 2.0));
    let comparison = compared(
        &["a", "b", "c", "d"].map(|name| (name, "ms", &old[..], &new[..])),
        Pairing::Paired,
    );
    let (own, overall) = (
        comparison.rows[0].change.interval.unwrap(),
        comparison.overalls[0].change.interval.unwrap(),
    );
    assert!((own.high - overall.high).abs() < 1e-9);
}

#[test]
fn what_the_files_say_of_their_origins_becomes_a_caveat() {
    let side = |role, started: &str, host: &str| {
        let (mut results, mut origin) = (Results::default(), Origin::default());
        (origin.role, origin.started, origin.machine.host) = (role, started.into(), host.into());
        results.add_origin(origin);
        results
    };
    let caveats = |old, new, pairing| compare(old, new, &Settings::new(pairing)).unwrap().caveats;
    let (old, new) =
        (side(Some(Role::Baseline), "noon", "a"), side(Some(Role::Candidate), "noon", "a"));
    let later = side(None, "dusk", "b");
    assert_eq!(caveats(&old, &new, Pairing::Paired), []);
    assert_eq!(caveats(&new, &old, Pairing::Paired), [Caveat::Swapped]);
    assert_eq!(caveats(&old, &new, Pairing::Unpaired), [Caveat::Unpaired, Caveat::CouldBePaired]);
    assert_eq!(
        caveats(&old, &later, Pairing::Paired),
        [Caveat::MeasuredApart, Caveat::OtherMachines]
    );
}

#[test]
fn a_slow_path_that_trimming_hides_gets_a_note_and_more_runs() {
    let (old, mut new) = (wobbly(100.0, 0.001, 0.0), wobbly(100.0, 0.001, 2.0));
    let is_met = |new: &[f64]| {
        let (old, new) = sides(&[("T", "ms", &old, new)]);
        result_compare::PrecisionRule::new(0.01, 100).is_met(old.traces().first(), &new.traces()[0])
    };
    assert!(is_met(&new));
    (new[3], new[17]) = (200.0, 200.0);
    assert_eq!(paired("ms", &old, &new).note.unwrap().to_string(), "but far higher in 2 runs");
    assert!(!is_met(&new));
}

//! More than two sides, and which functions moved.

use result_compare::{
    Comparison, Costs, Explanation, Gate, Pairing, Settings, Verdict, compare_sides,
};
use result_tracker::Results;

use crate::{add, wobbly};

fn compared(sides: &[Results]) -> Comparison {
    compare_sides(&sides[0], &Vec::from_iter(&sides[1..]), &Settings::new(Pairing::Paired)).unwrap()
}

fn side(time: f64, phase: f64) -> Results {
    let mut results = Results::default();
    add(&mut results, "Time", "ms", &wobbly(time, 0.01, phase));
    add(&mut results, "Rate", "ops/s", &wobbly(1e4 / time, 0.01, phase));
    results
}

#[test]
fn rows_go_by_trace_and_sides_are_ranked_with_their_ties() {
    let comparison =
        compared(&[side(100.0, 0.0), side(120.0, 1.0), side(80.0, 2.0), side(100.1, 3.0)]);
    let rows =
        Vec::from_iter(comparison.rows.iter().map(|row| format!("{} {}", row.name(), row.side)));
    assert_eq!(rows, ["Time 1", "Time 2", "Time 3", "Rate 1", "Rate 2", "Rate 3"]);
    assert_eq!(Gate::new(0.05).judge(&comparison).regressed, [0, 3]);
    let ranks = comparison.ranking.unwrap().ranks;
    let order = Vec::from_iter(ranks.iter().map(|rank| (rank.side, rank.is_behind_previous)));
    assert_eq!(order, [(2, false), (0, true), (3, false), (1, true)]);
    assert!((ranks[3].behind_best - 1.5).abs() < 0.01);
}

#[test]
fn false_alarms_are_held_over_all_candidates() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut noisy = || {
        let mut results = Results::default();
        let values = (0..20).map(|_| 100.0 + (0..6).map(|_| 10.0 * random.f64()).sum::<f64>());
        add(&mut results, "Time", "ms", &Vec::from_iter(values));
        results
    };
    let has_alarm = |comparison: Comparison| {
        comparison
            .rows
            .iter()
            .any(|row| matches!(row.change.verdict, Verdict::Improved | Verdict::Regressed))
    };
    let alarms = (0..1000).filter(|_| has_alarm(compared(&[(); 12].map(|()| noisy())))).count();
    assert!(alarms <= 50, "{alarms}");
}

#[test]
fn functions_are_listed_by_how_far_they_moved() {
    let costs = |all: &[(&str, u64)]| {
        Costs::from_iter(all.iter().map(|&(name, count)| (name.to_owned(), count)))
    };
    let old = costs(&[("same", 500), ("gone", 100), ("grown", 400)]);
    let new = costs(&[("same", 500), ("new", 50), ("grown", 1450)]);
    let moves = |by_share| {
        let explanation =
            Explanation::new(String::new(), Default::default(), [&old, &new], by_share);
        Vec::from_iter(
            explanation.functions.iter().map(|it| format!("{} {:+.3}", it.name, it.change)),
        )
    };
    assert_eq!(moves(false), ["grown +1.050", "gone -0.100", "new +0.050"]);
    assert_eq!(moves(true), ["grown +0.325", "same -0.250", "gone -0.100", "new +0.025"]);
}

//! How many steps are found, and how many are made up.

use std::collections::BTreeMap;

use result_compare::{Pairing, Settings, Verdict};
use result_history::{Entry, History};
use result_tracker::{Results, RunId, Sample};

use crate::world::World;

const COMMITS: usize = 200;

/// One to three steps of 2% to 30%, as logarithms by commit. Some are shared, late, or taken back.
fn steps(world: &mut World, shared: [usize; 2]) -> BTreeMap<usize, f64> {
    let (count, mut steps) = (world.random.usize(1..=3), BTreeMap::<usize, f64>::new());
    while steps.len() < count {
        let kind = world.random.usize(..20);
        let (at, is_worse) = match kind {
            0..7 => (shared[kind % 2], kind.is_multiple_of(2)),
            7..9 => (COMMITS - world.random.usize(2..=5), world.random.usize(..3) > 0),
            _ => (world.random.usize(10..COMMITS - 20), world.random.usize(..3) > 0),
        };
        let size = world.between(0.02, 0.3).ln_1p() * if is_worse { 1.0 } else { -1.0 };
        let mut new = vec![(at, size)];
        if kind >= 15 && steps.len() + 2 <= count {
            new.push((at + world.random.usize(5..=15), -size));
        }
        if new.iter().all(|(at, _)| steps.keys().all(|old| old.abs_diff(*at) >= 5)) {
            steps.extend(new);
        }
    }
    steps
}

#[test]
fn most_steps_are_found_on_a_shared_machine_and_few_are_made_up() {
    let (mut reports, mut wanted, mut hits, mut exact, mut covered, mut in_all) =
        (0, 0, 0, 0, 0, 0);
    for seed in 0..20 {
        let mut world = World::noisy(COMMITS, seed);
        let shared = [world.random.usize(20..100), world.random.usize(105..180)];
        let mut truth = Vec::new();
        for number in 0..120 {
            let steps = if number % 4 < 2 { steps(&mut world, shared) } else { BTreeMap::new() };
            let jitter = world.between(0.004, 0.04);
            world.add(number, jitter, |commit| {
                Some(steps.range(..=commit).map(|(_, size)| size).sum::<f64>().exp())
            });
            truth.push(steps);
        }
        let (history, analysis) = world.analyse();
        reports += analysis.changes.len();
        wanted += truth.iter().map(BTreeMap::len).sum::<usize>();
        for change in &analysis.changes {
            let Some(trace) = change.trace else {
                in_all += 1;
                continue;
            };
            let number: usize = history.traces[trace].name.parse().unwrap();
            let mut near = truth[number].range(change.at.saturating_sub(2)..=change.at + 2);
            let Some((&at, size)) =
                near.find(|(_, size)| (**size > 0.0) == (change.verdict == Verdict::Regressed))
            else {
                continue;
            };
            let (ratio, ends) =
                (if number % 2 == 1 { -size } else { *size }.exp(), change.size.interval.unwrap());
            hits += 1;
            exact += usize::from(at == change.at);
            covered += usize::from((ends.low..=ends.high).contains(&ratio));
        }
    }
    let [precision, recall, exact, covered] =
        [(hits, reports), (hits, wanted), (exact, hits), (covered, hits)]
            .map(|(part, all)| 100.0 * part as f64 / all as f64);
    let figures = format!(
        "precision {precision:.1}, recall {recall:.1}, exact {exact:.1}, covered {covered:.1}, in all {in_all}"
    );
    assert!(
        precision > 95.0 && recall > 78.0 && exact > 94.0 && covered > 90.0 && in_all <= 2,
        "{figures}"
    );
}

#[test]
fn a_benchmarks_second_quantity_makes_up_no_steps() {
    let mut reports = 0;
    for (seed, benchmarks) in (0..30).zip([3, 5, 7].into_iter().cycle()) {
        let mut world = World::quiet(0, seed);
        let entries = (0..60).map(|commit| {
            let mut results = Results::default();
            for name in (0..benchmarks).map(|number| number.to_string()) {
                let time = 100.0 + 2.0 * world.normal();
                results.add_sample(std::slice::from_ref(&name), "ns", Sample::new(RunId(0), time));
                let cpu_time = Sample::new(RunId(0), time + 0.1 * world.normal());
                results.add_sample(&[name, "cpu_time".to_owned()], "ns", cpu_time);
            }
            Entry::new(commit.to_string(), &results)
        });
        let history = History::new(entries.collect());
        reports += history.analyse(&Settings::new(Pairing::Unpaired)).changes.len();
    }
    assert!(reports <= 4, "{reports}");
}

#[test]
fn a_hundred_histories_of_a_small_suite_have_few_false_steps() {
    let mut reports = [0; 2];
    for (reports, benchmarks) in reports.iter_mut().zip([6, 8]) {
        for seed in 0..100 {
            let mut world = World::quiet(0, seed);
            let entries = (0..60).map(|commit| {
                let (mut results, machine) =
                    (Results::default(), (seed % 4) as f64 * world.normal());
                for name in 0..benchmarks {
                    let time = Sample::new(RunId(0), 100.0 + machine + 2.0 * world.normal());
                    results.add_sample(&[name.to_string()], "ns", time);
                }
                Entry::new(commit.to_string(), &results)
            });
            let history = History::new(entries.collect());
            *reports += history.analyse(&Settings::new(Pairing::Unpaired)).changes.len();
        }
    }
    assert!(reports.iter().all(|&it| it <= 10), "{reports:?}");
}

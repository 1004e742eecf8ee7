//! Seeded experiments with a known answer. `--nocapture` prints the rates.
#![allow(clippy::print_stdout)]

use fastrand::Rng;
use result_compare::{Comparison, Pairing, PrecisionRule, Settings, Verdict, compare};
use result_tracker::{Results, RunId, Sample};

const EXPERIMENTS: u32 = 1000;
/// 5%, and two standard errors of so many experiments.
pub(crate) const MOST_ALARMS: f64 = 0.064;

#[derive(Clone, Copy, Debug)]
enum Noise {
    /// 3%, which is the hardest case for a trimmed test.
    Normal,
    /// 1%, with drift, and one run in twenty 10% to 60% longer.
    Busy,
    /// 3%, read from a clock that ticks in steps of 5%.
    Rounded,
    /// 0.2%, in one of two modes that are 20% apart.
    TwoModes,
}

#[derive(Clone, Copy, Debug)]
enum Runs {
    Fixed(u64),
    UntilWithin(f64),
}

pub(crate) fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

/// Each trace has runs of its own. The first is `shift` times slower.
fn experiment(rng: &mut Rng, traces: u64, noise: Noise, runs: Runs, shift: f64) -> Comparison {
    let mut sides = [Results::default(), Results::default()];
    for trace in 0..traces {
        let (graphs, mut level) = ([trace.to_string()], 20.0 + rng.f64());
        for done in 1.. {
            level *= if matches!(noise, Noise::Busy) { (0.04 * normal(rng)).exp() } else { 1.0 };
            for (side, shift) in sides.iter_mut().zip([1.0, if trace == 0 { shift } else { 1.0 }]) {
                let value = match (noise, level * shift, normal(rng)) {
                    (Noise::Normal, value, error) => value * (0.03 * error).exp(),
                    (Noise::Rounded, value, error) => (value * (0.03 * error).exp()).round(),
                    (Noise::TwoModes, value, error) => {
                        value * (0.002 * error).exp() * if rng.bool() { 1.2 } else { 1.0 }
                    }
                    (Noise::Busy, value, error) => {
                        value
                            * (0.01 * error).exp()
                            * if rng.u8(..20) == 0 { 1.1 + rng.f64() / 2.0 } else { 1.0 }
                    }
                };
                side.add_sample(&graphs, "ms", Sample::new(RunId(trace << 16 | done), value));
            }
            let [old, new] = sides.each_ref().map(|side| side.trace(&graphs));
            match runs {
                Runs::Fixed(count) if done == count => break,
                Runs::UntilWithin(most)
                    if done == 100
                        || (PrecisionRule::is_due(done)
                            && PrecisionRule::new(most, 100).is_met(old, new.unwrap())) =>
                {
                    break;
                }
                _ => {}
            }
        }
    }
    compare(&sides[0], &sides[1], &Settings::new(Pairing::Paired)).unwrap()
}

pub(crate) fn rate(count: u32, mut happens: impl FnMut(&mut Rng) -> bool) -> f64 {
    let mut rng = Rng::with_seed(1);
    (0..count).filter(|_| happens(&mut rng)).count() as f64 / f64::from(count)
}

fn assert_few_alarms(traces: u64, noise: Noise, runs: Runs) {
    let alarms = rate(EXPERIMENTS, |rng| {
        let Comparison { rows, overalls, .. } = experiment(rng, traces, noise, runs, 1.0);
        let mut changes = rows
            .into_iter()
            .map(|row| row.change)
            .chain(overalls.into_iter().map(|overall| overall.change));
        changes.any(|change| matches!(change.verdict, Verdict::Improved | Verdict::Regressed))
    });
    println!("{traces} traces, {noise:?}, {runs:?}: {:.1}% false alarms", 100.0 * alarms);
    assert!(alarms <= MOST_ALARMS);
}

#[test]
fn false_alarms_stay_at_five_percent_of_suites() {
    for noise in [Noise::Normal, Noise::Busy, Noise::Rounded, Noise::TwoModes] {
        for (traces, runs) in [(1, 10), (20, 3), (20, 5), (50, 6), (10, 10), (5, 30)] {
            assert_few_alarms(traces, noise, Runs::Fixed(runs));
        }
    }
}

#[test]
fn stopping_at_a_precision_keeps_the_false_alarm_rate() {
    // From a width that a dozen runs often reach by luck, to one that takes about fifty.
    for (noise, reach) in [
        (Noise::Normal, 0.025),
        (Noise::Normal, 0.018),
        (Noise::Normal, 0.013),
        (Noise::Busy, 0.007),
        (Noise::Rounded, 0.02),
        (Noise::TwoModes, 0.04),
    ] {
        for traces in [1, 8] {
            assert_few_alarms(traces, noise, Runs::UntilWithin(reach));
        }
    }
}

#[test]
fn three_percent_is_found_on_a_busy_machine_and_the_interval_holds_it() {
    for runs in [Runs::Fixed(30), Runs::UntilWithin(0.007)] {
        let first =
            |rng: &mut Rng| experiment(rng, 5, Noise::Busy, runs, 1.03).rows.remove(0).change;
        let found = rate(300, |rng| first(rng).verdict == Verdict::Regressed);
        let held = rate(300, |rng| {
            first(rng).interval.is_some_and(|ends| (ends.low..=ends.high).contains(&1.03))
        });
        println!("{runs:?}: {found} found, {held} held");
        assert!(found >= 0.97 && held >= 0.91);
    }
}

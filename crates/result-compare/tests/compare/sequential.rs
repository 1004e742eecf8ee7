//! A gate that goes on until it decides, on seeded noise. `--nocapture` prints the rates.
#![allow(clippy::print_stdout)]

use fastrand::Rng;
use result_compare::{Comparison, Decision, Gate, GateRule, Pairing, Settings, Verdict, compare};
use result_tracker::{Results, RunId, Sample};

use crate::error_rates::{MOST_ALARMS, normal, rate};

const TRACES: usize = 8;

type Noise = fn(&mut Rng) -> f64;

const NOISES: [(&str, Noise); 4] = [
    ("normal", |rng| (0.05 * normal(rng)).exp()),
    ("disturbed", |rng| {
        (0.01 * normal(rng)).exp() * if rng.u8(..20) == 0 { 1.1 + rng.f64() / 2.0 } else { 1.0 }
    }),
    ("two modes", |rng| (0.002 * normal(rng)).exp() * if rng.bool() { 1.2 } else { 1.0 }),
    ("a slow path", |rng| (0.01 * normal(rng)).exp() * if rng.u8(..8) == 0 { 10.0 } else { 1.0 }),
];

/// Each trace is a runnable of its own, with three planned runs. `harm` strikes the candidate's first.
fn gated(rng: &mut Rng, allowance: f64, noise: Noise, harm: Noise) -> (Comparison, Decision) {
    let (rule, gate) = (GateRule::new(120), Gate::new(allowance));
    let mut settings = Settings::new(Pairing::Paired);
    settings.gate = Some(gate.clone());
    let (mut old, mut new) = (Results::default(), Results::default());
    new.allow_for_looks(rule.looks(3));
    for trace in 0..TRACES {
        let (graphs, mut done, mut look) = ([trace.to_string()], 0, Some(3));
        while let Some(runs) = look {
            for run in (done..runs).map(|run| RunId((trace as u64) << 16 | run)) {
                let harm = if trace == 0 { harm(rng) } else { 1.0 };
                old.add_sample(&graphs, "ms", Sample::new(run, noise(rng)));
                new.add_sample(&graphs, "ms", Sample::new(run, harm * noise(rng)));
            }
            done = runs;
            look = rule
                .next_look(runs)
                .filter(|_| GateRule::is_open([&old, &new], &graphs, &settings, TRACES));
        }
    }
    let comparison = compare(&old, &new, &settings).unwrap();
    let decision = gate.judge(&comparison).decision();
    (comparison, decision)
}

#[test]
fn looks_are_about_half_as_many_runs_again() {
    let rule = GateRule::new(120);
    let looks = Vec::from_iter(std::iter::successors(Some(3), |&runs| rule.next_look(runs)));
    assert_eq!(looks, [3, 6, 10, 16, 24, 36, 54, 82, 120]);
    assert_eq!([3, 20, 120, 500].map(|least| rule.looks(least)), [9, 6, 1, 1]);
}

#[test]
fn however_often_it_looks_false_alarms_stay_at_five_percent() {
    for (name, noise) in NOISES {
        // With no allowance, every look is a chance of an alarm.
        let alarms = rate(300, |rng| {
            let (comparison, decision) = gated(rng, 0.0, noise, |_| 1.0);
            let is_alarm = |verdict| matches!(verdict, Verdict::Improved | Verdict::Regressed);
            decision == Decision::Regressed
                || comparison.rows.iter().any(|row| is_alarm(row.change.verdict))
        });
        let held_up = rate(300, |rng| gated(rng, 0.03, noise, |_| 1.0).1 != Decision::Passes);
        println!(
            "{name}: {:.1}% false alarms, {:.1}% do not pass at 3%",
            100.0 * alarms,
            100.0 * held_up
        );
        // Modes that are 20% apart leave 120 pairs too few to decide 3%, and the gate says so.
        assert!(alarms <= MOST_ALARMS && (held_up <= 0.1 || name == "two modes"), "{name}");
    }
}

#[test]
fn slowdowns_beyond_the_allowance_do_not_pass() {
    let harms: [(&str, Noise, f64); 2] = [
        ("10%", |_| 1.1, 0.99),
        ("a slow path", |rng| if rng.u8(..6) == 0 { 10.0 } else { 1.0 }, 0.9),
    ];
    for (name, noise) in &NOISES[..2] {
        for (what, harm, least) in harms {
            let stopped = rate(300, |rng| gated(rng, 0.03, *noise, harm).1 != Decision::Passes);
            let proven = rate(300, |rng| gated(rng, 0.03, *noise, harm).1 == Decision::Regressed);
            println!(
                "{what}, {name}: {:.1}% stopped, {:.1}% proven",
                100.0 * stopped,
                100.0 * proven
            );
            assert!(stopped >= least && proven >= least - 0.15, "{what}, {name}");
        }
    }
}

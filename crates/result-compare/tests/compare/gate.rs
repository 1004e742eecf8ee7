use result_compare::{Decision, Gate, Pairing, Settings, compare};

use crate::{compared, sides, wobbly};

#[test]
fn a_gate_fails_real_regressions_and_when_strict_possible_ones() {
    let (old, noisy) = (wobbly(100.0, 0.002, 0.0), wobbly(100.0, 0.3, 1.0));
    let [much, little, less] = [110.0, 103.0, 90.0].map(|level| wobbly(level, 0.002, 2.0));
    let traces: [crate::Trace; 10] = [
        ("0", "ms", &old, &much),
        ("1", "ms", &old, &little),
        ("2", "ms", &old, &less),
        ("3", "score", &old, &less),
        ("4", "ms", &old, &noisy),
        ("5", "widgets", &old, &less),
        ("6", "ms", &[1.0], &[1.0]),
        ("7", "ms", &[0.0; 10], &[1.0; 10]),
        ("8", "ms", &[100.0; 10], &[105.0; 10]),
        ("9", "ms", &[0.0; 10], &[0.0; 10]),
    ];
    let comparison = compared(&traces, Pairing::Paired);
    let mut gate = Gate::new(0.05);
    let ruling = gate.judge(&comparison);
    assert_eq!(ruling.decision(), Decision::Regressed);
    assert_eq!(
        (ruling.regressed, ruling.unproven, ruling.unjudged),
        (vec![0, 3, 7], vec![4, 6], vec![5])
    );
    let noisy = compared(&traces[4..5], Pairing::Paired);
    assert!(gate.judge(&noisy).passes());
    gate.strict = true;
    assert_eq!(gate.judge(&noisy).decision(), Decision::Undecided);
    assert!(gate.judge(&compared(&traces[1..3], Pairing::Paired)).passes());
}

#[test]
fn missing_traces_errors_and_no_traces_do_not_pass() {
    let judge = |old, new| {
        Gate::new(0.05).judge(&compare(old, new, &Settings::new(Pairing::Paired)).unwrap())
    };
    let (whole, lacking) = sides(&[("T", "ms", &[1.0; 5], &[])]);
    let mut crashed = whole.clone();
    crashed.add_error("T failed in 95 of 100 runs");
    let nothing = Default::default();
    assert!(judge(&whole, &whole).passes());
    assert_eq!(judge(&whole, &lacking).missing, [0]);
    for (old, new) in [(&whole, &lacking), (&whole, &crashed), (&nothing, &nothing)] {
        assert_eq!(judge(old, new).decision(), Decision::Incomplete);
    }
}

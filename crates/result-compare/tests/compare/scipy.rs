//! The answers are SciPy's, from `ttest_ind(x, y, equal_var=False, trim=0.2)` on logarithms.
//! For pairs, `x` is the log ratios and `y` is zeros.

use result_compare::Pairing;
use serde_json::Value;

#[test]
fn ratios_intervals_and_p_values_agree_with_scipy() {
    let cases = std::fs::read_to_string(test_rig::fixture("results/scipy.jsonl")).unwrap();
    let mut checked = 0;
    for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let [old, new]: [Vec<f64>; 2] = ["baseline", "candidate"]
            .map(|side| serde_json::from_value(case[side].clone()).unwrap());
        for (key, pairing) in [("paired", Pairing::Paired), ("unpaired", Pairing::Unpaired)] {
            let Some(expected) = case.get(key) else { continue };
            let change = &crate::compared(&[("T", "ms", &old, &new)], pairing).rows[0].change;
            let ends = change.interval.unwrap();
            for (name, ours) in [
                ("ratio", change.ratio.unwrap()),
                ("low", ends.low),
                ("high", ends.high),
                ("p", change.p_value.unwrap()),
            ] {
                let theirs = expected[name].as_f64().unwrap();
                assert!(
                    (ours / theirs - 1.0).abs() < 1e-9,
                    "{key} {name} of {}: {ours}, not {theirs}",
                    old.len()
                );
            }
            checked += 1;
        }
    }
    assert_eq!(checked, 17);
}

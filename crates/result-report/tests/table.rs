//! The table's awkward rows.

use result_tracker::{Results, RunId, Sample};

#[test]
fn missing_single_zero_and_hostile_traces_are_shown_for_what_they_are() {
    let mut results = Results::default();
    results.plan_trace(&["S".into(), "lost".into()], "ms");
    let traces: [(&str, &[f64]); 4] = [
        ("zero", &[-1.0, 1.0]),
        ("tiny", &[1.5e-7]),
        ("速い", &[-123456.0, -123458.0]),
        ("a\n\x1b[2J", &[0.25]),
    ];
    for (name, values) in traces {
        for &value in values {
            let mut sample = Sample::new(RunId(0), value);
            sample.stddev = (name == "tiny").then(|| "2e-9".to_owned());
            results.add_sample(&[name.into()], "ms", sample);
        }
    }
    let expected = r"
Trace              Mean            Spread  Units  Samples
S/lost        no result                    ms           0
zero                  0           ± 1.414  ms           2
tiny           1.500e-7  ± 2e-9 (its own)  ms           1
速い            -123457    ± 1.414 (0.0%)  ms           2
a\n\u{1b}[2J     0.2500                    ms           1
";
    assert_eq!(result_report::Report::of_one_side(&results).text(), expected[1..]);
}

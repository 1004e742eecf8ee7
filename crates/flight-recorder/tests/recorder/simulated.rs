use job_simulator::{Scenario, Score, score};

/// `job-simulator score 10000` is the full run.
#[test]
fn no_innocent_is_blamed_no_alarm_is_false_and_most_verdicts_are_exact() {
    let (mut faulty, mut exact) = (0, 0);
    for seed in 0..300 {
        let (score, faults) = score(Scenario::random(seed));
        assert!(
            !matches!(score, Score::InnocentBlamed | Score::FalseAlarm),
            "seed {seed}: {score:?}"
        );
        faulty += usize::from(!faults.is_empty());
        exact += usize::from(score == Score::Exact);
    }
    assert!(exact * 100 >= faulty * 92, "{exact} of {faulty}");
}

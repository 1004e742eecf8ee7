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

/// Ties, and lost dumps beside a fault, which the first few hundred seeds have few of.
#[test]
fn hard_jobs_blame_nobody_wrongly() {
    let beside_lost_dumps =
        [104_374, 201_163, 204_701, 234_671, 241_950, 247_631, 500_758, 505_097, 627_336, 702_056];
    let in_first_steps = [106_175, 219_785, 225_336, 235_838, 253_456, 270_425, 503_480, 618_018];
    let with_shared_faults = [206_595, 209_048, 241_137];
    let ties = [3273, 3586, 4403, 5412, 6719, 7069, 9594];
    for seed in [&ties[..], &beside_lost_dumps, &in_first_steps, &with_shared_faults].concat() {
        assert!(matches!(score(Scenario::random(seed)).0, Score::Exact | Score::Partial), "{seed}");
    }
    for seed in [33, 34, 182, 389, 441, 1206, 1314, 2028] {
        assert_eq!(score(Scenario::random(seed)).0, Score::Exact, "{seed}");
    }
}

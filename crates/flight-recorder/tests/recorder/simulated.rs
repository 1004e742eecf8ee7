use job_simulator::{Outcome, Scenario, Simulation, score};

/// `job-simulator score 30000` is the full run.
#[test]
fn jobs_that_stopped_and_kept_their_dumps_get_no_innocent_culprit() {
    let mut faulty = 0;
    let mut exact = 0;
    for seed in 0..400 {
        let scenario = Scenario::random(seed);
        // A look at a running job can equal a hang, and a lost file a death.
        if scenario.is_running || !scenario.undumped.is_empty() {
            continue;
        }
        let simulation = Simulation::run(scenario);
        let outcome = score(&simulation).unwrap();
        assert!(
            !matches!(outcome, Outcome::InnocentBlamed | Outcome::MissedHang),
            "seed {seed}: {outcome:?}"
        );
        faulty += usize::from(!simulation.truth().is_sound());
        exact += usize::from(outcome == Outcome::Exact);
    }
    assert!(faulty > 100 && 10 * exact >= 7 * faulty, "{exact} of {faulty}");
}

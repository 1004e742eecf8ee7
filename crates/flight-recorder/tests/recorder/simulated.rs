use job_simulator::{Scenario, Simulation, score};

/// `job-simulator score 30000` is the full run.
#[test]
fn simulated_jobs_load_and_get_the_same_outcome_each_time() {
    for seed in 0..100 {
        let outcome = || score(&Simulation::run(Scenario::random(seed))).unwrap();
        assert_eq!(outcome(), outcome(), "seed {seed}");
    }
}

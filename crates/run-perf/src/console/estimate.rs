use std::time::Duration;

/// How much is left. The current runnable is judged by its own runs, and later ones by all so far.
#[derive(Default)]
pub(super) struct Estimate {
    later_runs: u64,
    current_runs: u64,
    current: Pace,
    overall: Pace,
}

#[derive(Default)]
struct Pace {
    runs: u64,
    time: Duration,
}

impl Pace {
    fn seconds_per_run(&self) -> Option<f64> {
        (self.runs > 0).then(|| self.time.as_secs_f64() / self.runs as f64)
    }
}

impl Estimate {
    pub(super) fn new(planned_runs: u64) -> Self {
        Self { later_runs: planned_runs, ..Self::default() }
    }

    pub(super) fn start_runnable(&mut self, planned_runs: u64) {
        self.later_runs = self.later_runs.saturating_sub(planned_runs);
        self.current_runs = planned_runs;
        self.current = Pace::default();
    }

    /// Turns to a runnable that needs runs beyond those that were planned.
    pub(super) fn add_runs(&mut self, runs: u64) {
        self.current_runs = runs;
        self.current = Pace::default();
    }

    /// Runs that a journal has say nothing of the pace, so they leave the plan.
    pub(super) fn skip(&mut self, runs: u64) {
        self.current_runs = self.current_runs.saturating_sub(runs);
    }

    pub(super) fn finish_run(&mut self, took: Duration) {
        for pace in [&mut self.current, &mut self.overall] {
            pace.runs += 1;
            pace.time += took;
        }
    }

    /// The runs that are done, and all that are expected, as another is about to start.
    pub(super) fn runs(&self) -> (u64, u64) {
        (self.overall.runs, self.overall.runs + self.current_runs_left().max(1) + self.later_runs)
    }

    /// Unknown before the first run, and once a stopping rule has asked for more than planned.
    pub(super) fn time_left(&self) -> Option<Duration> {
        let overall = self.overall.seconds_per_run().filter(|_| self.current_runs_left() > 0)?;
        let current = self.current.seconds_per_run().unwrap_or(overall);
        Duration::try_from_secs_f64(
            current * self.current_runs_left() as f64 + overall * self.later_runs as f64,
        )
        .ok()
    }

    fn current_runs_left(&self) -> u64 {
        self.current_runs.saturating_sub(self.current.runs)
    }
}

#[cfg(test)]
#[test]
fn a_runnable_is_judged_by_its_own_pace() {
    let mut estimate = Estimate::new(7);
    let state =
        |estimate: &Estimate| (estimate.runs(), estimate.time_left().map(|left| left.as_secs()));
    estimate.start_runnable(1);
    assert_eq!(state(&estimate), ((0, 7), None));
    estimate.finish_run(Duration::from_secs(2));
    assert_eq!(state(&estimate), ((1, 8), None));
    estimate.start_runnable(3);
    assert_eq!(state(&estimate), ((1, 7), Some(12)));
    estimate.finish_run(Duration::from_secs(10));
    assert_eq!(state(&estimate), ((2, 7), Some(2 * 10 + 3 * 6)));
}

//! The trial that decides whether sides may share a core.

use std::time::Duration;

use result_tracker::{Journal, Origin, Results};
use serde_json::json;
use suite_runner::Schedule;
use supervise::{CancelToken, CoreUse, Ending, Error, Invocation, Output, Platform, SharedCore};

use crate::{ended, plan, prints, run, two_sides, values};

/// A benchmark that prints 100 alone and 200 together, unless a field says otherwise of the candidate.
#[derive(Clone, Default)]
struct Benchmark {
    waiting: f64,
    extra_cores: f64,
    is_short: bool,
    collides: bool,
    hidden_together: f64,
    runs: usize,
}

fn is_candidate(invocation: &Invocation) -> bool {
    invocation.args[0] == "--new"
}

impl Platform for Benchmark {
    fn run(&mut self, invocation: &Invocation, _: &CancelToken) -> Result<Output, Error> {
        self.runs += 1;
        let mut output =
            prints(100.0 + if is_candidate(invocation) { self.hidden_together } else { 0.0 })?;
        output.duration = Duration::from_millis(if self.is_short { 5 } else { 100 });
        Ok(output)
    }

    fn shared_core(&mut self) -> Option<&mut dyn SharedCore> {
        Some(self)
    }
}

impl SharedCore for Benchmark {
    fn run_observed(
        &mut self,
        invocation: &Invocation,
        cancel: &CancelToken,
    ) -> Result<(Output, CoreUse), Error> {
        let mut core_use = CoreUse::default();
        if is_candidate(invocation) {
            (core_use.waiting, core_use.extra_cores) = (self.waiting, self.extra_cores);
        }
        Ok((self.run(invocation, cancel)?, core_use))
    }

    fn run_together(
        &mut self,
        invocations: &[&Invocation],
        _: &CancelToken,
    ) -> Result<Vec<Output>, Error> {
        self.runs += invocations.len();
        assert_eq!(invocations[0].timeout, Some(Duration::from_secs(120)));
        Ok(vec![
            prints(200)?,
            if self.collides { ended(Ending::Exited(1), "")? } else { prints(200)? },
        ])
    }
}

fn schedule() -> Schedule {
    let mut options = two_sides();
    options.sides[1].extra_flags = vec!["--new".into()];
    options.together = true;
    Schedule::new([plan(json!({}))], options).unwrap()
}

fn measure(mut benchmark: Benchmark) -> Results {
    let outcome = schedule().run(&mut benchmark, &CancelToken::new(), |_| {});
    assert!(outcome.is_success());
    outcome.primary
}

#[test]
fn one_busy_core_is_measured_together_and_the_trial_does_not_count() {
    let results = measure(Benchmark::default());
    assert_eq!((values(&results), results.notes()), (vec![&[200.0; 3][..]], &[][..]));
    let attempts = &results.runnables()[0];
    assert_eq!((attempts.ran_together, attempts.durations.len()), (true, 3));
}

#[test]
fn whatever_sharing_would_hide_is_measured_in_turn_with_the_reason() {
    let plain = Benchmark::default;
    let cases = [
        (Benchmark { waiting: 0.6, ..plain() }, "much of its time waiting"),
        (Benchmark { waiting: 0.04, ..plain() }, "one side spends more time waiting"),
        (Benchmark { extra_cores: 0.9, ..plain() }, "uses several cores"),
        (Benchmark { extra_cores: 0.1, ..plain() }, "more use of other cores"),
        (Benchmark { is_short: true, ..plain() }, "too short"),
        (Benchmark { collides: true, ..plain() }, "failed when its sides ran at once"),
        (Benchmark { hidden_together: 8.0, ..plain() }, "the two methods disagree on S/A"),
    ];
    for (benchmark, reason) in cases {
        let results = measure(benchmark);
        assert!(results.notes()[0].contains(reason), "{:?}", results.notes());
        assert!(!results.runnables()[0].ran_together && values(&results)[0][0] < 200.0);
    }
    let mut options = two_sides();
    options.together = true;
    let (outcome, calls) = run(plan(json!({})), options, prints);
    assert!(calls == 6 && outcome.primary.notes()[1].contains("this platform cannot"));
}

#[test]
fn a_resumed_job_keeps_its_method_with_no_second_trial() {
    let (schedule, folder) = (schedule(), tempfile::tempdir().unwrap());
    let path = folder.path().join("j");
    let invoke = |mut benchmark: Benchmark| {
        let mut journal =
            Journal::resume(&path, &schedule.setup().unwrap(), Origin::default()).unwrap();
        let outcome =
            schedule.run_with_journal(&mut benchmark, &CancelToken::new(), &mut journal, |_| {});
        (outcome.primary, benchmark.runs)
    };
    let (whole, _) = invoke(Benchmark::default());
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, String::from_iter(text.split_inclusive('\n').take(3))).unwrap();
    assert_eq!(invoke(Benchmark { waiting: 0.9, ..Benchmark::default() }), (whole, 4));
}

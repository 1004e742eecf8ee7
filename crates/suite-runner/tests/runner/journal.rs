//! Resuming gives the results that one sitting would have.

use result_tracker::{Journal, Origin};
use serde_json::json;
use suite_runner::{Outcome, Schedule};
use supervise::{CancelToken, Ending, Invocation};

use crate::{ended, plan, prints, scripted, two_sides};

/// Call 3 fails and is retried, calls 7 and 9 lose a run, and call 14 gives no value.
fn answer(call: usize) -> Result<supervise::Output, supervise::Error> {
    match call {
        3 | 7 | 9 => ended(Ending::Exited(1), "oops"),
        14 => ended(Ending::Exited(0), ""),
        _ => prints(call as f64 / 3.0),
    }
}

#[test]
fn a_journal_cut_at_any_byte_loses_only_what_was_cut() {
    let tests = json!([{"name": "A", "main": "a.js", "run_count": 4}, {"name": "B", "main": "b.js", "stddev_regexp": "^B: (.+)$"}]);
    let schedule =
        Schedule::new([plan(json!({"main": null, "tests": tests}))], two_sides()).unwrap();
    let (folder, setup) = (tempfile::tempdir().unwrap(), schedule.setup().unwrap());
    let path = folder.path().join("journal");
    let sit = |calls_before: usize| -> (Outcome, Vec<Invocation>) {
        let mut journal = Journal::resume(&path, &setup, Origin::default()).unwrap();
        let mut platform = scripted(|call| answer(calls_before + call));
        (
            schedule.run_with_journal(&mut platform, &CancelToken::new(), &mut journal, |_| {}),
            platform.calls,
        )
    };
    let (whole, calls) = sit(0);
    assert_eq!((calls.len(), whole.primary.errors().len()), (18, 3));
    let bytes = std::fs::read(&path).unwrap();

    let calls_after_line = [0, 0, 0, 2, 6, 10, 12, 14, 16, 18];
    let is_near_line_end = |length: usize| {
        bytes[length.saturating_sub(2)..bytes.len().min(length + 2)].contains(&b'\n')
    };
    for length in (0..=bytes.len()).filter(|&length| length % 37 == 0 || is_near_line_end(length)) {
        std::fs::write(&path, &bytes[..length]).unwrap();
        // A line that lacks only its end is whole.
        let lines =
            bytes[..bytes.len().min(length + 1)].iter().filter(|&&byte| byte == b'\n').count();
        let (resumed, again) = sit(calls_after_line[lines]);
        assert_eq!(again, calls[calls_after_line[lines]..], "{length}");
        assert_eq!(
            (&resumed.primary, &resumed.earlier),
            (&whole.primary, &whole.earlier),
            "{length}"
        );
        assert_eq!(sit(18).1, []);
    }
}

#[test]
fn what_the_journal_has_is_kept_even_if_nothing_more_may_run() {
    let schedule = Schedule::new([crate::two_runnables()], crate::one_side()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let sit = |cancel: &CancelToken| {
        let mut journal = Journal::resume(
            &folder.path().join("j"),
            &schedule.setup().unwrap(),
            Origin::default(),
        )
        .unwrap();
        schedule.run_with_journal(&mut scripted(prints), cancel, &mut journal, |_| {})
    };
    let cancel = CancelToken::new();
    let whole = sit(&cancel);
    cancel.cancel();
    assert_eq!(sit(&cancel).primary.traces(), whole.primary.traces());
}

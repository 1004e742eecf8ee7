//! Whichever events are dropped or overwritten, the slices that are left are true.

use gpu_trace::{Policy, Tracer, now};
use serde_json::json;
use test_rig::queried;

use crate::rig::{DROPS, Trace};

/// Each slice is named for its depth, and lasts while `depth` goes up and down at random.
fn wander(tracer: &Tracer, mut between: impl FnMut(&mut fastrand::Rng)) {
    let names = Vec::from_iter((0..6).map(|depth| tracer.name(&depth.to_string())));
    let mut random = fastrand::Rng::with_seed(2);
    let mut open = Vec::new();
    for _ in 0..20_000 {
        if open.is_empty() || open.len() < names.len() && random.bool() {
            open.push(tracer.slice(names[open.len()]));
        } else {
            open.pop();
        }
        between(&mut random);
    }
    while open.pop().is_some() {}
}

const MISPLACED: &str =
    "select count(*) from slice left join slice parent on parent.id = slice.parent_id
    where slice.dur < 0 or slice.name <= parent.name";

#[test]
fn a_full_buffer_leaves_no_slice_open_or_inside_the_wrong_one() {
    let Trace { tracer, path, .. } = &Trace::new(|options| {
        options.size = 4096;
        options.policy = Policy::Discard;
        options.delivers_on_caller = true;
    });
    wander(tracer, |random| {
        if random.u16(..400) == 0 {
            tracer.flush().unwrap();
        }
    });
    let summary = tracer.close().unwrap();
    assert!(
        summary.dropped > 3000 && summary.slices > 3000 && summary.open_slices == 0,
        "{summary:?}"
    );

    let Some(answers) = queried(path, ["select count(*) from slice", MISPLACED, DROPS]) else {
        return;
    };
    assert_eq!(answers, [json!([[summary.slices]]), json!([[0]]), json!([[summary.dropped]])]);
}

#[test]
fn a_flight_recorder_has_the_newest_slices_and_those_that_began_long_ago() {
    let Trace { tracer, path, folder } = &Trace::new(|options| {
        options.size = 1 << 14;
        options.policy = Policy::KeepNewest;
    });
    let (whole, before) = (tracer.begin(tracer.name("-whole")), now());
    wander(tracer, |_| {});
    tracer.end(whole);
    let _unfinished = tracer.slice("-unfinished");
    let copy = folder.path().join("snapshot.pftrace");
    let summary = tracer.snapshot(&copy).unwrap();
    assert_eq!(tracer.close().unwrap(), summary);
    assert!(summary.slices > 150 && summary.dropped > 19_000, "{summary:?}");

    let longest = format!(
        "select name, ts <= {before} + 2000, dur > 0 from slice where depth = 0 order by ts"
    );
    for trace in [&copy, path] {
        let Some(answers) = queried(trace, [&longest, MISPLACED, DROPS]) else { return };
        let outermost = json!([["-whole", 1, 1], ["-unfinished", 0, 0]]);
        assert_eq!(answers, [outermost, json!([[1]]), json!([[summary.dropped]])]);
    }
}

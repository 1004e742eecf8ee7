//! `--trace` and `-o`.

use std::collections::HashMap;
use std::process::Command;

use serde_json::Value;

use crate::{fr_read, stuck_job};

#[test]
fn the_timeline_has_every_entry_and_no_track_overlaps_itself() {
    let job = stuck_job(16, |bytes| bytes);
    let path = job.path().join("timeline.json");
    let listed = fr_read(job.path(), &[&"-j", &"--trace", &path]).stdout.lines().count() - 16;
    let trace: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();

    let mut busy_until = HashMap::new();
    let slices: Vec<&Value> = events.iter().filter(|event| event["ph"] == "X").collect();
    for slice in &slices {
        let (start, length) = (slice["ts"].as_f64().unwrap(), slice["dur"].as_f64().unwrap());
        let earlier = busy_until.insert((&slice["pid"], &slice["tid"]), start + length);
        assert!(earlier.unwrap_or(0.0) <= start + 1e-3, "{slice}");
    }
    assert_eq!(slices.len(), listed);
    assert!(events.iter().any(|event| event["args"]["name"] == "rank 5 (culprit)"));
}

#[test]
fn python_reads_the_pickle_without_any_class() {
    let Some(python) = test_rig::tool("python3") else { return };
    let job = stuck_job(16, |bytes| bytes);
    let path = job.path().join("out.pickle");
    fr_read(job.path(), &[&"-o", &path, &"--selected-ranks", &"5"]);
    let script = "import pickle, sys\n\
        class Plain(pickle.Unpickler): find_class = None\n\
        data = Plain(open(sys.argv[1], 'rb')).load()\n\
        print(data['report']['culprits'], len(data['groups']), len(data['entries']), data['entries'][-1]['operation'])";
    let output = Command::new(python).args(["-c", script]).arg(path).output().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout).trim(),
        "[5] 11 16 _all_gather_base",
        "{output:?}"
    );
}

#[test]
fn a_window_keeps_the_entries_near_the_fault_and_all_that_are_pending() {
    let job = stuck_job(16, |bytes| bytes);
    let all = fr_read(job.path(), &[&"-j"]).stdout;
    let near = fr_read(job.path(), &[&"-j", &"--window", &"0.001"]).stdout;
    assert!(2 * near.lines().count() < all.lines().count(), "{near}");
    assert_eq!(near.matches("scheduled").count(), all.matches("scheduled").count());
    assert_eq!(fr_read(job.path(), &[&"-j", &"--window", &"3600"]).stdout, all);
}

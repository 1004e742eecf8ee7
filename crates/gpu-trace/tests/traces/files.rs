use std::fs;

use gpu_trace::{Error, Tracer};
use serde_json::json;
use test_rig::queried;

use crate::rig::Trace;

#[test]
fn a_trace_is_whole_after_each_flush_and_two_can_be_joined() {
    let traces = [Trace::new(|_| {}), Trace::new(|_| {})];
    for (Trace { tracer, .. }, text) in traces.iter().zip(["one", "two"]) {
        tracer.complete(tracer.name(text), tracer.name(text), 5, 9);
        tracer.flush().unwrap();
    }
    let joined = traces[0].folder.path().join("joined.pftrace");
    fs::write(&joined, traces.each_ref().map(|trace| fs::read(&trace.path).unwrap()).concat())
        .unwrap();

    let query = "select slice.name, track.name, dur from slice join track on track.id = track_id order by 1";
    let Some([slices]) = queried(&joined, [query]) else { return };
    assert_eq!(slices, json!([["one", "one", 4], ["two", "two", 4]]));
}

#[test]
fn a_tracer_that_cannot_start_leaves_the_trace_that_was_there() {
    let Trace { tracer, path, .. } = &Trace::new(|_| {});
    tracer.instant("kept");
    tracer.flush().unwrap();
    let before = fs::read(path).unwrap();
    assert!(matches!(Tracer::create(path, gpu_trace::options()), Err(Error::InUse { .. })));
    tracer.close().unwrap();
    assert!(matches!(Tracer::create(path, gpu_trace::Options::new(0)), Err(Error::Buffer(_))));
    assert_eq!(fs::read(path).unwrap(), before);

    Tracer::create(path, gpu_trace::options()).unwrap().close().unwrap();
    assert!(fs::read(path).unwrap().len() < before.len());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let error = Tracer::create("/dev/full", gpu_trace::options()).unwrap_err();
    assert!(error.to_string().starts_with("cannot write /dev/full: No space"), "{error}");
}

use std::thread;

use gpu_trace::{Arg, Event, Name, now};
use serde_json::json;
use test_rig::queried;

use crate::rig::{DROPS, Trace};

#[test]
fn each_kind_of_event_is_where_it_belongs() {
    let Trace { tracer, path, .. } = &Trace::new(|_| {});
    let [outer, queue, bytes] = ["outer é", "GPU 0", "bytes"].map(|text| tracer.name(text));
    assert_eq!(tracer.name("GPU 0"), queue);
    let before = now();
    let work = || {
        let args =
            [Arg::new("a", -1), Arg::new("b", 2.5), Arg::new("c", "x\"y"), Arg::new("d", true)];
        let outer = tracer.begin(Event::new(outer).args(&args));
        drop(tracer.slice(Event::new("launch").flows(&[7])));
        tracer.instant(&b"bad \xff"[..]);
        tracer.end_with(outer, &[Arg::new("e", 9_u64)]);
    };
    thread::scope(|scope| {
        drop(thread::Builder::new().name("worker".into()).spawn_scoped(scope, work))
    });
    let after = now();
    tracer.complete(Event::new("kernel").ending_flows(&[7]), queue, after + 10, after + 50);
    tracer.instant_at("fence", queue, after + 60);
    tracer.count(bytes, 1.5);
    tracer.count_at(bytes, -3.0, after + 1_000_000_000);
    let summary = tracer.close().unwrap();
    assert_eq!((summary.slices, summary.instants, summary.counts), (3, 2, 2));

    let on_threads = format!(
        "select slice.name, depth, thread.name, pid, ts between {before} - 2000 and {after} + 2000
         from slice join thread_track track on track.id = track_id join thread using (utid)
         join process using (upid) order by ts"
    );
    let on_tracks = format!(
        "select slice.name, track.name, ts - {after}, dur from slice
         join process_track track on track.id = track_id order by ts"
    );
    let queries = [
        &on_threads,
        &on_tracks,
        "select key, display_value from args where key like 'debug.%' order by key",
        "select a.name, b.name from flow join slice a on a.id = slice_out join slice b on b.id = slice_in",
        "select value from counter join counter_track t on t.id = track_id where name = 'bytes'",
        DROPS,
    ];
    let Some([threads, tracks, args, flows, counts, drops]) = queried(path, queries) else {
        return;
    };
    let row = |name, depth| json!([name, depth, "worker", std::process::id(), 1]);
    assert_eq!(threads, json!([row("outer é", 0), row("launch", 1), row("bad \u{fffd}", 1)]));
    assert_eq!(tracks, json!([["kernel", "GPU 0", 10, 40], ["fence", "GPU 0", 60, 0]]));
    let expected = [("a", "-1"), ("b", "2.5"), ("c", "x\"y"), ("d", "true"), ("e", "9")];
    assert_eq!(args, json!(expected.map(|(key, value)| (format!("debug.{key}"), value))));
    assert_eq!((flows, counts), (json!([["launch", "kernel"]]), json!([[1.5], [-3.0]])));
    assert_eq!(drops, json!([[0]]));
}

#[test]
fn every_slice_of_many_threads_arrives_through_a_small_buffer() {
    let Trace { tracer, path, .. } = &Trace::new(|options| options.size = 1 << 16);
    let names = ["a", "b", "c"].map(|text| tracer.name(text));
    let work = || {
        (0..2000)
            .for_each(|_| names.map(|name| tracer.slice(name)).into_iter().rev().for_each(drop))
    };
    thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(work)));
    tracer.close().unwrap();

    let query = "select name, depth, count(*), count(distinct track_id), min(dur) >= 0 from slice group by 1, 2";
    let Some([slices]) = queried(path, [query]) else { return };
    assert_eq!(
        slices,
        json!([["a", 0, 16_000, 8, 1], ["b", 1, 16_000, 8, 1], ["c", 2, 16_000, 8, 1]])
    );
}

#[test]
fn a_tracks_slices_keep_their_times_however_they_overlap_and_whenever_they_come() {
    let Trace { tracer, path, .. } = &Trace::new(|_| {});
    let mut random = fastrand::Rng::with_seed(1);
    let crowded = Vec::from_iter((0..3000).map(|_| (random.u64(1..400), random.u64(0..30))));
    let backwards = Vec::from_iter((1..3000).rev().map(|step| (step * 10, 10)));
    let mut expected = Vec::new();
    for (track, slices) in [("crowded", crowded), ("backwards", backwards)] {
        for (start, length) in slices {
            let name = expected.len().to_string();
            tracer.complete(&*name, tracer.name(track), start, start + length);
            expected.push((track, start, length));
        }
    }
    tracer.close().unwrap();

    let query = "select track.name, ts, dur from slice join track on track.id = track_id
                 order by cast(slice.name as int)";
    let Some([slices]) = queried(path, [query]) else { return };
    assert!(slices == json!(expected));
}

#[test]
fn a_slice_that_outlives_the_one_around_it_is_cut_in_two() {
    let Trace { tracer, path, .. } = &Trace::new(|_| {});
    let (first, second) = (tracer.slice("first"), tracer.slice("second"));
    drop(first);
    drop(second);
    tracer.close().unwrap();

    let query = "select name, depth, dur >= 0 from slice order by ts, id";
    let Some([slices]) = queried(path, [query]) else { return };
    assert_eq!(slices, json!([["first", 0, 1], ["second", 1, 1], ["second", 0, 1]]));
}

#[test]
fn what_cannot_be_shown_is_counted_or_named_as_unknown() {
    let (Trace { tracer, path, .. }, other) =
        (&Trace::new(|options| options.size = 1), Trace::new(|_| {}));
    let (track, foreign) = (tracer.name("track"), other.tracer.name("foreign"));
    tracer.complete("backwards", track, 20, 10);
    tracer.complete("endless", track, 20, u64::MAX);
    tracer.instant(&*"too long".repeat(100_000));
    tracer.instant(foreign);
    tracer.instant(Name::from_number(u32::MAX));
    assert_eq!(tracer.close().unwrap().dropped, 3);
    tracer.instant("after the close");

    let Some([names, drops]) = queried(path, ["select substr(name, 1, 13) from slice", DROPS])
    else {
        return;
    };
    assert_eq!((names, drops), (json!([["(unknown name"], ["(unknown name"]]), json!([[3]])));
}

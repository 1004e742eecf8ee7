use std::io::{self, Write};
use std::time::Duration;

use flight_recorder::{Diagnosis, Entry, Group, Job, State, user_frame};
use serde_json::{Value, json};

use crate::Selection;

/// Writes trace-event JSON for Perfetto, with a process for each rank and tracks for each group.
pub fn write_timeline(
    out: &mut dyn Write,
    job: &Job,
    diagnosis: &Diagnosis,
    selection: &Selection,
) -> io::Result<()> {
    let entries = || selection.dumps(job).flat_map(|dump| selection.entries(job, dump));
    let origin = entries().map(Entry::created).min().unwrap_or_default();
    let last = entries()
        .map(|entry| entry.created() + entry.completed_after().unwrap_or_default())
        .max()
        .unwrap_or_default();
    // Pending entries run on past everything else, so that they stand out.
    let horizon = last + ((last - origin) / 20).max(Duration::from_millis(1));
    let microseconds = |span: Duration| span.as_nanos() as f64 / 1e3;

    let mut separator = "";
    out.write_all(b"{\"displayTimeUnit\": \"ms\", \"traceEvents\": [\n")?;
    let mut emit =
        |event: Value| write!(out, "{}{event}", std::mem::replace(&mut separator, ",\n"));
    for dump in selection.dumps(job) {
        let rank = dump.rank();
        // Perfetto keeps process 0 for the idle task.
        let pid = rank.0 + 1;
        let mark = if diagnosis.culprits.binary_search(&rank).is_ok() { " (culprit)" } else { "" };
        let host = job.host(rank).map(|host| format!(" on {host}")).unwrap_or_default();
        emit(
            json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": format!("rank {rank}{host}{mark}")}}),
        )?;
        emit(
            json!({"ph": "M", "name": "process_sort_index", "pid": pid, "args": {"sort_index": rank}}),
        )?;

        // Slices on one track must not overlap, so a group gets as many as it needs.
        let mut tracks: Vec<(&Group, Duration)> = Vec::new();
        for entry in selection.entries(job, dump) {
            let (group, start, is_pending) =
                (entry.group(), entry.created(), entry.state().is_pending());
            let end = if is_pending {
                horizon
            } else {
                start + entry.completed_after().unwrap_or_default()
            };
            let free = tracks
                .iter()
                .position(|&(own, busy_until)| std::ptr::eq(own, group) && busy_until <= start);
            let track = free.unwrap_or(tracks.len());
            let tid = track + 1;
            if free.is_none() {
                tracks.push((group, end));
                emit(
                    json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": group.to_string()}}),
                )?;
            }
            tracks[track].1 = end;
            let mark = match entry.state() {
                State::TimedOut => " (timed out)",
                _ if is_pending => " (pending)",
                _ => "",
            };
            emit(json!({
                "ph": "X",
                "name": format!("{}{}", entry.call().operation(), mark),
                "cat": entry.state().name(),
                "pid": pid,
                "tid": tid,
                "ts": microseconds(start - origin),
                "dur": microseconds(end - start),
                "args": {"call": entry.to_string(), "seq": entry.seq(), "from": user_frame(entry.stack()).map(ToString::to_string)},
            }))?;
        }
    }
    out.write_all(b"\n]}\n")
}

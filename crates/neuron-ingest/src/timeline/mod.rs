//! Device traces and system traces as a timeline, in the trace-event JSON that Perfetto opens.

mod events;

use std::collections::HashMap;
use std::io::{self, Write};

use serde_json::{Map, Value, json};
use supervise::CancelToken;

use self::events::Events;
use crate::ntff::{self, ENGINES, Layout, Records, Span, Unreadable};
use crate::ntrace::{Phase, Record, SystemTrace};
use crate::{Problem, Run, Selection, Severity, Trace};

/// Writes each run's traces, under its label. It takes the device traces that a summary does, and each
/// of those starts at 0. A run's system traces share one clock. Returns what could not be shown.
pub fn write_timeline(
    out: &mut dyn Write,
    runs: &[(&str, &Run)],
    selection: &Selection,
    cancel: &CancelToken,
) -> io::Result<Vec<Problem>> {
    let mut events = Events::new(out);
    let mut problems = Vec::new();
    let mut note = |path, unreadable: Unreadable| {
        problems.push(
            Severity::Error.at(path, format!("it is not whole in the timeline: {unreadable}")),
        );
    };
    for (label, run) in runs {
        for trace in run.timed_traces(selection) {
            let name =
                format!("{label}: {} ({})", run.neffs[trace.neff].program(), trace.file.stem());
            device(&mut events, &name, trace, cancel)
                .unwrap_or_else(|it| note(&trace.file.path, it));
        }
        let sessions = run.sessions.iter().filter(|_| selection.is_all());
        let mut systems = Vec::new();
        for session in sessions {
            match SystemTrace::of(session) {
                Some(Ok(trace)) => systems.push((session, trace)),
                Some(Err(unreadable)) => note(&session.folder, unreadable),
                None => {}
            }
        }
        let origin = systems.iter().map(|(_, trace)| trace.info.start).min().unwrap_or(0);
        for (session, trace) in systems {
            let name = format!(
                "{label}: system ({})",
                session.system[0].worker.as_deref().unwrap_or("host")
            );
            system(&mut events, &name, &trace, origin, cancel)
                .unwrap_or_else(|it| note(trace.path, it));
        }
    }
    if cancel.is_cancelled() {
        return Err(io::Error::other("interrupted"));
    }
    events.finish().map(|()| problems)
}

fn device(
    events: &mut Events,
    name: &str,
    trace: &Trace,
    cancel: &CancelToken,
) -> Result<(), Unreadable> {
    let plain = trace.file.plain(cancel)?;
    let layout = Layout::read(&plain.path)?;
    if layout.cores.is_empty() {
        return ntff::unknown(format!("of version {} we read only the time", layout.version));
    }
    let mut records = Records::open(&plain.path, &layout, cancel)?;
    let opcodes =
        Vec::from_iter((0..=u8::MAX).map(|opcode| json!(ntff::name_of(opcode)).to_string()));
    // As in the explorer, a start and a length are each rounded down to a nanosecond.
    let nanoseconds =
        |span: Span| span.start / 1000..span.start / 1000 + (span.end - span.start) / 1000;
    events.process(name);
    for core in &layout.cores {
        let engines = ENGINES.map(|engine| events.track(format!("{} {engine}", core.name), false));
        records.instructions(core, |span, opcode, index| {
            let name = &opcodes[usize::from(opcode)];
            events.slice(
                engines[span.engine],
                nanoseconds(span),
                name,
                format_args!("{{\"pc\":{index}}}"),
            );
        })?;
        let mut dma = HashMap::new();
        records.packets(&core.packets, |span, bytes| {
            let new = || events.track(format!("{} dma {}", core.name, span.engine), false);
            let track = *dma.entry(span.engine).or_insert_with(new);
            events.slice(
                track,
                nanoseconds(span),
                "\"DMA\"",
                format_args!("{{\"bytes\":{bytes}}}"),
            );
        })?;
    }
    Ok(())
}

fn system(
    events: &mut Events,
    name: &str,
    trace: &SystemTrace,
    origin: u64,
    cancel: &CancelToken,
) -> Result<(), Unreadable> {
    events.process(name);
    let mut tracks = HashMap::new();
    let show = |record: &Record, phase: Phase| {
        let start = match phase {
            Phase::Start => return,
            Phase::End(start) => start,
            Phase::Instant => record,
        };
        let place = match start.number("device_core_idx") {
            Some(core) => format!("core {core}"),
            None => format!("thread {}", start.thread),
        };
        let track = *tracks.entry(place.clone()).or_insert_with(|| events.track(place, true));
        let kind = trace.info.kinds.get(&start.kind).cloned();
        let name = json!(kind.unwrap_or_else(|| format!("kind {}", start.kind))).to_string();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let values =
            record.values().chain(start.values()).map(|(key, it)| (text(key), text(it).into()));
        let times = start.time.saturating_sub(origin)..record.time.saturating_sub(origin);
        events.slice(
            track,
            times,
            &name,
            format_args!("{}", Value::Object(Map::from_iter(values))),
        );
    };
    trace.read(cancel, show).map(drop)
}

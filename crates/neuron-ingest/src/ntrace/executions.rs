//! Each program's executions, from a system trace.

use std::collections::{BTreeMap, HashMap};

use supervise::CancelToken;

use super::records::{Phase, Record, SystemTrace};
use crate::ntff::{Unreadable, unknown};

const RUNNING: &str = "nc_exec_running";

/// What one logical core ran of one model.
pub(crate) struct CoreExecutions {
    pub(crate) model: u64,
    pub(crate) core: u32,
    /// In the order that they began.
    pub(crate) nanoseconds: Vec<u64>,
    pub(crate) unended: usize,
}

pub(crate) struct Executions {
    pub(crate) cores: Vec<CoreExecutions>,
    /// How many records the runtime dropped.
    pub(crate) dropped: u64,
    /// How many executions no record names the model of.
    pub(crate) unnamed: u64,
}

pub(crate) fn executions_in(
    trace: &SystemTrace,
    cancel: &CancelToken,
) -> Result<Executions, Unreadable> {
    let Some((&running, _)) = trace.info.kinds.iter().find(|(_, name)| *name == RUNNING) else {
        return unknown(format!("it has no kind of record named {RUNNING}"));
    };
    let key_of = |record: &Record| {
        Some((u32::try_from(record.number("nc_idx")?).ok()?, record.number("exec_id")?))
    };
    // The span on the core often lacks its model, which an earlier record of the execution has.
    let mut models = HashMap::new();
    let mut spans = BTreeMap::<_, Vec<Span>>::new();
    // How many of each execution's physical cores are still running it.
    let mut open = HashMap::<_, u32>::new();
    let mut unnamed = 0;
    let dropped = trace.read(cancel, |record, phase| {
        models.extend(record.number("model_id").and_then(|model| Some((key_of(record)?, model))));
        match phase {
            Phase::Start if record.kind == running => *open.entry(key_of(record)).or_default() += 1,
            Phase::End(start) if start.kind == running => {
                let key = key_of(start);
                let others = open.remove(&key).filter(|&count| count > 1);
                open.extend(others.map(|count| (key, count - 1)));
                let Some((&(core, id), &model)) = key.and_then(|key| models.get_key_value(&key))
                else {
                    return unnamed += 1;
                };
                spans.entry((model, core)).or_default().push(Span {
                    id,
                    start: start.time,
                    end: record.time,
                });
            }
            _ => {}
        }
    })?;
    let mut unended = HashMap::<_, usize>::new();
    for key @ (core, _) in open.into_keys().flatten() {
        let Some(&model) = models.get(&key) else { continue };
        *unended.entry((model, core)).or_default() += 1;
        spans.entry((model, core)).or_default();
    }
    let cores = spans.into_iter().map(|((model, core), spans)| CoreExecutions {
        model,
        core,
        nanoseconds: durations(spans),
        unended: unended.get(&(model, core)).copied().unwrap_or(0),
    });
    Ok(Executions { cores: cores.collect(), dropped, unnamed })
}

struct Span {
    id: u64,
    start: u64,
    end: u64,
}

/// A logical core may be several physical ones, each with its own span. The longest is the execution's.
fn durations(mut spans: Vec<Span>) -> Vec<u64> {
    spans.sort_by_key(|span| span.start);
    let mut durations = Vec::new();
    let mut latest: Option<&Span> = None;
    for span in &spans {
        let length = span.end - span.start;
        match (latest, durations.last_mut()) {
            (Some(other), Some(last)) if other.id == span.id && span.start <= other.end => {
                *last = length.max(*last);
            }
            _ => durations.push(length),
        }
        latest = Some(span);
    }
    durations
}

//! Which engines and opcodes account for a change.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::Program;

/// How long an engine was busy on each side. Engines work at once, so these do not add up to the time.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct EngineChange {
    /// An engine, or `dma`, or `idle` for the time when none was busy.
    pub engine: &'static str,
    /// In the baseline.
    pub baseline_seconds: f64,
    /// In the candidate.
    pub candidate_seconds: f64,
}

/// The instructions of one opcode on one engine, on each side.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are those of `OpcodeTime`")]
pub struct OpcodeChange {
    pub engine: &'static str,
    pub opcode: String,
    pub baseline_count: f64,
    pub candidate_count: f64,
    pub baseline_seconds: f64,
    pub candidate_seconds: f64,
    pub is_wait: bool,
}

impl EngineChange {
    /// The candidate's time less the baseline's.
    pub fn seconds(&self) -> f64 {
        self.candidate_seconds - self.baseline_seconds
    }
}

impl OpcodeChange {
    /// The candidate's time less the baseline's.
    pub fn seconds(&self) -> f64 {
        self.candidate_seconds - self.baseline_seconds
    }
}

pub(super) fn engines(sides: [&Program; 2]) -> Vec<EngineChange> {
    let [baseline, candidate] = sides.map(|side| {
        let shares = side.figures.engines.iter().map(|(&engine, &share)| (engine, share));
        let shares = shares.chain(side.figures.idle.map(|share| ("idle", share)));
        BTreeMap::from_iter(shares.map(|(engine, share)| (engine, share * side.traced_seconds())))
    });
    let mut changes =
        Vec::from_iter(baseline.into_iter().filter_map(|(engine, baseline_seconds)| {
            Some(EngineChange {
                engine,
                baseline_seconds,
                candidate_seconds: *candidate.get(engine)?,
            })
        }));
    changes.sort_by(|a, b| b.seconds().abs().total_cmp(&a.seconds().abs()));
    changes
}

pub(super) fn opcodes([baseline, candidate]: [&Program; 2]) -> Vec<OpcodeChange> {
    if baseline.figures.opcodes.is_empty() || candidate.figures.opcodes.is_empty() {
        return Vec::new();
    }
    let mut changes = BTreeMap::new();
    for (side, is_baseline) in [(baseline, true), (candidate, false)] {
        for time in &side.figures.opcodes {
            let change =
                changes.entry((time.engine, &time.opcode)).or_insert_with(|| OpcodeChange {
                    engine: time.engine,
                    opcode: time.opcode.clone(),
                    is_wait: time.is_wait,
                    ..OpcodeChange::default()
                });
            if is_baseline {
                change.baseline_count = time.count;
                change.baseline_seconds = time.seconds;
            } else {
                change.candidate_count = time.count;
                change.candidate_seconds = time.seconds;
            }
        }
    }
    let mut changes = Vec::from_iter(changes.into_values());
    changes.sort_by(|a, b| b.seconds().abs().total_cmp(&a.seconds().abs()));
    changes
}

//! The figures of one device trace: ours where we can read it, and the explorer's for the rest.

use std::collections::BTreeMap;
use std::path::Path;

use supervise::CancelToken;

use super::explained::{Asker, Explained};
use super::figures::{Figures, OpcodeTime, Source};
use crate::ntff::{self, DMA, Layout, Profile, Unreadable};
use crate::{ProfileFile, explorer};

const PICOSECONDS: f64 = 1e12;

/// What one execution did.
#[derive(Default)]
pub(super) struct Reading {
    pub(super) figures: Figures,
    pub(super) instance_type: Option<String>,
    pub(super) activity: BTreeMap<&'static str, Vec<f32>>,
}

/// The explorer may give a reading for each of several cores. An error is in words, as are `warnings`.
pub(super) fn read(
    neff: &Path,
    trace: &ProfileFile,
    asker: Option<Asker>,
    cancel: &CancelToken,
    warnings: &mut Vec<String>,
) -> Result<Vec<Reading>, String> {
    let plain = trace.plain(cancel).map_err(|cause| format!("cannot unpack it: {cause}"))?;
    let ours = match decode(&plain.path, cancel, warnings) {
        Err(unreadable @ Unreadable::Io(_)) => return Err(unreadable.to_string()),
        ours => ours,
    };
    let theirs = asker.map(|asker| asker.ask(explorer::pair_args(neff, &plain.path), cancel));
    match (ours, theirs) {
        (Ok((_, ours)), Some(Ok(theirs))) => Ok(combine(ours, theirs, warnings)),
        (Err(_), Some(theirs)) => Ok(theirs?.into_iter().map(Reading::from).collect()),
        (Err(unknown), None) => Err(format!("{unknown}; AWS's explorer may read it")),
        (Ok((version, ours)), failed) => {
            if let Some(Err(reason)) = failed {
                warnings.push(format!("it lacks the explorer's figures: {reason}"));
            }
            warnings.extend(doubt_about(version).map(str::to_owned));
            Ok(vec![ours])
        }
    }
}

fn doubt_about(version: u8) -> Option<&'static str> {
    match version {
        4 => Some(
            "of version 4 we read only the time, and have had no explorer's figure to check that",
        ),
        5 => Some("of version 5 we read only the time"),
        7 => Some(
            "it has version 6's structure and was read as that; no real version 7 has been checked",
        ),
        _ => None,
    }
}

fn decode(
    path: &Path,
    cancel: &CancelToken,
    warnings: &mut Vec<String>,
) -> Result<(u8, Reading), Unreadable> {
    let layout = Layout::read(path)?;
    let Profile { busy, activity, idle, opcodes, dma_bytes, losses } =
        ntff::profile_of(path, &layout, cancel)?;
    if !losses.is_empty() {
        let losses = losses.join(", and ");
        warnings.push(format!("the runtime dropped records, so only its time is sure: {losses}"));
    } else if busy.is_empty() && !layout.cores.is_empty() {
        warnings.push("it has no records of instructions, so only its time is known".to_owned());
    }
    let opcodes = opcodes.into_iter().map(|(engine, opcode, total)| OpcodeTime {
        engine,
        opcode: ntff::name_of(opcode),
        count: total.count as f64,
        seconds: total.time as f64 / PICOSECONDS,
        is_wait: opcode == ntff::WAIT,
    });
    let mut figures = Figures {
        seconds: layout.duration as f64 / PICOSECONDS,
        engines: busy,
        idle,
        opcodes: opcodes.collect(),
        dma_bytes: dma_bytes.map(|bytes| bytes as f64),
        ..Figures::default()
    };
    figures.credit(Source::Trace);
    Ok((layout.version, Reading { figures, instance_type: layout.instance_type, activity }))
}

fn combine(mut ours: Reading, theirs: Vec<Explained>, warnings: &mut Vec<String>) -> Vec<Reading> {
    let agrees = |other: &Figures| (other.seconds / ours.figures.seconds - 1.0).abs() < 1e-3;
    let other = match &theirs[..] {
        [only] if agrees(&only.figures) => &only.figures,
        _ => {
            let time = ours.figures.seconds;
            warnings.push(format!("we read its time as {time} s and the explorer does not, so only the explorer's figures are used"));
            return theirs.into_iter().map(Reading::from).collect();
        }
    };
    let figures = &mut ours.figures;
    figures.compute = other.compute;
    figures.memory = other.memory;
    figures.spill_bytes = other.spill_bytes;
    figures.hbm_bytes = other.hbm_bytes;
    figures.collective_seconds = other.collective_seconds;
    if figures.engines.is_empty() {
        figures.engines.clone_from(&other.engines);
    } else if let Some(&share) = other.engines.get(DMA) {
        // Ours also has a few packets that load code.
        figures.engines.insert(DMA, share);
        figures.sources.remove(DMA);
    }
    figures.credit(Source::Explorer);
    vec![ours]
}

impl From<Explained> for Reading {
    fn from(Explained { figures, instance_type, .. }: Explained) -> Self {
        Self { figures, instance_type, activity: BTreeMap::new() }
    }
}

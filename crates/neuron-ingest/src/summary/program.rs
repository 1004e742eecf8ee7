//! From the readings of traces to the figures of programs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::Serialize;

use super::figures::{Figures, Reading};
use crate::naming::qualifiers;
use crate::{Run, Trace};

/// One program, over all its ranks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Program {
    /// Its name. Different NEFFs with one name get what tells them apart.
    pub name: String,
    /// The slowest rank's time, which the others wait for, and the mean of every other figure.
    pub figures: Figures,
    /// How much longer the slowest rank took than the fastest, as a share of that. One rank has none.
    pub skew: Option<f64>,
    /// Each rank's own figures.
    pub ranks: Vec<RankFigures>,
    /// Whether any of its traces is a replay.
    pub is_replay: bool,
    /// The kinds of machine that the explorer names.
    pub instance_types: BTreeSet<String>,
}

/// One rank of a program.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RankFigures {
    /// The worker's folder, if any.
    pub worker: Option<String>,
    /// The rank or core in the trace's name.
    pub rank: Option<u32>,
    /// How many executions the figures are the mean of.
    pub executions: usize,
    /// What it did.
    #[serde(flatten)]
    pub figures: Figures,
}

type Read<'a> = (&'a Trace, Result<Vec<Reading>, String>);

pub(super) fn gather(run: &Run, readings: &[Read]) -> Vec<Program> {
    let originals = run.originals();
    let mut by_name = BTreeMap::<&str, BTreeMap<usize, Vec<&Read>>>::new();
    for read @ (trace, _) in readings {
        let original = originals[trace.neff];
        by_name
            .entry(run.neffs[original].program())
            .or_default()
            .entry(original)
            .or_default()
            .push(read);
    }
    let mut programs = Vec::new();
    for (name, by_neff) in by_name {
        if is_one_program(&by_neff) {
            programs.extend(program(
                name.to_owned(),
                &by_neff.into_values().flatten().collect::<Vec<_>>(),
            ));
            continue;
        }
        let marks = |&neff: &usize| {
            let file = &run.neffs[neff].file;
            vec![file.stem().into_owned(), run.within(file.folder()).to_string_lossy().into_owned()]
        };
        let qualifiers = qualifiers(&by_neff.keys().map(marks).collect::<Vec<_>>());
        let named = by_neff.values().zip(qualifiers);
        programs.extend(
            named.filter_map(|(reads, qualifier)| program(format!("{name}{qualifier}"), reads)),
        );
    }
    programs
}

/// A program may be compiled apart for each rank. Then no rank has two of its NEFFs.
fn is_one_program(by_neff: &BTreeMap<usize, Vec<&Read>>) -> bool {
    let mut owners = HashMap::new();
    let mut ranks = by_neff
        .iter()
        .flat_map(|(neff, reads)| reads.iter().map(move |(trace, _)| (neff, trace.rank)));
    by_neff.len() == 1
        || ranks.all(|(neff, rank)| rank.is_some() && *owners.entry(rank).or_insert(neff) == neff)
}

fn program(name: String, reads: &[&Read]) -> Option<Program> {
    let (mut by_rank, mut instance_types) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
    // A capture of one rank, beside one of several, is another execution of the first.
    let first_rank = reads.iter().filter_map(|(trace, _)| trace.rank).min();
    for (trace, readings) in reads {
        for (core, reading) in readings.as_ref().ok()?.iter().enumerate() {
            by_rank
                .entry((trace.rank.or(first_rank), &trace.file.worker, core))
                .or_default()
                .push(&reading.figures);
            instance_types.extend(reading.instance_type.clone());
        }
    }
    let rank = |((rank, worker, _), all): ((_, &Option<_>, _), Vec<_>)| RankFigures {
        worker: worker.clone(),
        rank,
        executions: all.len(),
        figures: Figures::mean(&all),
    };
    let ranks: Vec<_> = by_rank.into_iter().map(rank).collect();
    let times = || ranks.iter().map(|rank| rank.figures.seconds);
    let (fastest, slowest) = (times().reduce(f64::min)?, times().reduce(f64::max)?);
    let mean = Figures::mean(&ranks.iter().map(|rank| &rank.figures).collect::<Vec<_>>());
    Some(Program {
        name,
        figures: Figures { seconds: slowest, ..mean },
        skew: (ranks.len() > 1).then(|| slowest / fastest - 1.0),
        is_replay: reads.iter().any(|(trace, _)| trace.is_replay),
        ranks,
        instance_types,
    })
}

//! Sums up a trace's records.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::thread;

use supervise::CancelToken;

use super::coverage::Coverage;
use super::layout::{Core, ENGINES, Layout, RECORD, Unreadable, unknown};
use super::opcodes::WAIT;
use super::packets::Pairing;
use super::records::{Losses, Records};
use super::span::Span;

pub(crate) const DMA: &str = "dma";
/// How many stretches of time a trace's activity is given for.
const STRETCHES: usize = 240;

/// What the engines did. Times are picoseconds.
#[derive(Default)]
pub(crate) struct Profile {
    /// The share of the time that each engine, on any core, was busy.
    pub(crate) busy: BTreeMap<&'static str, f64>,
    /// The same for each stretch of the execution.
    pub(crate) activity: BTreeMap<&'static str, Vec<f32>>,
    /// The share of the time that no engine and no DMA was, if both were recorded.
    pub(crate) idle: Option<f64>,
    /// The count and the summed time of each engine's opcodes.
    pub(crate) opcodes: Vec<(&'static str, u8, Total)>,
    pub(crate) dma_bytes: Option<u64>,
    /// What the records lack, in words.
    pub(crate) losses: Vec<String>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Total {
    pub(crate) count: u64,
    pub(crate) time: u64,
}

pub(crate) fn profile_of(
    path: &Path,
    layout: &Layout,
    cancel: &CancelToken,
) -> Result<Profile, Unreadable> {
    let sizes = |place: fn(&Core) -> &Range<u64>| {
        layout.cores.iter().map(|core| (place(core).end - place(core).start) / RECORD).sum::<u64>()
    };
    let (instructions, packets) = (sizes(|core| &core.instructions), sizes(|core| &core.packets));
    if instructions == 0 {
        return Ok(Profile::default());
    }
    let empty = Coverage::new(layout.duration, instructions + packets);
    let open = || Records::open(path, layout, cancel);
    // Most records are DMA's, so each half of those has a thread.
    let (engines, [first, second]) = thread::scope(|scope| {
        let (open, empty) = (&open, &empty);
        let halves =
            [0, 1].map(|half| scope.spawn(move || Dma::read(open()?, layout, half, empty.clone())));
        let engines = open().and_then(|records| Engines::read(records, layout, empty));
        (engines, halves.map(|half| half.join().expect("reading does not panic")))
    });
    let (engines, (mut dma, first), (later, second)) = (engines?, first?, second?);
    dma.coverage.add_all(&later.coverage);
    dma.bytes += later.bytes;
    let pairings = layout.cores.iter().zip(first.into_iter().zip(second));
    let unpaired_packets = Vec::from_iter(pairings.map(|(core, (first, second))| {
        first.join(second, core.duration, |span, bytes| dma.add(span, bytes))
    }));

    let mut profile = Profile::default();
    let mut any = empty;
    let has_dma = packets > 0;
    let dma_coverage = has_dma.then_some((DMA, &dma.coverage));
    for (name, coverage) in ENGINES.into_iter().zip(&engines.coverage).chain(dma_coverage) {
        if coverage.is_exhausted() {
            return unknown("its spans overlap far more than real ones");
        }
        profile.busy.insert(name, coverage.share());
        profile.activity.insert(name, coverage.over_time(STRETCHES));
        any.add_all(coverage);
    }
    profile.idle = has_dma.then(|| 1.0 - any.share());
    profile.dma_bytes = has_dma.then_some(dma.bytes);
    for (engine, totals) in ENGINES.into_iter().zip(*engines.totals) {
        let seen = (0..=u8::MAX).zip(totals).filter(|(_, total)| total.count > 0);
        profile.opcodes.extend(seen.map(|(opcode, total)| (engine, opcode, total)));
    }
    for (core, (of_engines, of_dma)) in
        layout.cores.iter().zip(engines.losses.iter().zip(unpaired_packets))
    {
        if let Some(covered) = of_engines.covered {
            let percent = 100.0 * covered;
            profile
                .losses
                .push(format!("those of {} stop after {percent:.0}% of its time", core.name));
        }
        let unpaired = of_engines.unpaired + of_dma;
        if unpaired > 0 {
            profile.losses.push(format!("{unpaired} of {} lack their start or end", core.name));
        }
    }
    Ok(profile)
}

struct Engines {
    coverage: [Coverage; ENGINES.len()],
    totals: Box<[[Total; 256]; ENGINES.len()]>,
    losses: Vec<Losses>,
}

impl Engines {
    fn read(mut records: Records, layout: &Layout, empty: &Coverage) -> Result<Self, Unreadable> {
        let mut coverage = ENGINES.map(|_| empty.clone());
        let mut totals = Box::new([[Total::default(); 256]; ENGINES.len()]);
        let mut losses = Vec::new();
        for core in &layout.cores {
            losses.push(records.instructions(core, |span, opcode, _| {
                let end = span.end.min(layout.duration);
                let total = &mut totals[span.engine][usize::from(opcode)];
                total.count += 1;
                total.time = total.time.saturating_add(end - span.start);
                if opcode != WAIT {
                    coverage[span.engine].add(span.start, end);
                }
            })?);
        }
        Ok(Self { coverage, totals, losses })
    }
}

struct Dma {
    coverage: Coverage,
    bytes: u64,
}

impl Dma {
    /// Reads the first or the second half of each core's records.
    fn read(
        mut records: Records,
        layout: &Layout,
        half: usize,
        coverage: Coverage,
    ) -> Result<(Self, Vec<Pairing>), Unreadable> {
        let (mut dma, mut pairings) = (Self { coverage, bytes: 0 }, Vec::new());
        for core in &layout.cores {
            let Range { start, end } = core.packets;
            let middle = start + (end - start) / RECORD / 2 * RECORD;
            let place = &[start..middle, middle..end][half];
            pairings.push(records.packets(place, |span, bytes| dma.add(span, bytes))?);
        }
        Ok((dma, pairings))
    }

    #[inline(always)]
    fn add(&mut self, span: Span, bytes: u32) {
        self.bytes += u64::from(bytes);
        self.coverage.add(span.start, span.end);
    }
}

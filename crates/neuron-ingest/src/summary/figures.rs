use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

/// What one rank did, or the mean of several. A figure that no source gave is `None`. Shares are from
/// 0 to 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Figures {
    /// The execution's time.
    pub seconds: f64,
    /// The share of the peak FLOPs that the model used.
    pub compute: Option<f64>,
    /// The share of the peak memory bandwidth.
    pub memory: Option<f64>,
    /// The bytes spilled and reloaded.
    pub spill_bytes: Option<f64>,
    /// The bytes read from the device's memory and written to it.
    pub hbm_bytes: Option<f64>,
    /// The bytes that DMA moved, code included.
    pub dma_bytes: Option<f64>,
    /// The time in collectives.
    pub collective_seconds: Option<f64>,
    /// The share of the time that each engine was busy, and that `dma` was.
    pub engines: BTreeMap<&'static str, f64>,
    /// The share of the time that none of those was.
    pub idle: Option<f64>,
    /// The time of each engine's opcodes, longest first.
    pub opcodes: Vec<OpcodeTime>,
    /// Where each of these figures came from. `dma` is the share in `engines`.
    pub sources: BTreeMap<&'static str, Source>,
}

/// The instructions of one opcode on one engine, on all cores.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OpcodeTime {
    /// The engine.
    pub engine: &'static str,
    /// Its name, or its number if we know none.
    pub opcode: String,
    /// How many ran.
    pub count: f64,
    /// The sum of their times. Instructions overlap, so an engine's may add up to more than it was busy.
    pub seconds: f64,
    /// Whether the engine is waiting meanwhile, and so not busy.
    pub is_wait: bool,
}

/// Where a figure came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// A device trace, as we read it.
    Trace,
    /// The executions in a system trace, as we read it.
    SystemTrace,
    /// AWS's explorer.
    Explorer,
    /// Several of these, for different ranks.
    Mixed,
}

impl Source {
    /// In words, such as `the explorer`.
    pub fn label(self) -> &'static str {
        match self {
            Self::Trace => "the device trace",
            Self::SystemTrace => "the system trace",
            Self::Explorer => "the explorer",
            Self::Mixed => "several sources",
        }
    }
}

impl Figures {
    /// The engine that was busy longest, which may be `dma`, and its share.
    pub fn busiest_engine(&self) -> Option<(&'static str, f64)> {
        self.engines.iter().map(|(&name, &share)| (name, share)).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Gives `source` to each figure that it has and that has none yet, and takes away the sources of
    /// those that it lacks.
    pub(super) fn credit(&mut self, source: Source) {
        let has_dma = self.engines.contains_key("dma");
        let figures = [
            ("seconds", true),
            ("engines", self.engines.len() > usize::from(has_dma)),
            ("dma", has_dma),
            ("idle", self.idle.is_some()),
            ("opcodes", !self.opcodes.is_empty()),
            ("dma_bytes", self.dma_bytes.is_some()),
            ("compute", self.compute.is_some()),
            ("memory", self.memory.is_some()),
            ("spill_bytes", self.spill_bytes.is_some()),
            ("hbm_bytes", self.hbm_bytes.is_some()),
            ("collective_seconds", self.collective_seconds.is_some()),
        ];
        for (name, is_known) in figures {
            if is_known {
                self.sources.entry(name).or_insert(source);
            } else {
                self.sources.remove(name);
            }
        }
    }

    /// A figure that some lack is left out. `all` is not empty.
    pub(super) fn mean(all: &[&Self]) -> Self {
        let mean = |of: &dyn Fn(&Self) -> Option<f64>| -> Option<f64> {
            all.iter().map(|it| Some(of(it)? / all.len() as f64)).sum()
        };
        let engine = |&name| Some((name, mean(&|it| it.engines.get(name).copied())?));
        let source = |(&name, &source): (&&'static str, &Source)| {
            let is_shared = all.iter().all(|it| it.sources.get(name) == Some(&source));
            (name, if is_shared { source } else { Source::Mixed })
        };
        let mut figures = Self {
            seconds: mean(&|it| Some(it.seconds)).unwrap_or_default(),
            compute: mean(&|it| it.compute),
            memory: mean(&|it| it.memory),
            spill_bytes: mean(&|it| it.spill_bytes),
            hbm_bytes: mean(&|it| it.hbm_bytes),
            dma_bytes: mean(&|it| it.dma_bytes),
            collective_seconds: mean(&|it| it.collective_seconds),
            engines: all[0].engines.keys().filter_map(engine).collect(),
            idle: mean(&|it| it.idle),
            opcodes: mean_opcodes(all),
            sources: all[0].sources.iter().map(source).collect(),
        };
        figures.credit(Source::Mixed);
        figures
    }
}

fn mean_opcodes(all: &[&Figures]) -> Vec<OpcodeTime> {
    if all.iter().any(|figures| figures.opcodes.is_empty()) {
        return Vec::new();
    }
    let mut means = BTreeMap::new();
    for time in all.iter().flat_map(|figures| &figures.opcodes) {
        let none = || OpcodeTime { count: 0.0, seconds: 0.0, ..time.clone() };
        let mean = means.entry((time.engine, &time.opcode)).or_insert_with(none);
        mean.count += time.count / all.len() as f64;
        mean.seconds += time.seconds / all.len() as f64;
    }
    let mut means = Vec::from_iter(means.into_values());
    means.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    means
}

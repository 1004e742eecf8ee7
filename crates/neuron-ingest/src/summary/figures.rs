//! The numbers of one trace, from the explorer's `summary-json`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

const ENGINES: [&str; 5] = ["tensor", "vector", "scalar", "gpsimd", "sync"];
/// Beyond any real figure, and so far within a float's range that sums and ratios stay finite.
const LARGEST: f64 = 1e30;

/// What one rank did, or the mean of several. Fields vary with the explorer's version, and one that it
/// did not give is `None`. Shares are from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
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
    /// The share of the time that each engine was active.
    pub engines: BTreeMap<&'static str, f64>,
}

impl Figures {
    /// The engine that was active longest, and its share.
    pub fn busiest_engine(&self) -> Option<(&'static str, f64)> {
        self.engines.iter().map(|(&name, &share)| (name, share)).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// A figure that some lack is left out. `all` is not empty.
    pub(super) fn mean(all: &[&Self]) -> Self {
        let mean = |of: &dyn Fn(&Self) -> Option<f64>| {
            all.iter().map(|it| Some(of(it)? / all.len() as f64)).sum()
        };
        let engine = |name| Some((name, mean(&|it| it.engines.get(name).copied())?));
        Self {
            seconds: Option::unwrap_or_default(mean(&|it| Some(it.seconds))),
            compute: mean(&|it| it.compute),
            memory: mean(&|it| it.memory),
            spill_bytes: mean(&|it| it.spill_bytes),
            engines: ENGINES.into_iter().filter_map(engine).collect(),
        }
    }

    fn of(fields: &Map<String, Value>) -> Result<Self, String> {
        let number = |name: &str| {
            let Some(value) = fields.get(name).filter(|value| !value.is_null()) else {
                return Ok(None);
            };
            let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
            let number = number.filter(|number: &f64| (0.0..=LARGEST).contains(number));
            number
                .map(Some)
                .ok_or_else(|| format!("the explorer's summary gives {name} as {value}"))
        };
        let seconds = number("total_time")?
            .filter(|&time| time >= 1.0 / LARGEST)
            .ok_or("the explorer's summary has no total_time")?;
        let mut engines = BTreeMap::new();
        for engine in ENGINES {
            let time = number(&format!("{engine}_engine_active_time"))?;
            let share = number(&format!("{engine}_engine_active_time_percent"))?;
            engines.extend(share.or(time.map(|time| time / seconds)).map(|share| (engine, share)));
        }
        let spills = number("spill_save_bytes")?.zip(number("spill_reload_bytes")?);
        Ok(Self {
            seconds,
            compute: number("mfu_estimated_percent")?,
            memory: number("mbu_estimated_percent")?,
            spill_bytes: spills.map(|(saved, reloaded)| saved + reloaded),
            engines,
        })
    }
}

/// One core's part of a summary.
pub(super) struct Reading {
    pub(super) figures: Figures,
    pub(super) instance_type: Option<String>,
}

/// The summary is an object of objects, under keys that vary. Lines of the log may surround it.
pub(super) fn parse(stdout: &[u8]) -> Result<Vec<Reading>, String> {
    let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', stdout).map(|at| at + 1));
    let mut starts = starts.filter(|&at| stdout.get(at) == Some(&b'{'));
    let objects = starts.by_ref().take(1000).filter_map(|at| {
        serde_json::Deserializer::from_slice(&stdout[at..]).into_iter::<Map<_, _>>().next()?.ok()
    });
    let mut objects = objects.filter(|object| object.values().any(Value::is_object));
    let summary = objects.next().ok_or_else(|| match starts.next() {
        Some(_) => "the explorer printed no summary in the first 1000 lines that start with `{`",
        None => "the explorer printed no summary",
    })?;
    let reading = |fields: &Map<_, _>| {
        let instance_type = fields.get("instance_type").and_then(Value::as_str).map(str::to_owned);
        Ok(Reading { figures: Figures::of(fields)?, instance_type })
    };
    summary.values().filter_map(Value::as_object).map(reading).collect()
}

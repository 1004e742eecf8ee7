//! The numbers that AWS's explorer gives as its `summary-json`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Duration;

use serde_json::{Map, Value};
use supervise::{CancelToken, Ending};

use super::figures::{Figures, Source};
use crate::ntff::{DMA, ENGINES};
use crate::{Explorer, explorer};

/// Beyond any real figure, and so far within a float's range that sums and ratios stay finite.
const LARGEST: f64 = 1e30;

/// The explorer, and how to call it.
#[derive(Clone, Copy)]
pub(super) struct Asker<'a> {
    pub(super) explorer: &'a Explorer,
    pub(super) view_args: &'a [OsString],
    pub(super) timeout: Option<Duration>,
}

/// One entry of a summary.
pub(super) struct Explained {
    pub(super) key: String,
    pub(super) figures: Figures,
    pub(super) instance_type: Option<String>,
}

impl Asker<'_> {
    /// `source` is the arguments that name a pair of files, or a folder.
    pub(super) fn ask(
        &self,
        source: Vec<OsString>,
        cancel: &CancelToken,
    ) -> Result<Vec<Explained>, String> {
        let format = ["--output-format".into(), "summary-json".into()];
        let args = [&["view".into()][..], &source, &format, self.view_args].concat();
        let invocation = self.explorer.invocation(args, self.timeout);
        let output = supervise::run(&invocation, cancel).map_err(|error| error.to_string())?;
        if output.ending == Ending::Exited(0) {
            parse(&output.stdout)
        } else {
            Err(explorer::failure(&output))
        }
    }
}

/// The summary is an object of objects, under keys that vary. Lines of the log may surround it.
fn parse(stdout: &[u8]) -> Result<Vec<Explained>, String> {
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

    let mut entries = Vec::new();
    for (key, value) in summary {
        let Value::Object(fields) = value else { continue };
        // A session's summary has such an entry for its system trace.
        if key.starts_with("s_") && !fields.contains_key("total_time") {
            continue;
        }
        let instance_type = fields.get("instance_type").and_then(Value::as_str).map(str::to_owned);
        entries.push(Explained { key, figures: figures_of(&fields)?, instance_type });
    }
    if entries.is_empty() {
        Err("the explorer's summary has no total_time".into())
    } else {
        Ok(entries)
    }
}

fn figures_of(fields: &Map<String, Value>) -> Result<Figures, String> {
    let number = |name: &str| {
        let Some(value) = fields.get(name).filter(|value| !value.is_null()) else {
            return Ok(None);
        };
        let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
        let number = number.filter(|number: &f64| (0.0..=LARGEST).contains(number));
        number.map(Some).ok_or_else(|| format!("the explorer's summary gives {name} as {value}"))
    };
    let sum =
        |first, second| Ok::<_, String>(number(first)?.zip(number(second)?).map(|(a, b)| a + b));
    let seconds = number("total_time")?.filter(|&time| time >= 1.0 / LARGEST);
    let seconds = seconds.ok_or("the explorer's summary has no total_time")?;

    let mut engines = BTreeMap::new();
    let prefixes = ENGINES.map(|engine| (engine, format!("{engine}_engine")));
    for (engine, prefix) in prefixes.into_iter().chain([(DMA, DMA.to_owned())]) {
        let time = number(&format!("{prefix}_active_time"))?;
        let share = number(&format!("{prefix}_active_time_percent"))?;
        engines.extend(share.or(time.map(|time| time / seconds)).map(|share| (engine, share)));
    }
    let mut figures = Figures {
        seconds,
        compute: number("mfu_estimated_percent")?,
        memory: number("mbu_estimated_percent")?,
        spill_bytes: sum("spill_save_bytes", "spill_reload_bytes")?,
        hbm_bytes: sum("hbm_read_bytes", "hbm_write_bytes")?,
        collective_seconds: number("cc_op_time")?,
        engines,
        ..Figures::default()
    };
    figures.credit(Source::Explorer);
    Ok(figures)
}

//! `pgo-train inspect`.

use anyhow::Result;
use cli_support::print;
use cli_support::tool::{Format, json_text};
use display_text::printable;
use pgo::{Binary, Function, Profile, Staleness};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Number;

use crate::flags::InspectFlags;

const FORMAT_VERSION: u32 = 1;

/// What `pgo-train inspect` prints.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Inspection {
    /// Keys may be added without changing it.
    #[schemars(extend("const" = FORMAT_VERSION))]
    format_version: u32,
    /// Such as `indexed 7 (IR)`.
    profile_format: String,
    functions: usize,
    functions_run: usize,
    blocks: usize,
    /// How many make up 99% of the counts.
    hot_blocks: u64,
    counts: Number,
    hottest: Vec<FunctionCounts>,
    /// Null without `--binary`.
    stale: Option<Stale>,
}

#[derive(Serialize, JsonSchema)]
struct FunctionCounts {
    /// Demangled.
    name: String,
    symbol: String,
    /// The source file, if it is local to one.
    file: Option<String>,
    counts: Number,
    /// Of all counts, from 0 to 1.
    share: f64,
}

#[derive(Serialize, JsonSchema)]
struct Stale {
    /// Of all counts: the sum of the next two.
    share: f64,
    changed: f64,
    absent: f64,
    functions: Vec<StaleFunction>,
}

#[derive(Serialize, JsonSchema)]
struct StaleFunction {
    #[serde(flatten)]
    function: FunctionCounts,
    reason: Reason,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Reason {
    Changed,
    Absent,
}

pub(crate) fn inspect(flags: &InspectFlags) -> Result<()> {
    let profile = pgo::read_profile(&flags.profile)?;
    let binary = flags.binary.as_deref().map(Binary::read).transpose()?;
    let staleness = binary.map(|binary| profile.staleness(&binary)).transpose()?;
    let view = View { total: profile.total(), profile: &profile, staleness, top: flags.top };
    print(&match flags.format {
        Format::Text => view.text(),
        Format::Json => json_text(&view.inspection()),
    })?;
    Ok(())
}

struct View<'a> {
    profile: &'a Profile,
    staleness: Option<Staleness<'a>>,
    total: u128,
    top: usize,
}

impl View<'_> {
    fn share(&self, function: &Function) -> f64 {
        function.total() as f64 / self.total as f64
    }

    fn text(&self) -> String {
        let (profile, hottest) = (self.profile, self.profile.hottest());
        let line = |function: &Function, remark: &str| {
            let file =
                function.file_and_symbol().0.map(|file| format!(" in {file}")).unwrap_or_default();
            let name = function.display_name() + &file;
            format!(
                "{:>6.1}%  {:>15}  {}{remark}\n",
                100.0 * self.share(function),
                function.total(),
                printable(&name)
            )
        };
        let heading = |what: &str| format!("\n{:>7}  {:>15}  {what}\n", "Share", "Counts");
        let mut text = format!(
            "Format     {}\nFunctions  {}, of which {} ran\nBlocks     {}, of which {} make up 99% of the counts\nCounts     {}\n",
            profile.format(),
            profile.functions().len(),
            hottest.len(),
            profile.blocks(),
            profile.hot_blocks(),
            self.total
        );
        if let Some(Staleness { changed, absent, .. }) = &self.staleness {
            let [all, changed, absent] =
                [changed + absent, *changed, *absent].map(|share| 100.0 * share);
            text += &format!(
                "Stale      {all:.1}% of the counts: {changed:.1}% in changed functions, and {absent:.1}% in ones that the binary lacks\n"
            );
        }
        text += &heading("Hottest functions");
        text.extend(hottest.iter().take(self.top).map(|function| line(function, "")));
        if let Some(staleness) =
            self.staleness.as_ref().filter(|staleness| !staleness.functions.is_empty())
        {
            text += &heading("Stale functions");
            let stale = staleness.functions.iter().take(self.top);
            text.extend(stale.map(|&(function, is_there)| {
                line(function, if is_there { " (changed)" } else { " (absent)" })
            }));
        }
        text
    }

    fn inspection(&self) -> Inspection {
        let hottest = self.profile.hottest();
        Inspection {
            format_version: FORMAT_VERSION,
            profile_format: self.profile.format().to_string(),
            functions: self.profile.functions().len(),
            functions_run: hottest.len(),
            blocks: self.profile.blocks(),
            hot_blocks: self.profile.hot_blocks(),
            counts: number(self.total),
            hottest: hottest.iter().take(self.top).map(|function| self.counts(function)).collect(),
            stale: self.staleness.as_ref().map(|staleness| self.stale(staleness)),
        }
    }

    fn counts(&self, function: &Function) -> FunctionCounts {
        let (file, symbol) = function.file_and_symbol();
        FunctionCounts {
            name: function.display_name(),
            symbol,
            file,
            counts: number(function.total()),
            share: self.share(function),
        }
    }

    fn stale(&self, staleness: &Staleness) -> Stale {
        let functions = staleness.functions.iter().map(|&(function, is_there)| StaleFunction {
            function: self.counts(function),
            reason: if is_there { Reason::Changed } else { Reason::Absent },
        });
        Stale {
            share: staleness.changed + staleness.absent,
            changed: staleness.changed,
            absent: staleness.absent,
            functions: functions.take(self.top).collect(),
        }
    }
}

/// Beyond 64 bits, a count is written as a float.
fn number(count: u128) -> Number {
    match u64::try_from(count) {
        Ok(count) => count.into(),
        Err(_) => Number::from_f64(count as f64).expect("a count is finite"),
    }
}

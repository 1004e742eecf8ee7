//! `pgo-train inspect`.

use std::path::Path;

use anyhow::Result;
use cli_support::print;
use cli_support::tool::{Format, json_text};
use display_text::printable;
use pgo::{Binary, Function, Input, MergeError, Profile, Staleness};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Number;

use crate::flags::InspectFlags;
use crate::{settings, shares};

const FORMAT_VERSION: u32 = 1;

/// What `pgo-train inspect` prints.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Inspection {
    /// Keys may be added without changing it.
    #[schemars(extend("const" = FORMAT_VERSION))]
    format_version: u32,
    /// Such as `indexed 7 (IR)`.
    profile_format: String,
    #[serde(flatten)]
    counts: Counts,
    /// The second half of a context-sensitive profile, which counts the same work after inlining.
    context_sensitive: Option<Counts>,
    /// Null without `--binary`.
    stale: Option<Stale>,
}

#[derive(Serialize, JsonSchema)]
struct Counts {
    functions: usize,
    /// Those that LLVM has marked as hot or warm, in place of counts.
    functions_marked: usize,
    functions_run: usize,
    blocks: usize,
    /// How many make up 99% of the counts.
    hot_blocks: u64,
    counts: Number,
    hottest: Vec<FunctionCounts>,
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
    let (profile, format) = read(&flags.profile)?;
    let binaries: Vec<_> =
        flags.binary.iter().map(|it| Binary::read(it)).collect::<Result<_, _>>()?;
    let staleness = (!binaries.is_empty()).then(|| profile.staleness(&binaries)).transpose()?;
    let view = View::of(&profile, flags.top);
    let second_half = profile.context_sensitive().map(|half| View::of(half, flags.top));
    print(&match flags.format {
        Format::Text => {
            let mut text = format!("Format     {format}\n{}", view.text(staleness.as_ref()));
            if let Some(half) = second_half {
                text += &format!("\nAfter inlining (context-sensitive):\n{}", half.text(None));
            }
            text
        }
        Format::Json => json_text(&Inspection {
            format_version: FORMAT_VERSION,
            profile_format: format.to_string(),
            counts: view.all_counts(),
            context_sensitive: second_half.map(|half| half.all_counts()),
            stale: staleness.map(|staleness| view.stale(&staleness)),
        }),
    })?;
    Ok(())
}

/// What we do not read ourselves goes through the tool that `merge` would use.
fn read(path: &Path) -> Result<(Profile, pgo::Format)> {
    match pgo::read_profile(path) {
        Err(opaque @ MergeError::Opaque { format, .. }) => {
            let cancel = settings::cancel_on_signal()?;
            let merged =
                pgo::merge(&[Input::new(path)], &settings::merging(false)?, &cancel, |_| {})?;
            Ok((merged.profile().ok_or(opaque)?.clone(), format))
        }
        read => {
            let profile = read?;
            let format = profile.format();
            Ok((profile, format))
        }
    }
}

struct View<'a> {
    profile: &'a Profile,
    total: u128,
    top: usize,
}

impl<'a> View<'a> {
    fn of(profile: &'a Profile, top: usize) -> Self {
        Self { profile, total: profile.total(), top }
    }

    fn share(&self, function: &Function) -> f64 {
        function.total() as f64 / self.total as f64
    }

    fn marked(&self) -> usize {
        self.profile.functions().iter().filter(|function| function.is_marked()).count()
    }

    fn line(&self, function: &Function, remark: &str) -> String {
        let file = function.file_and_symbol().0.map(|file| format!(" in {file}"));
        let name = function.display_name() + &file.unwrap_or_default();
        let percent = 100.0 * self.share(function);
        format!("{percent:>6.1}%  {:>15}  {}{remark}\n", function.total(), printable(&name))
    }

    fn text(&self, staleness: Option<&Staleness>) -> String {
        let (profile, hottest) = (self.profile, self.profile.hottest());
        let heading = |what: &str| format!("\n{:>7}  {:>15}  {what}\n", "Share", "Counts");
        let mut text =
            format!("Functions  {}, of which {} ran", profile.functions().len(), hottest.len());
        if self.marked() > 0 {
            text += &format!(", and {} marked as hot or warm", self.marked());
        }
        text += &format!(
            "\nBlocks     {}, of which {} make up 99% of the counts\nCounts     {}\n",
            profile.blocks(),
            profile.hot_blocks(),
            self.total
        );
        if let Some(staleness) = staleness {
            text +=
                &format!("Stale      {}\n", shares::staleness(staleness.changed, staleness.absent));
        }
        text += &heading("Hottest functions");
        text.extend(hottest.iter().take(self.top).map(|function| self.line(function, "")));
        if let Some(staleness) = staleness.filter(|staleness| !staleness.functions.is_empty()) {
            text += &heading("Stale functions");
            for &(function, is_there) in staleness.functions.iter().take(self.top) {
                text += &self.line(function, if is_there { " (changed)" } else { " (absent)" });
            }
        }
        text
    }

    fn all_counts(&self) -> Counts {
        let hottest = self.profile.hottest();
        Counts {
            functions: self.profile.functions().len(),
            functions_marked: self.marked(),
            functions_run: hottest.len(),
            blocks: self.profile.blocks(),
            hot_blocks: self.profile.hot_blocks(),
            counts: number(self.total),
            hottest: hottest.iter().take(self.top).map(|function| self.counts(function)).collect(),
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

//! `pgo-train inspect`.

use anyhow::Result;
use cli_support::print;
use cli_support::tool::Format;
use display_text::printable;
use pgo::{Binary, Function, Profile, Staleness};
use serde_json::{Value, json};

use crate::flags::InspectFlags;

/// Keys may be added without changing it.
const FORMAT_VERSION: u32 = 1;

pub(crate) fn inspect(flags: &InspectFlags) -> Result<()> {
    let profile = pgo::read_profile(&flags.profile)?;
    let binary = flags.binary.as_deref().map(Binary::read).transpose()?;
    let staleness = binary.map(|binary| profile.staleness(&binary)).transpose()?;
    let view = View { total: profile.total(), profile: &profile, staleness, top: flags.top };
    print(&match flags.format {
        Format::Text => view.text(),
        Format::Json => format!("{:#}\n", view.json()),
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

    fn json(&self) -> Value {
        let count = |count: u128| u64::try_from(count).map_or(json!(count as f64), Value::from);
        let entry = |function: &Function| {
            let (file, symbol) = function.file_and_symbol();
            json!({"name": function.display_name(), "symbol": symbol, "file": file, "counts": count(function.total()), "share": self.share(function)})
        };
        let stale = self.staleness.as_ref().map(|staleness| {
            let functions = staleness.functions.iter().take(self.top).map(|&(function, is_there)| {
                let mut entry = entry(function);
                entry["reason"] = if is_there { "changed" } else { "absent" }.into();
                entry
            });
            json!({"share": staleness.changed + staleness.absent, "changed": staleness.changed, "absent": staleness.absent, "functions": Value::from_iter(functions)})
        });
        let (profile, hottest) = (self.profile, self.profile.hottest());
        json!({
            "format_version": FORMAT_VERSION,
            "profile_format": profile.format().to_string(),
            "functions": profile.functions().len(),
            "functions_run": hottest.len(),
            "blocks": profile.blocks(),
            "hot_blocks": profile.hot_blocks(),
            "counts": count(self.total),
            "hottest": Value::from_iter(hottest.into_iter().take(self.top).map(entry)),
            "stale": stale,
        })
    }
}

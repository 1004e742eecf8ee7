use std::path::Path;

use anyhow::Result;
use cli_support::print;
use cli_support::tool::Format;
use display_text::printable;
use neuron_ingest::{Item, Need, State};
use serde_json::{Value, json};
use supervise::CancelToken;

use crate::flags::IngestFlags;
use crate::output::{self, quoted};
use crate::{Exit, ingest, search};

pub(crate) fn run(flags: &IngestFlags, data_path: &Path) -> Result<Exit> {
    let (state, found) = (State::read(data_path)?, search::runs(flags.paths(), &flags.common)?);
    let (explorer, mut options) = (search::explorer(&flags.calls).ok(), flags.plan_options()?);
    let asked = explorer.as_ref().filter(|_| !state.is_empty());
    options.explorer_version = asked.map(|it| it.version(&CancelToken::new())).transpose()?;
    let plan = neuron_ingest::plan(&found.runs, &state, &options);
    let has_errors = ingest::report_left_out(&found, &plan, flags.calls.quiet);

    let args = |item: &Item| (item.need != Need::UpToDate).then(|| plan.args(item));
    if flags.common.format == Format::Json {
        let as_json = |item| {
            let mut fields = ingest::item_as_json(item);
            fields["args"] = json!(
                args(item).map(|all| all.iter().map(|it| it.to_string_lossy()).collect::<Value>())
            );
            fields
        };
        let profiles: Value = plan.items.iter().map(as_json).collect();
        output::print_json(
            json!({"profiles": profiles}),
            found.all_problems().chain(&plan.problems),
        )?;
    } else {
        let program =
            explorer.as_ref().map_or("neuron-explorer".to_owned(), |it| quoted(it.program()));
        let lines = plan.items.iter().map(|item| {
            let why = json!(item.need).as_str().unwrap_or_default().replace('_', " ");
            let call = args(item).map(|all| {
                all.iter().fold(program.clone(), |line, it| line + " " + &quoted(it)) + "\n"
            });
            format!(
                "# {} ({}): {why}\n{}",
                printable(&item.name),
                ingest::origin_of(item),
                call.unwrap_or_default()
            )
        });
        print(&lines.collect::<String>())?;
    }
    if plan.items.is_empty() {
        return Err(search::nothing_in(flags.paths(), &found.runs, !options.selection.is_all()));
    }
    Ok(Exit::failed_if(has_errors))
}

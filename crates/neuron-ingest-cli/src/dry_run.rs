use std::path::Path;

use anyhow::Result;
use cli_support::print;
use cli_support::tool::Format;
use display_text::printable;
use neuron_ingest::{Item, Need, State};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use supervise::CancelToken;

use crate::flags::IngestFlags;
use crate::ingest::{self, Profile};
use crate::output::{self, quoted};
use crate::{Exit, search};

/// What `neuron-ingest --dry-run` prints.
#[derive(Serialize, JsonSchema)]
pub(crate) struct DryRun<'a> {
    profiles: Vec<PlannedProfile<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct PlannedProfile<'a> {
    #[serde(flatten)]
    profile: Profile<'a>,
    /// Of the explorer's first call. Null if it is up to date.
    args: Option<Vec<String>>,
}

pub(crate) fn run(flags: &IngestFlags, data_path: &Path) -> Result<Exit> {
    let (state, found) = (State::read(data_path)?, search::runs(flags.paths(), &flags.common)?);
    let (explorer, mut options) = (search::explorer(&flags.calls).ok(), flags.plan_options()?);
    let asked = explorer.as_ref().filter(|_| !state.is_empty());
    options.explorer_version = asked.map(|it| it.version(&CancelToken::new())).transpose()?;
    let plan = neuron_ingest::plan(&found.runs, &state, &options);
    let has_errors = ingest::report_left_out(&found, &plan, flags.calls.quiet);

    let args = |item: &Item| (item.need != Need::UpToDate).then(|| plan.args(item));
    if flags.common.format == Format::Json {
        let profiles = plan.items.iter().map(|item| PlannedProfile {
            profile: ingest::profile(item),
            args: args(item).map(|all| all.iter().map(|arg| arg.display().to_string()).collect()),
        });
        output::print_json(
            DryRun { profiles: profiles.collect() },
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

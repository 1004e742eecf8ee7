use std::path::Path;

use anyhow::{Context, Result, bail};
use cli_support::tool::Format;
use cli_support::{Level, Progress, Signals, Stream, print, say};
use display_text::Align::{Left, Right};
use display_text::{Tone, counted, printable};
use neuron_ingest::{Event, Found, Item, Kind, Need, Outcome, Plan, Severity, Status, Store};
use schemars::JsonSchema;
use serde::Serialize;

use crate::flags::IngestFlags;
use crate::output::{self, quoted};
use crate::{Exit, dry_run, search};

/// What `neuron-ingest` prints.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Ingest<'a> {
    profiles: Vec<ProfileOutcome<'a>>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Profile<'a> {
    /// Its name in the viewer.
    name: &'a str,
    run: &'a str,
    kind: Kind,
    program: Option<&'a str>,
    rank: Option<u32>,
    /// Whether its trace is from a capture.
    replay: bool,
    neff: Option<String>,
    /// Its trace or its folder.
    path: String,
    need: Need,
}

#[derive(Serialize, JsonSchema)]
struct ProfileOutcome<'a> {
    #[serde(flatten)]
    profile: Profile<'a>,
    #[schemars(extend("enum" = STATUSES.map(status_in_json)))]
    status: String,
    error: Option<&'a str>,
    seconds: f64,
    log: Option<String>,
    url: Option<String>,
}

pub(crate) fn run(flags: &IngestFlags, signals: Signals) -> Result<Exit> {
    let data_path = flags.data_path.as_deref().context("no data path")?;
    if data_path == "ingest" && !data_path.exists() {
        bail!("an ingest takes no command; for a data path of this name, write ./ingest");
    } else if flags.dry_run {
        return dry_run::run(flags, data_path);
    }
    // The lock comes first, so that no other ingest's capture is seen half-done.
    let mut store = Store::open(data_path)?;
    let found = search::runs(flags.paths(), &flags.common)?;
    let explorer = if found.runs.is_empty() { None } else { Some(search::explorer(&flags.calls)?) };
    let cancel = signals.defer();
    let mut options = flags.plan_options()?;
    options.explorer_version = explorer.as_ref().map(|it| it.version(&cancel)).transpose()?;
    let mut plan = neuron_ingest::plan(&found.runs, store.state(), &options);
    let has_errors = report_left_out(&found, &plan, flags.calls.quiet);
    let left_out = std::mem::take(&mut plan.problems);

    let mut progress = Progress::on_terminal().filter(|_| !flags.calls.quiet);
    let outcomes = explorer.as_ref().map_or(Vec::new(), |explorer| {
        let show = |event: Event| show(event, &mut progress, flags.calls.quiet);
        neuron_ingest::execute(plan, explorer, &mut store, &flags.calls.options(), &cancel, show)
    });
    drop(progress);
    report_unverified(&outcomes);

    if flags.common.format == Format::Json {
        let profiles = outcomes.iter().map(profile_outcome).collect();
        output::print_json(Ingest { profiles }, found.all_problems().chain(&left_out))?;
    } else if let Some(explorer) = explorer.filter(|_| !outcomes.is_empty()) {
        print(&as_text(&outcomes, explorer.program(), data_path))?;
    }
    if outcomes.is_empty() {
        return Err(search::nothing_in(flags.paths(), &found.runs, !options.selection.is_all()));
    }
    Ok(Exit::failed_if(has_errors || outcomes.iter().any(|it| it.status.is_failure())))
}

/// Says what is left out, and whether any of that is an error. Notes come as one line.
pub(crate) fn report_left_out(found: &Found, plan: &Plan, is_quiet: bool) -> bool {
    let (mut notes, others): (Vec<_>, Vec<_>) =
        found.all_problems().chain(&plan.problems).partition(|it| it.severity == Severity::Note);
    notes.retain(|_| !is_quiet);
    output::report(notes.iter().copied().take(1));
    if notes.len() > 1 {
        let more = counted(notes.len() - 1, "more such note");
        say(Level::Note, &format!("`neuron-ingest list` shows {more}"));
    }
    output::report(others)
}

fn show(event: Event, progress: &mut Option<Progress>, is_quiet: bool) {
    match (event, progress) {
        (Event::Started { item, done, total }, progress) if !is_quiet => {
            let verb = if item.need == Need::Capture { "capturing" } else { "ingesting" };
            let label = format!("{verb} {}", item.name);
            match progress {
                Some(bar) => bar.show(done as u64, total as u64, None, &label),
                None => {
                    _ = Stream::Stderr.write(&format!(
                        "[{}/{total}] {}\n",
                        done + 1,
                        printable(&label)
                    ))
                }
            }
        }
        (Event::Finished(Outcome { item, status: Status::Failed(reason), log, .. }), progress) => {
            let log =
                log.as_ref().map_or(String::new(), |log| format!("\nIts log is {}", log.display()));
            Progress::aside(progress.as_ref(), || {
                say(Level::Error, &format!("{}: {reason}{log}", item.name))
            });
        }
        _ => {}
    }
}

fn report_unverified(outcomes: &[Outcome]) {
    let folders: Vec<_> = outcomes
        .iter()
        .filter_map(|it| match &it.status {
            Status::Unverified(folder) => Some(folder),
            _ => None,
        })
        .collect();
    if let Some(first) = folders.first() {
        let message = format!(
            "cannot find {}: the explorer wrote nothing in a folder such as {}\nIts layout may be one that we do \
             not know. The next call ingests them again.",
            counted(folders.len(), "profile"),
            first.display()
        );
        say(Level::Error, &message);
    }
}

const STATUSES: [&str; 5] = ["ingested", "up to date", "unverified", "failed", "interrupted"];

fn status_of(outcome: &Outcome) -> &'static str {
    STATUSES[match outcome.status {
        Status::Ingested => 0,
        Status::UpToDate => 1,
        Status::Unverified(_) => 2,
        Status::Interrupted => 4,
        _ => 3,
    }]
}

pub(crate) fn origin_of(item: &Item) -> &'static str {
    match item.kind {
        Kind::System => "system",
        Kind::Session => "session",
        _ if item.is_replay => "replay",
        _ => "runtime",
    }
}

fn as_text(outcomes: &[Outcome], explorer: &Path, data_path: &Path) -> String {
    let row = |outcome @ Outcome { item, status, duration, log, .. }: &Outcome| {
        let why = match item.need {
            _ if *status != Status::Ingested => "",
            Need::InputsChanged => ": files changed",
            Need::ExplorerChanged => ": new explorer or flags",
            Need::OutputMissing => ": output was gone",
            _ => "",
        };
        let time = output::or_dash(log.as_ref(), |_| output::time(duration.as_secs_f64()));
        let url = output::or_dash((!status.is_failure()).then(|| item.url()), |url| url);
        [
            item.name.clone(),
            origin_of(item).to_owned(),
            format!("{}{why}", status_of(outcome)),
            time,
            url,
        ]
    };
    let tone = |outcome: &Outcome| outcome.status.is_failure().then_some(Tone::Bad);
    let mut text = output::table(
        &[("Profile", Left), ("Trace", Left), ("Status", Left), ("Time", Right), ("URL", Left)],
        outcomes.iter().map(|it| (row(it), tone(it))),
    );
    let counts = STATUSES
        .map(|status| (outcomes.iter().filter(|it| status_of(it) == status).count(), status));
    let counts = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, status)| format!("{count} {status}"));
    text += &format!("\n{}.\n", counts.collect::<Vec<_>>().join(", "));
    if outcomes.iter().any(|outcome| !outcome.status.is_failure()) {
        text += &format!(
            "To view: {} view --data-path {} --port 3001\n\
             From another machine, forward ports 3001 and 3002. The page is blank without both.\n",
            quoted(explorer),
            quoted(data_path)
        );
    }
    text
}

pub(crate) fn profile(item: &Item) -> Profile<'_> {
    Profile {
        name: &item.name,
        run: &item.run,
        kind: item.kind,
        program: item.program.as_deref(),
        rank: item.rank,
        replay: item.is_replay,
        neff: item.neff().map(|path| path.display().to_string()),
        path: item.path().display().to_string(),
        need: item.need,
    }
}

fn profile_outcome(outcome: &Outcome) -> ProfileOutcome<'_> {
    ProfileOutcome {
        profile: profile(&outcome.item),
        status: status_in_json(status_of(outcome)),
        error: if let Status::Failed(reason) = &outcome.status { Some(reason) } else { None },
        seconds: outcome.duration.as_secs_f64(),
        log: outcome.log.as_ref().map(|path| path.display().to_string()),
        url: (!outcome.status.is_failure()).then(|| outcome.item.url()),
    }
}

fn status_in_json(status: &str) -> String {
    status.replace(' ', "_")
}

//! `--journal` and `--resume`.

use std::path::Path;

use anyhow::{Result, anyhow};
use cli_support::{Level, say, warn};
use display_text::counted;
use result_tracker::{Journal, JournalError, Origin, Setup};
use suite_runner::Schedule;

use crate::flags::SessionFlags;

pub(crate) fn open(
    path: &Path,
    flags: &SessionFlags,
    schedule: &Schedule,
    origin: Origin,
    is_android: bool,
) -> Result<Journal> {
    let mut setup = schedule.setup()?;
    setup.extend(tuning(flags, is_android));

    let open = if flags.resume { Journal::resume } else { Journal::create };
    let journal = open(path, &setup, origin).map_err(|error| match error {
        JournalError::Exists { .. } => {
            anyhow!("{error}; add --resume to go on from it, or remove it to start again")
        }
        JournalError::OtherSetup { .. } => anyhow!("{error}; put that back, or use a new journal"),
        _ => error.into(),
    })?;
    if let [.., last, this] = journal.origins()
        && last.machine.host != this.machine.host
    {
        warn(&format!(
            "the journal's last runs were on {}, so values may jump where this machine takes over",
            last.machine.host
        ));
    }
    let earlier: usize =
        (0..schedule.jobs().count()).map(|job| journal.earlier_runs(job).len()).sum();
    if let ([first, ..], 1.., false) = (journal.origins(), earlier, flags.quiet) {
        let message = format!(
            "taking {} from the journal, which was begun at {}",
            counted(earlier, "run"),
            first.started
        );
        say(Level::Note, &message);
    }
    Ok(journal)
}

fn tuning(flags: &SessionFlags, is_android: bool) -> Setup {
    let on = |is_on: bool| is_on.then(|| "on".to_owned());
    let cores = flags
        .affinitize
        .as_ref()
        .map(|cores| Vec::from_iter(cores.iter().map(|core| core.to_string())).join(","));
    let tuning = [
        ("--affinitize", cores),
        ("--prioritize", on(flags.prioritize)),
        ("--noaslr", on(flags.noaslr)),
        ("--cpu-governor", flags.cpu_governor.clone()),
        ("running on Android", on(is_android)),
    ];
    tuning.into_iter().filter_map(|(flag, value)| Some((flag.to_owned(), value?))).collect()
}

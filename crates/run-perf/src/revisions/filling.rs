//! `run-perf revisions --history`: a results file for each commit.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cli_support::warn;
use display_text::{counted, printable, shell_word};
use git_revisions::{Error, Source};
use result_tracker::{Results, Revision, Secrets};

use super::Workshop;
use crate::exit::Exit;
use crate::flags::RevisionsFlags;
use crate::session::Session;

/// Commits that have their file already are passed over, so that the same command goes on after a kill.
pub(super) fn fill(
    flags: &RevisionsFlags,
    folder: &Path,
    mut workshop: Workshop,
    sources: &[Source],
) -> Result<Exit> {
    let file = |source: &Source| file_for(&source.revision, folder);
    let mut lacking = Vec::from_iter(sources.iter().filter(|source| !file(source).exists()));
    // In the order of their hashes, which is random, a machine that drifts cannot look like a step.
    lacking.sort_by_key(|source| &source.revision.commit);
    let kept = sources.iter().rev().find_map(|source| Results::load(&file(source)).ok());
    let recipe = Secrets::default().mask_arguments(&flags.work.as_words());
    if kept.is_some_and(|kept| kept.origins().iter().any(|origin| origin.recipe != recipe)) {
        warn(&format!(
            "{} was filled with other flags, and its files are kept as they are",
            folder.display()
        ));
    }
    let mut session = workshop.begin(&workshop.sketch(&[String::new()])?)?;
    if flags.work.session.dry_run {
        let lines = lacking
            .iter()
            .map(|source| format!("# {}\n", printable(&file(source).display().to_string())));
        return cli_support::print(&String::from_iter(lines))
            .map(|()| Exit::Fine)
            .map_err(Into::into);
    }
    fs::create_dir_all(folder)
        .with_context(|| format!("--history cannot make {}", folder.display()))?;

    let mut failed = 0;
    for (number, source) in (1..).zip(&lacking) {
        session.console.tell(&format!("{number}/{}: {}", lacking.len(), source.name()));
        match measure(source, &mut workshop, &mut session)? {
            Ok(results) => results.save(&file(source))?,
            Err(cause) => {
                warn(&format!(
                    "passing over {}: {}",
                    source.name(),
                    cause.lines().next().unwrap_or_default()
                ));
                failed += 1;
            }
        }
    }
    let (added, kept) = (counted(lacking.len() - failed, "commit"), sources.len() - lacking.len());
    let next = format!("`run-perf history {}` finds the steps", shell_word(folder));
    cli_support::print(&format!(
        "Added {added}; {kept} were there, and {failed} failed. {next}.\n"
    ))?;
    Ok(if failed == 0 { Exit::Fine } else { Exit::BenchmarkFailed })
}

/// The inner error is the commit's own fault.
fn measure(
    source: &Source,
    workshop: &mut Workshop,
    session: &mut Session,
) -> Result<Result<Results, String>> {
    let sketch = workshop.sketch(&[String::new()])?.remove(0);
    let side = match workshop.build(source, sketch, session) {
        Err(error @ (Error::Build { .. } | Error::Checkout { .. })) => {
            return Ok(Err(error.to_string()));
        }
        other => other?,
    };
    let schedule = match workshop.schedule(&[&side], |_| {}) {
        Ok(Ok(schedule)) => schedule,
        Ok(Err(refusal)) => return Ok(Err(refusal.to_string())),
        Err(error) => return Ok(Err(format!("{error:#}"))),
    };
    session.guard = workshop.guard(&[&side], &schedule);
    let outcome = session.run(&schedule, None)?;
    if let Some(stop) = outcome.stop {
        bail!("{stop}; the same command goes on from here");
    } else if outcome.primary.traces().is_empty() {
        workshop.suggest_copies(&[&side]);
        return Ok(Err(outcome.primary.errors().join("\n")));
    }
    Ok(Ok(outcome.primary))
}

/// The date comes first only for people. Histories go by what the file records.
fn file_for(revision: &Revision, folder: &Path) -> PathBuf {
    let day = revision.date.as_deref().and_then(|date| date.get(..10)).unwrap_or_default();
    folder.join(format!("{day}-{}.json", revision.short()))
}

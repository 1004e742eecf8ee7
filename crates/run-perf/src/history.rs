//! `run-perf history`.

use anyhow::{Result, bail, ensure};
use cli_support::tool::json_text;
use cli_support::{OutputKind, Stream, warn};
use display_text::{counted, first_few};
use git_revisions::Repository;
use history_report::Report;
use result_compare::Pairing;
use result_history::{Entry, Folder, History};
use result_tracker::Revision;

use crate::exit::Exit;
use crate::flags::{HistoryFlags, ReportFormat};
use crate::settings;
use crate::verdicts::Judge;

const UNREAD_SHOWN: usize = 5;

pub(crate) fn history(flags: &HistoryFlags) -> Result<Exit> {
    let html = flags.report.html.as_deref();
    cli_support::check_outputs([], html.map(|path| (path, OutputKind::Page)))?;
    let Folder { mut entries, unread, .. } = Folder::read(&flags.folder, flags.read)?;
    let causes = first_few(unread.iter().map(|file| &file.error), UNREAD_SHOWN);
    if entries.is_empty() {
        causes.iter().for_each(|cause| warn(cause));
        bail!("{} has no results", flags.folder.display());
    }
    date_by_git(&mut entries)?;
    let files = entries.len();
    let history = History::new(entries);
    ensure!(
        2 * history.strays.len() <= files,
        "{}, such as {}, are named by a hash or by a date that reads in two ways, so their order is not known; run this in a clone that has those commits, or write dates as 2026-12-31",
        counted(history.strays.len(), "file"),
        history.strays[0]
    );

    let judge = Judge::new(&flags.report, Pairing::Unpaired);
    let traces = Vec::from_iter(
        history.traces.iter().map(|trace| (trace.name.clone(), trace.units.clone())),
    );
    judge.check(&traces)?;
    let settings = judge.settings(&traces)?;
    let analysis = history.analyse(&settings);
    let (latest, lacks_last) =
        (flags.latest.get(), unread.iter().any(|file| file.is_last && file.is_damaged));
    let gating = settings
        .gate
        .as_ref()
        .map(|gate| (gate, analysis.judge(&history, gate, latest, lacks_last)));

    let warnings = Vec::from_iter(causes.iter().map(|cause| format!("left out: {cause}")));
    let mut report = Report::new(&history, &analysis)
        .with_commit_pages(flags.commit_url.as_deref())
        .with_warnings(&warnings);
    if let Some((gate, ruling)) = &gating {
        report = report.with_ruling(gate, latest, ruling);
    }
    let page = html.map(|path| text_file::write(path, report.html().as_bytes()));
    let format = flags.report.format.unwrap_or(ReportFormat::Text);
    cli_support::print(&match format {
        ReportFormat::Text => report.text(),
        ReportFormat::Markdown => report.markdown(),
        ReportFormat::Json => json_text(&report),
    })?;
    let exit = gating.as_ref().map_or(Exit::Fine, |(_, ruling)| ruling.decision().into());
    if format != ReportFormat::Text || !Stream::are_both_one() {
        report.warnings().iter().for_each(|warning| warn(warning));
        if let Some(line) = report.gate_line().filter(|_| exit != Exit::Fine) {
            let _ = Stream::Stderr.write(&(line + "\n"));
        }
    }
    page.transpose()?;
    // With a gate, old damage must not hide what it says of the latest commits.
    let is_damaged = gating.is_none() && unread.iter().any(|file| file.is_damaged);
    Ok(if is_damaged { Exit::BenchmarkFailed } else { exit })
}

/// Files are often named for their commit, and hashes have no order of their own.
fn date_by_git(entries: &mut [Entry]) -> Result<()> {
    let hashes = Vec::from_iter(entries.iter().filter_map(Entry::undated_hash));
    let repository = (!hashes.is_empty()).then(settings::current_folder).transpose()?;
    let repository = repository.and_then(|here| Repository::around(&here).ok());
    let mut commits = repository.map(|it| placed_commits(&it, &hashes)).unwrap_or_default();
    commits.sort_by(|a, b| a.commit.cmp(&b.commit));
    for entry in entries.iter_mut() {
        let Some(hash) = entry.undated_hash() else { continue };
        let first = commits.get(commits.partition_point(|commit| commit.commit.as_str() < hash));
        if let Some(commit) = first.filter(|commit| commit.commit.starts_with(hash)) {
            entry.revision = Some(commit.clone());
        }
    }
    Ok(())
}

/// A depth is slow to get, and only commits that share their date need one.
fn placed_commits(repository: &Repository, hashes: &[&str]) -> Vec<Revision> {
    let mut commits = repository.commits(hashes).unwrap_or_default();
    commits.sort_by_key(Revision::timestamp);
    for tied in
        commits.chunk_by_mut(|a, b| a.timestamp() == b.timestamp()).filter(|it| it.len() > 1)
    {
        tied.iter_mut().for_each(|commit| *commit = repository.with_depth(commit.clone()));
    }
    commits
}

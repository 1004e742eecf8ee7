//! `run-perf revisions`.

mod filling;
mod guard;
mod python;
mod search_paths;
mod workshop;

use anyhow::{Result, ensure};
use cli_support::warn;
use git_revisions::{Repository, Source};
use result_tracker::Revision;

pub(crate) use self::guard::Guard;
pub(crate) use self::workshop::{Side, Workshop};
use crate::exit::Exit;
use crate::flags::RevisionsFlags;

pub(crate) fn revisions(flags: &RevisionsFlags) -> Result<Exit> {
    let mut workshop = Workshop::open(&flags.work)?;
    let (mut sources, mut labels) = (Vec::new(), Vec::new());
    for name in [&flags.base].into_iter().chain(&flags.candidates) {
        for (revision, label) in commits_of(name, &workshop.repository)? {
            sources.push(Source::of_commit(revision));
            labels.push(label);
        }
    }
    if let Some(folder) = &flags.history {
        return filling::fill(flags, folder, workshop, &sources);
    } else if flags.candidates.is_empty() && !flags.base.contains("..") {
        sources.push(workshop.work_tree()?);
        labels.push("the work tree".to_owned());
    }
    let sketches = workshop.sketch(&labels)?;
    let mut session = workshop.begin(&sketches)?;
    if flags.work.session.dry_run {
        return workshop.print_plan(&sketches, &sources);
    }
    if flags.work.session.sides.parameter.is_empty()
        && sources[1..].iter().any(|it| it.revision == sources[0].revision)
    {
        warn(&format!("a candidate has the same files as {}", flags.base));
    }
    warn_if_behind(&workshop.repository, &sources, &labels)?;

    let mut sides = Vec::new();
    for sketch in sketches {
        let source = &sources[sketch.base];
        sides.push(workshop.build(source, sketch, &mut session)?);
    }
    let sides = Vec::from_iter(&sides);
    let exit =
        workshop.schedule(&sides, |_| {}).and_then(|schedule| match session.check(schedule) {
            Some(schedule) => {
                session.guard = workshop.guard(&sides, &schedule);
                session.finish(schedule, true, None)
            }
            None => Ok(Exit::CouldNotRun),
        });
    if !matches!(exit, Ok(Exit::Fine | Exit::Regressed | Exit::Undecided)) {
        workshop.suggest_copies(&sides);
    }
    exit
}

/// A gain on the base since a branch left it can hide the branch's own loss, or pass for one.
fn warn_if_behind(repository: &Repository, sources: &[Source], labels: &[String]) -> Result<()> {
    let ([base, candidate], [base_name, name]) = (sources, labels) else { return Ok(()) };
    let ends = [&base.revision.commit, &candidate.revision.commit];
    let line = repository.line(ends[0], ends[1])?;
    let has_own_work = line.len() > 1 || candidate.revision.is_modified;
    if let Some(fork) = line.first().filter(|fork| has_own_work && fork.commit != *ends[0]) {
        let fork = fork.short();
        warn(&format!(
            "{base_name} has commits that {name} lacks, and their effect is part of the change; for that of {name} alone, give {fork} as the base"
        ));
    }
    Ok(())
}

/// Each with what to call it. `A..B` is A, and the commits that lead from there to B.
fn commits_of(name: &str, repository: &Repository) -> Result<Vec<(Revision, String)>> {
    let labelled = |revision: Revision| {
        let label =
            if name == revision.commit || name.contains("..") { revision.short() } else { name };
        (revision.clone(), label.to_owned())
    };
    let Some((old, new)) = name.split_once("..") else {
        return Ok(vec![labelled(repository.commit(name)?)]);
    };
    let [old, new] = [old, new.trim_start_matches('.')]
        .map(|end| repository.commit(if end.is_empty() { "HEAD" } else { end }));
    let line = repository.line(&old?.commit, &new?.commit)?;
    ensure!(
        line.len() > 1,
        "{name} has no commits; give the older end first, in a clone that has both"
    );
    Ok(line.into_iter().map(labelled).collect())
}

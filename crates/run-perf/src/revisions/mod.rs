//! `run-perf revisions`.

mod search_paths;
mod workshop;

use anyhow::Result;
use cli_support::warn;
use git_revisions::Source;

pub(crate) use self::workshop::{Side, Workshop};
use crate::exit::Exit;
use crate::flags::RevisionsFlags;

pub(crate) fn revisions(flags: &RevisionsFlags) -> Result<Exit> {
    let mut workshop = Workshop::open(&flags.work)?;
    let (mut sources, mut labels) = (Vec::new(), Vec::new());
    for name in [&flags.base].into_iter().chain(&flags.candidates) {
        let revision = workshop.repository.commit(name)?;
        labels.push(if *name == revision.commit { revision.short() } else { name }.to_owned());
        sources.push(Source::of_commit(revision));
    }
    if flags.candidates.is_empty() {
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

    let mut sides = Vec::new();
    for sketch in sketches {
        let source = &sources[sketch.base];
        sides.push(workshop.build(source, sketch, &mut session)?);
    }
    let sides = Vec::from_iter(&sides);
    let exit =
        workshop.schedule(&sides, |_| {}).and_then(|schedule| match session.check(schedule) {
            Some(schedule) => session.finish(schedule, true, None),
            None => Ok(Exit::CouldNotRun),
        });
    if !matches!(exit, Ok(Exit::Fine | Exit::Regressed | Exit::Undecided)) {
        workshop.suggest_copies(&sides);
    }
    exit
}

//! `run-perf commands`.

use anyhow::Result;
use suite_runner::Schedule;

use crate::exit::Exit;
use crate::flags::CommandsFlags;
use crate::session::{Session, Subject};
use crate::{lines, provenance, settings, sides};

pub(crate) fn commands(flags: &CommandsFlags) -> Result<Exit> {
    let texts = Vec::from_iter(flags.lines.iter().map(String::as_str));
    let sketches = sides::sketch(&flags.session.sides, &flags.lines, &texts, false)?;
    let mut session = Session::begin(&flags.session, [], Subject::Lines, &sketches)?;

    let filled =
        Vec::from_iter(sketches.iter().map(|sketch| sketch.fill(&flags.lines[sketch.base])));
    let shell = lines::shell_for(&filled, &flags.running)?;
    let engines =
        filled.iter().zip(&sketches).map(|(line, it)| lines::engine(line, shell.as_deref(), it));
    let mut engines = engines.collect::<Result<Vec<_>>>()?;
    provenance::record_revisions(&mut engines, &flags.session)?;
    let options = lines::options(engines, &flags.running, &flags.session)?;
    let schedule =
        Schedule::of_commands(options, &settings::current_folder()?, flags.running.timeout);
    match session.check(schedule) {
        Some(schedule) => session.finish(schedule, true, None),
        None => Ok(Exit::CouldNotRun),
    }
}

//! Builds and runs what a bisection asks for.

use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bisection::{Bisection, Event, Finding, Measured, Step};
use display_text::{counted, first_few};
use git_revisions::Source;
use result_compare::{Explanation, Row, Settings};
use result_tracker::{Results, Revision};
use suite_runner::{Options, Order, Schedule};
use trace_extract::NameFilter;

use super::answer::{change_of, described};
use super::steps::{Request, Steps};
use crate::flags::BisectFlags;
use crate::revisions::{Side, Workshop};
use crate::session::Session;
use crate::verdicts::traces_of;
use crate::{gate, why};

/// Without `--timeout`, a commit is taken to hang once it needs so many times as long as the ends.
const HANG_FACTOR: u32 = 50;
const LEAST_PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Lab<'a> {
    flags: &'a BisectFlags,
    workshop: Workshop<'a>,
    session: Session<'a>,
    steps: Steps,
    /// Those that were measured last. Any other build may be removed to make room.
    sides: Vec<Side>,
    /// Unknown until the ends have had their trial. All measurements must then be alike.
    is_together: Option<bool>,
    /// The longest that a run of the ends took.
    longest_run: Duration,
    /// The graphs of the runnables that the ends ran.
    runnables: Vec<Vec<String>>,
    measurements: u64,
}

impl<'a> Lab<'a> {
    /// Builds the ends. Nothing, if they cannot be run, and why has been shown.
    pub(super) fn open(
        flags: &'a BisectFlags,
        mut workshop: Workshop<'a>,
        mut session: Session<'a>,
        ends: [&Revision; 2],
    ) -> Result<Option<Self>> {
        let mut sides = Vec::new();
        for revision in ends {
            sides.push(build(&mut workshop, &mut session, revision)??);
        }
        let built = Vec::from_iter(&sides);
        let schedule =
            workshop.schedule(&built, |_| {}).inspect_err(|_| workshop.suggest_copies(&built))?;
        let Some(schedule) = session.check(schedule) else { return Ok(None) };

        let mut setup = schedule.setup()?;
        setup.extend(session.experiment.tuning_setup(false));
        setup.insert("the task".to_owned(), "a bisection".to_owned());
        let own =
            workshop.cache.join(format!("bisect-{}-{}.jsonl", ends[0].short(), ends[1].short()));
        let steps = Steps::open(&flags.work.session, own, &setup, !flags.work.rebuild)?;
        if steps.earlier() > 0 {
            session.console.tell(&format!(
                "Going on after {}",
                counted(steps.earlier(), "earlier measurement")
            ));
        }
        session.guard = workshop.guard(&built, &schedule).filter(|_| steps.earlier() == 0);
        session.experiment.journal = None;
        session.console.shows_errors = false;
        session.console.tell(&format!("Comparing {} with {}", ends[0].short(), ends[1].short()));
        Ok(Some(Self {
            is_together: (!flags.work.session.together).then_some(false),
            longest_run: Duration::ZERO,
            runnables: Vec::new(),
            measurements: 0,
            flags,
            workshop,
            session,
            steps,
            sides,
        }))
    }

    pub(super) fn explain(&mut self, step: &Step) -> Result<Vec<Explanation>> {
        let (Some(_), Some(last)) = (&self.session.profiler, step.candidates.last()) else {
            return Ok(Vec::new());
        };
        Ok(match self.schedule(&[&step.before, last], 1, None)? {
            Ok(schedule) => {
                why::explain(&mut self.session, &schedule, std::slice::from_ref(&step.row))
            }
            Err((_, cause)) => bail!("--why: {cause}"),
        })
    }

    pub(super) fn close(self, found: &Bisection) -> Result<Session<'a>> {
        if let Finding::UnusableEnd(_) = found.finding {
            self.workshop.suggest_copies(&Vec::from_iter(&self.sides));
        }
        self.steps.finish()?;
        Ok(self.session)
    }

    /// The inner error is a commit that cannot be run, and why.
    fn schedule(
        &mut self,
        commits: &[&Revision],
        rounds: u32,
        trace: Option<&[String]>,
    ) -> Result<Result<Schedule, (String, String)>> {
        let mut has_new_side = self.measurements == 0;
        for &revision in commits {
            if self.sides.iter().all(|side| side.revision.commit != revision.commit) {
                match build(&mut self.workshop, &mut self.session, revision)? {
                    Ok(side) => self.sides.push(side),
                    Err(error) => return Ok(Err((revision.commit.clone(), first_line(&error)))),
                }
                has_new_side = true;
            }
        }
        let place = |side: &Side| commits.iter().position(|it| it.commit == side.revision.commit);
        self.sides.retain(|side| place(side).is_some());
        self.sides.sort_by_key(place);

        let adjust = |options: &mut Options| self.adjust(options, rounds, trace, has_new_side);
        let fault = |sides: &[&Side]| match self.workshop.schedule(sides, adjust) {
            Ok(schedule) => schedule.map_err(|refusal| refusal.to_string()),
            Err(error) => Err(format!("{error:#}")),
        };
        match fault(&Vec::from_iter(&self.sides)) {
            Ok(schedule) => Ok(Ok(schedule)),
            Err(cause) => match self.sides.iter().find(|side| fault(&[side]).is_err()) {
                Some(side) => Ok(Err((side.revision.commit.clone(), cause))),
                None => bail!(cause),
            },
        }
    }

    fn adjust(
        &self,
        options: &mut Options,
        rounds: u32,
        trace: Option<&[String]>,
        has_new_side: bool,
    ) {
        options.run_count = NonZeroU32::new(rounds);
        options.together = self.is_together != Some(false);
        options.skips_trial = self.is_together.is_some();
        if !has_new_side {
            options.warm_up_runs = 0;
        }
        if let Order::Balanced { seed } = &mut options.order {
            *seed = seed.wrapping_add(self.measurements);
        }
        let Some(trace) = trace else { return };
        if trace.last().is_some_and(|last| last != "instructions") {
            options.counter = None;
        }
        options.line_timeout =
            Some(self.longest_run.saturating_mul(HANG_FACTOR).max(LEAST_PATIENCE));
        let above = self.runnables.iter().filter(|graphs| trace.starts_with(graphs));
        if let Some(runnable) = above.max_by_key(|graphs| graphs.len()) {
            options.filter = Some(NameFilter::exactly(&runnable.join("/")));
        }
    }

    fn run(
        &mut self,
        commits: &[&Revision],
        rounds: u32,
        trace: Option<&[String]>,
    ) -> Result<Measured> {
        let schedule = match self.schedule(commits, rounds, trace)? {
            Ok(schedule) => schedule,
            Err((commit, cause)) => return Ok(Measured::Unusable(commit, cause)),
        };
        let mut outcome = self.session.run(&schedule, None)?;
        if let Some(stop) = outcome.stop.take() {
            return Err(stop).context(STOPPED);
        }
        let sides = outcome.into_sides();
        if self.is_together.is_none() {
            let together = Vec::from_iter(sides[0].runnables().iter().map(|it| it.ran_together));
            if together.contains(&true) && together.contains(&false) {
                self.session
                    .console
                    .tell("Some runnables cannot run together, so all are measured in turn");
                self.is_together = Some(false);
                return self.run(commits, rounds, trace);
            }
        }
        if !sides[0].traces().is_empty() || sides[0].errors().is_empty() {
            return Ok(Measured::Sides(sides));
        }
        let failures = |side: &Results| side.runnables().iter().map(|it| it.failures).sum::<u64>();
        let worst = (0..sides.len()).max_by_key(|&place| failures(&sides[place])).unwrap_or(0);
        Ok(Measured::Unusable(commits[worst].commit.clone(), sides[worst].errors().join("\n")))
    }
}

const STOPPED: &str = "the bisection stopped, and the same command goes on from here";

/// The inner error is the commit's own fault.
fn build(
    workshop: &mut Workshop,
    session: &mut Session,
    revision: &Revision,
) -> Result<Result<Side, git_revisions::Error>> {
    let mut sketch = workshop.sketch(&[String::new()])?.remove(0);
    sketch.name = Some(revision.short().to_owned());
    match workshop.build(&Source::of_commit(revision.clone()), sketch, session) {
        Err(
            error @ (git_revisions::Error::Build { .. } | git_revisions::Error::Checkout { .. }),
        ) => Ok(Err(error)),
        Err(error @ git_revisions::Error::Interrupted) => Err(error).context(STOPPED),
        other => Ok(Ok(other?)),
    }
}

fn first_line(error: &impl ToString) -> String {
    error.to_string().lines().next().unwrap_or_default().trim_end_matches(", and ends:").to_owned()
}

impl bisection::Lab for Lab<'_> {
    type Error = anyhow::Error;

    fn line(&mut self, old: &str, new: &str) -> Result<Vec<Revision>> {
        Ok(self.workshop.repository.line(old, new)?)
    }

    fn measure(
        &mut self,
        commits: &[&Revision],
        rounds: u32,
        trace: Option<&[String]>,
    ) -> Result<Measured> {
        let hashes = commits.iter().map(|revision| revision.commit.clone()).collect();
        let request = Request { commits: hashes, rounds, trace: trace.map(<[_]>::to_vec) };
        let measured = match self.steps.replay(&request)? {
            Some(measured) => measured,
            None => {
                let measured = self.run(commits, rounds, trace)?;
                self.steps.add(request, &measured)?;
                measured
            }
        };
        if let (Measured::Sides(sides), None) = (&measured, trace) {
            let runnables = || sides.iter().flat_map(Results::runnables);
            self.is_together.get_or_insert(runnables().all(|runnable| runnable.ran_together));
            self.longest_run = runnables()
                .flat_map(|it| it.durations.iter().copied())
                .fold(self.longest_run, Duration::max);
            self.runnables =
                sides[0].runnables().iter().map(|runnable| runnable.graphs.clone()).collect();
            if self.measurements == 0 {
                self.session.judge.check(&traces_of(sides))?;
            }
        }
        self.measurements += 1;
        Ok(measured)
    }

    fn settings(&mut self, ends: &[Results; 2]) -> Result<Settings> {
        self.session.judge.settings(&traces_of(ends))
    }

    fn choices(&mut self, rows: &[Row]) -> Result<Vec<bool>> {
        let names = Vec::from_iter(rows.iter().map(Row::name));
        let Some(wanted) = &self.flags.trace else { return Ok(vec![true; rows.len()]) };
        let picked = match names.iter().find(|name| *name == wanted) {
            Some(name) => vec![name],
            None => gate::picked(&NameFilter::new(wanted).context("--trace")?, &names)
                .context("--trace")?,
        };
        ensure!(
            !picked.is_empty(),
            "--trace {wanted} fits none of {}",
            first_few(names.iter(), 10).join(", ")
        );
        Ok(names.iter().map(|name| picked.contains(&name)).collect())
    }

    fn tell(&mut self, event: Event) {
        let message = match event {
            Event::Following { row } => format!("Following {}: {}", row.name(), change_of(row)),
            Event::Trying { commit, among } => {
                format!("{} left; trying {}", counted(among, "commit"), commit.short())
            }
            Event::Skipped { commit, cause } => {
                format!("Passing over {}: {}", commit.short(), first_line(&cause))
            }
            Event::Rechecking { old, new } => {
                format!("Comparing {} with {}", old.short(), new.short())
            }
            Event::Confirming { old, new } => {
                format!("Confirming {} against {}", new.short(), old.short())
            }
            Event::Entering { merge } => format!("Looking into the merge {}", described(merge)),
            _ => return,
        };
        self.session.console.tell(&message);
    }
}

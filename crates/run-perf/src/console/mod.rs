//! What the user sees while suites run: a log for a bot, a bar for a person, or next to nothing.

mod estimate;
mod log;

use std::collections::HashSet;
use std::time::Instant;

use cli_support::{Level, Progress, Stream, say};
use result_tracker::Secrets;
use suite_model::{Problem, Severity};
use suite_runner::{Event, Schedule};

use self::estimate::Estimate;
use self::log::Log;
use crate::flags::SessionFlags;
use crate::problem::diagnostic;

pub(crate) struct Console {
    /// With a log, all goes there.
    log: Option<Log>,
    /// Where the summaries of profiles go.
    summaries: Stream,
    progress: Option<Progress>,
    /// Where no bar can be drawn, progress is a line for each runnable.
    has_progress_lines: bool,
    is_quiet: bool,
    /// A bisection expects some commits to fail, and says so itself.
    pub(crate) shows_errors: bool,
    /// Each one's name, if it has one.
    sides: Vec<Option<String>>,
    estimate: Estimate,
    last_run_ended: Instant,
    last_ending: String,
    /// Each run repeats the same complaint, and a person needs it once.
    said: HashSet<String>,
}

impl Console {
    pub(crate) fn new(flags: &SessionFlags, logs_for_bots: bool) -> Self {
        let progress = (!flags.quiet && !flags.verbose).then(Progress::on_terminal).flatten();
        let is_for_a_bot = logs_for_bots && progress.is_none() && !flags.progress;
        let has_log = flags.verbose || (is_for_a_bot && !flags.quiet);
        Self {
            log: has_log.then(|| Log::new(flags.verbose)),
            summaries: if flags.report.format.is_some() { Stream::Stderr } else { Stream::Stdout },
            has_progress_lines: flags.progress && progress.is_none(),
            progress: progress.filter(|_| !flags.dry_run),
            is_quiet: flags.quiet,
            shows_errors: true,
            sides: Vec::new(),
            estimate: Estimate::default(),
            last_run_ended: Instant::now(),
            last_ending: String::new(),
            said: HashSet::new(),
        }
    }

    /// Shows a problem that was found before the first run.
    pub(crate) fn problem(&mut self, problem: &Problem) {
        match &self.log {
            Some(log) if problem.severity < Severity::Error => log.problem(problem),
            None if problem.severity == Severity::Note => {}
            _ => drop(diagnostic(problem).print(Stream::Stderr)),
        }
    }

    /// Says what is being done, unless all is to be quiet.
    pub(crate) fn tell(&mut self, message: &str) {
        if !self.is_quiet {
            let line = format!("{}\n", display_text::printable(message));
            let _ = Progress::aside(self.progress.as_ref(), || Stream::Stderr.write(&line));
        }
    }

    /// Shows what a build prints: all of it in a log, and on a terminal its last line.
    pub(crate) fn build_output(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        if self.log.is_some() {
            let _ = Stream::Stderr.write(&text);
        } else if let (Some(progress), Some(line)) =
            (&mut self.progress, text.trim_end().lines().last())
        {
            progress.show_text(line);
        }
    }

    /// Shows how something stands: in place on a terminal, and else as a line if it `is_news`.
    pub(crate) fn show_state(&mut self, state: &str, is_news: bool) {
        match &mut self.progress {
            Some(progress) => progress.show_text(state),
            None if is_news => self.tell(state),
            None => {}
        }
    }

    pub(crate) fn clear(&mut self) {
        self.progress.iter_mut().for_each(Progress::clear);
    }

    pub(crate) fn expect(&mut self, schedule: &Schedule) {
        self.sides = schedule.sides().iter().map(|side| side.name.clone()).collect();
        self.estimate = Estimate::new(schedule.jobs().map(|job| u64::from(job.planned_runs)).sum());
    }

    pub(crate) fn event(&mut self, event: Event) {
        if let Event::Profiled { summary, stderr, .. } = event {
            // A failure to print must not stop the runs.
            let print = || self.summaries.write(summary).and(Stream::Stderr.write(stderr));
            let _ = Progress::aside(self.progress.as_ref(), print);
        } else if let Some(log) = &self.log {
            log.event(event);
        } else {
            self.event_for_a_person(event);
        }
    }

    fn event_for_a_person(&mut self, event: Event) {
        match event {
            Event::RunnableStarting { runnable, planned_runs, .. } => {
                self.estimate.start_runnable(planned_runs.into());
                self.start("running", &runnable.name());
            }
            Event::Undecided { runnable, runs, next_look, .. } => {
                self.estimate.add_runs(next_look - runs);
                self.start("the gate needs more of", &runnable.name());
            }
            Event::Resumed { runs, .. } => self.estimate.skip(runs),
            Event::RunFinished { .. } => {
                self.estimate.finish_run(
                    std::mem::replace(&mut self.last_run_ended, Instant::now()).elapsed(),
                );
            }
            Event::AttemptStarting { attempt, .. } => {
                if let Some(progress) = &mut self.progress {
                    let label = attempt.runnable.name()
                        + if attempt.is_warm_up { " (warm-up)" } else { "" };
                    let (done, total) = self.estimate.runs();
                    progress.show(done, total, self.estimate.time_left(), &label);
                }
            }
            Event::AttemptFinished { ending, .. } if ending != supervise::Ending::Exited(0) => {
                self.last_ending = ending.to_string();
            }
            Event::Retrying { runnable, .. } => {
                self.say(
                    Level::Warning,
                    format!("{} {}; retrying", runnable.name(), self.last_ending),
                );
            }
            Event::Error { side, message, .. }
                if self.shows_errors && !self.said.contains(message) =>
            {
                let prefix = side.v8_suffix().map(|suffix| match &self.sides[side.place()] {
                    Some(name) => format!("on {}: ", Secrets::default().mask(name)),
                    None => format!("on the {suffix} side: "),
                });
                self.say(Level::Error, prefix.unwrap_or_default() + message);
            }
            Event::Note { message, .. } if !self.is_quiet => {
                self.say(Level::Note, message.to_owned())
            }
            Event::Warning { message, .. } => self.say(Level::Warning, message.to_owned()),
            _ => {}
        }
    }

    fn start(&mut self, doing: &str, name: &str) {
        if self.has_progress_lines {
            let (done, total) = self.estimate.runs();
            let name = display_text::printable(name);
            let _ = Stream::Stderr.write(&format!("{done}/{total} runs done; {doing} {name}\n"));
        }
        self.last_run_ended = Instant::now();
    }

    fn say(&mut self, level: Level, message: String) {
        if !self.said.contains(&message) {
            Progress::aside(self.progress.as_ref(), || say(level, &message));
            self.said.insert(message);
        }
    }
}

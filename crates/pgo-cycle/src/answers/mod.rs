//! Whether an optimised build gives the baseline's answers.

mod comparing;
mod printed;

use std::collections::HashSet;
use std::time::Duration;

use suite_model::Runnable;
use supervise::{Activity, Ending};
use trace_extract::Extractor;

use self::comparing::{Agreement, compare};
use self::printed::Printed;
use crate::building::Built;
use crate::cycle::Cycle;
use crate::work::{Task, Tasks};
use crate::{Answers, Error, Event, Step, Work};

/// A difference counts once the baseline has agreed with itself in one run more than this, and
/// the candidate has differed in all of these.
const ROUNDS: usize = 4;
const CHECK_TIMEOUT: Duration = Duration::from_secs(60 * 60);
const IF_HARMLESS: &str =
    "If that may differ, turn the comparison of output off, and give a `check`";

/// One command whose answers are compared.
struct Question {
    work: Work,
    /// Which of the work's tasks it is.
    place: usize,
    timeout: Duration,
    /// Its traces' lines are measurements.
    runnable: Option<Runnable>,
    name: String,
}

/// The error is a phrase that follows the command.
type Reply = Result<Printed, String>;

enum Finding {
    Agreement(Agreement),
    BaselineFails(String),
    CandidateFails(String),
}

impl Cycle<'_> {
    pub(crate) fn check_answers(
        &mut self,
        baseline: &Built,
        candidate: &Built,
    ) -> Result<Answers, Error> {
        (self.on_event)(Event::Starting(Step::Check(candidate.build)));
        let wrong = |question: Question, difference| Error::WrongAnswer {
            build: candidate.build,
            command: display_text::printable(&question.name).into_owned(),
            difference,
        };
        let mut answers = Answers::Unchecked;
        for question in self.questions(baseline)? {
            match self.ask_both(&question, baseline, candidate)? {
                Finding::Agreement(Agreement::Same) => answers = Answers::Same,
                Finding::Agreement(Agreement::Differs(how)) => {
                    return Err(wrong(question, format!("{how}. {IF_HARMLESS}")));
                }
                Finding::CandidateFails(how) => return Err(wrong(question, how)),
                // A workload may be one that can run only once.
                Finding::Agreement(Agreement::NothingToCompare) | Finding::BaselineFails(_) => {}
            }
        }
        let Some(question) = self.check_question() else { return Ok(answers) };
        let finding = if self.plan.compares_output {
            self.ask_both(&question, baseline, candidate)?
        } else {
            match self.ask(&question, candidate)? {
                Ok(_) => Finding::Agreement(Agreement::Same),
                Err(how) => self.blame(how, &question, baseline)?,
            }
        };
        match finding {
            Finding::Agreement(Agreement::Differs(how)) | Finding::CandidateFails(how) => {
                Err(wrong(question, how))
            }
            Finding::BaselineFails(how) => Err(Error::BrokenCheck(how)),
            Finding::Agreement(_) => Ok(Answers::Checked),
        }
    }

    /// The verification's commands and the workloads', each once. A load's output is all measurement.
    fn questions(&self, built: &Built) -> Result<Vec<Question>, Error> {
        let mut works = Vec::new();
        if let Some(verify) = self.plan.verify.as_ref().filter(|_| self.plan.compares_output) {
            works.push((&verify.work, verify.timeout, self.figure_suite(verify)?));
        }
        for workload in self.plan.workloads.iter().filter(|_| self.plan.compares_output) {
            works.push((&workload.work, workload.timeout, None));
        }
        works.retain(|(work, ..)| matches!(work, Work::Command(_) | Work::Suite { .. }));

        let mut seen = HashSet::new();
        let mut questions = Vec::new();
        for (work, timeout, figure) in works {
            for (place, task) in Tasks::new(self, &built.binary).of(work)?.into_iter().enumerate() {
                let name = match (work, &task.runnable) {
                    (Work::Command(command), _) => command.to_string(),
                    (_, runnable) => runnable.as_ref().map(Runnable::name).unwrap_or_default(),
                };
                let runnable =
                    task.runnable.or(figure.as_ref().map(|suite| suite.runnables()[0].clone()));
                // Only its processor knows which of its numbers are measurements.
                let is_processed = runnable.as_ref().is_some_and(|it| !it.processors.is_empty());
                if !is_processed && seen.insert(task.command.to_string()) {
                    questions.push(Question { work: work.clone(), place, timeout, runnable, name });
                }
            }
        }
        Ok(questions)
    }

    /// The plan's `check` runs while the verification's server does.
    fn check_question(&self) -> Option<Question> {
        let check = self.plan.check.clone()?;
        let name = check.to_string();
        let work = match self.plan.verify.as_ref().map(|verify| &verify.work) {
            Some(Work::Served { server, .. }) => {
                Work::Served { server: server.clone(), load: check }
            }
            _ => Work::Command(check),
        };
        Some(Question { work, place: 0, timeout: CHECK_TIMEOUT, runnable: None, name })
    }

    /// The baseline runs first and last, so that a clock or a counter cannot look like a difference.
    fn ask_both(
        &mut self,
        question: &Question,
        baseline: &Built,
        candidate: &Built,
    ) -> Result<Finding, Error> {
        let traces = question.runnable.as_ref().map_or(&[][..], |runnable| &runnable.traces);
        let mut extractor = Extractor::new(traces);
        let mut values_in = |line: &str| {
            Vec::from_iter(
                extractor.read(line).into_iter().map(|it| (it.value, it.value_error, it.doubt)),
            )
        };
        let defaults = values_in("");
        let mut is_figure = |line: &str| values_in(line) != defaults;
        let mut baselines: Vec<Printed> = Vec::new();
        let mut candidates: Vec<Printed> = Vec::new();
        loop {
            let is_baselines_turn = baselines.len() == candidates.len();
            match self.ask(question, if is_baselines_turn { baseline } else { candidate })? {
                Ok(printed) if is_baselines_turn => baselines.push(printed),
                Ok(printed) if printed.equals(&baselines[0]) => {
                    let agreement = if printed.is_empty() {
                        Agreement::NothingToCompare
                    } else {
                        Agreement::Same
                    };
                    return Ok(Finding::Agreement(agreement));
                }
                Ok(printed) => candidates.push(printed),
                Err(how) if is_baselines_turn => return Ok(Finding::BaselineFails(how)),
                Err(how) => return self.blame(how, question, baseline),
            }
            if candidates.is_empty() {
                continue;
            }
            baselines
                .iter_mut()
                .chain(&mut candidates)
                .for_each(|printed| printed.mask(&mut is_figure));
            let mut agreements =
                Vec::from_iter(candidates.iter().map(|it| compare(&baselines, it)));
            let agreeing = agreements.iter().position(|it| !matches!(it, Agreement::Differs(_)));
            if agreeing.is_some() || baselines.len() > ROUNDS {
                return Ok(Finding::Agreement(agreements.swap_remove(agreeing.unwrap_or(0))));
            }
        }
    }

    /// The candidate has failed, which is its own fault only if the baseline still succeeds.
    fn blame(
        &mut self,
        how: String,
        question: &Question,
        baseline: &Built,
    ) -> Result<Finding, Error> {
        Ok(match self.ask(question, baseline)? {
            Ok(_) => Finding::CandidateFails(how),
            Err(how) => Finding::BaselineFails(how),
        })
    }

    fn ask(&mut self, question: &Question, built: &Built) -> Result<Reply, Error> {
        let mut task: Task =
            Tasks::new(self, &built.binary).of(&question.work)?.swap_remove(question.place);
        task.command.timeout = Some(question.timeout);
        task.command.keep_only_tail = true;
        let mut printed = Printed::default();
        let output = built.run(|| {
            task.run_by(self.cancel, |command| {
                supervise::run_watched(command, self.cancel, |activity| {
                    if let Activity::Stdout(bytes) = activity {
                        printed.push(bytes);
                    }
                    (self.on_event)(Event::Running(activity));
                })
            })
        })?;
        Ok(match (output.ending, output.last_line()) {
            (Ending::Exited(0), _) => Ok(printed),
            (ending, Some(line)) => Err(format!("{ending}: {line}")),
            (ending, None) => Err(ending.to_string()),
        })
    }
}

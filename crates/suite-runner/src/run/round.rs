//! One attempt of every side, in turn or together.

use super::attempt::{Failure, Tried};
use super::reading::Readers;
use super::record::{Method, Reading, Run};
use super::{Halt, Runner};
use crate::{Attempt, Job, Side};

/// A tool that throttles a process by stopping it would otherwise keep us here for ever.
const MOST_PAUSES: usize = 10;

/// What the sides of a round have given so far.
#[derive(Default)]
struct Round {
    readings: Vec<(Side, Reading)>,
    codes: Vec<(Side, i32)>,
    /// The last line of stderr, for each side that has one.
    complaints: Vec<(Side, String)>,
    failure: Option<Failure>,
}

impl Runner<'_> {
    /// Adds the attempts to `run`, and their readings if all succeed. Otherwise returns a failure.
    pub(super) fn round(
        &mut self,
        job: &Job,
        run: &mut Run,
        readers: &mut Readers,
    ) -> Result<Option<Failure>, Halt> {
        let before = run.shares.clone();
        for _ in 0..MOST_PAUSES {
            self.cancel.take_pause();
            let failure = self.unbroken_round(job, run, readers)?;
            if !self.cancel.take_pause() {
                return Ok(failure);
            }
            run.shares.clone_from(&before);
            self.ledger.warn(&format!("a run of {} was paused, and is repeated", job.name()));
            self.may_start()?;
        }
        let cause = format!("was paused {MOST_PAUSES} times in a row");
        Ok(job.sides().next_back().map(|side| Failure { side, cause }))
    }

    fn unbroken_round(
        &mut self,
        job: &Job,
        run: &mut Run,
        readers: &mut Readers,
    ) -> Result<Option<Failure>, Halt> {
        let turns = self.options.order.turns(job.commands.len(), &job.name(), run.number);
        let attempt = |side| Attempt { runnable: job, side, run: run.number, is_warm_up: false };
        let attempts = Vec::from_iter(turns.into_iter().map(attempt));
        let mut round = Round::default();
        if run.method == Method::Together {
            for (&attempt, tried) in attempts.iter().zip(self.attempt_together(&attempts)?) {
                self.take_in(attempt, tried, &mut round, run, readers)?;
            }
        } else {
            for attempt in attempts {
                // Each is read at once, so that only one output is ever held.
                let tried = self.attempt(attempt)?;
                self.take_in(attempt, tried, &mut round, run, readers)?;
            }
        }

        if round.failure.is_some() {
            return Ok(round.failure);
        }
        round.readings.sort_by_key(|(side, _)| *side);
        let mut readings = Vec::from_iter(round.readings.into_iter().map(|(_, reading)| reading));
        let failure = match odd_exit_code(round.codes) {
            None => self.count_instructions(job, &mut readings)?,
            odd => odd,
        };
        if let Some(failure) = failure {
            run.shares[failure.side.place()].failed_attempts += 1;
            return Ok(Some(failure));
        }
        // A harness's results show that the work was done.
        if let ([(side, line)], None, None) = (&round.complaints[..], &job.runnable, job.read) {
            self.show_lone_complaint(job, *side, line);
        }
        self.add_harness_samples(job, &mut readings);
        run.shares.iter_mut().zip(readings).for_each(|(share, reading)| share.reading = reading);
        Ok(None)
    }

    fn take_in(
        &mut self,
        attempt: Attempt,
        tried: Tried,
        round: &mut Round,
        run: &mut Run,
        readers: &mut Readers,
    ) -> Result<(), Halt> {
        let side = tried.result.as_ref().map_or_else(|failure| failure.side, |_| attempt.side);
        let share = &mut run.shares[side.place()];
        share.durations.push(tried.duration);
        let reading = match tried.result {
            Err(failure) => Err(failure),
            Ok(_) if round.failure.is_some() => return Ok(()),
            Ok(success) => {
                let last_line = success.stderr.trim_end().lines().next_back();
                round.complaints.extend(last_line.map(|line| (side, line.to_owned())));
                round.codes.push((side, success.code));
                self.read(attempt, &success, readers)?
            }
        };
        match reading {
            Ok(reading) => round.readings.push((side, reading)),
            Err(failure) => {
                share.failed_attempts += 1;
                round.failure.get_or_insert(failure);
            }
        }
        Ok(())
    }
}

/// Where exit codes are ignored, sides that give different ones did not do the same work.
fn odd_exit_code(mut codes: Vec<(Side, i32)>) -> Option<Failure> {
    codes.sort();
    let &first = codes.first()?;
    let &other = codes.iter().find(|(_, code)| *code != first.1)?;
    let ((side, code), (other_side, other_code)) =
        if other.1 == 0 { (first, other) } else { (other, first) };
    let cause =
        format!("exited with code {code}, though {other_side} exited with code {other_code}");
    Some(Failure { side, cause })
}

//! A finished run, and its form in a journal.

use std::time::Duration;

use result_tracker::{FinishedRun, Remarks, SideRun};

use crate::Job;

/// One run of every side, with all that it adds to the results.
#[derive(Clone, Debug)]
pub(super) struct Run {
    /// Which of the job's runs it is, from 0.
    pub(super) number: u64,
    /// One for each side, in order.
    pub(super) shares: Vec<Share>,
    /// How the last attempt ended, if every one failed.
    pub(super) failure: Option<String>,
    pub(super) method: Method,
    /// If a gate asked for this run: how many chances it had to stop.
    pub(super) looks: Option<u32>,
}

/// How the sides of a job are run.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Method {
    InTurn,
    /// Together was asked for, but this speaks against it.
    InTurnBecause(String),
    Together,
}

/// One side's part of a run.
#[derive(Clone, Debug, Default)]
pub(super) struct Share {
    /// One for each attempt.
    pub(super) durations: Vec<Duration>,
    pub(super) failed_attempts: u64,
    pub(super) reading: Reading,
}

/// What was read from one attempt.
#[derive(Clone, Debug, Default)]
pub(super) struct Reading {
    /// In the order of the job's traces, and then those that its harness gave.
    pub(super) samples: Vec<NamedSample>,
    /// What its harness gave, until all sides' names have been made to agree.
    pub(super) of_harness: Option<harness_output::Reading>,
    pub(super) errors: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) struct NamedSample {
    pub(super) graphs: Vec<String>,
    pub(super) units: String,
    pub(super) value: f64,
    /// The benchmark's own standard deviation, as it printed it.
    pub(super) stddev: Option<String>,
    pub(super) remarks: Remarks,
}

impl NamedSample {
    pub(super) fn new((graphs, units): &(Vec<String>, String), value: f64) -> Self {
        let (graphs, units) = (graphs.clone(), units.clone());
        Self { graphs, units, value, stddev: None, remarks: Remarks::default() }
    }
}

impl Run {
    pub(super) fn new(job: &Job, number: u64, method: Method) -> Self {
        let shares = vec![Share::default(); job.commands.len()];
        Self { number, shares, failure: None, method, looks: None }
    }

    /// A journal leaves out the names that its setup fixes. `place` is the job's in the schedule.
    pub(super) fn to_journal(&self, job: &Job, place: usize) -> FinishedRun {
        let mut stored = FinishedRun::new(place, self.number, self.shares.len());
        for (side, share) in stored.sides.iter_mut().zip(self.shares.iter().rev()) {
            side.durations.clone_from(&share.durations);
            side.failed_attempts = share.failed_attempts;
            side.errors.clone_from(&share.reading.errors);
            if self.failure.is_none() {
                store_samples(&share.reading.samples, job, side);
            }
        }
        stored.failure.clone_from(&self.failure);
        stored.looks = self.looks;
        match &self.method {
            Method::InTurn => {}
            Method::InTurnBecause(reason) => stored.in_turn_because = Some(reason.clone()),
            Method::Together => stored.together = true,
        }
        stored
    }

    pub(super) fn from_journal(stored: &FinishedRun, job: &Job) -> Self {
        let method = match &stored.in_turn_because {
            Some(reason) => Method::InTurnBecause(reason.clone()),
            None if stored.together => Method::Together,
            None => Method::InTurn,
        };
        let mut run = Self::new(job, stored.run, method);
        for (share, side) in run.shares.iter_mut().rev().zip(&stored.sides) {
            share.durations.clone_from(&side.durations);
            share.failed_attempts = side.failed_attempts;
            share.reading.samples = stored_samples(side, job);
            share.reading.errors.clone_from(&side.errors);
        }
        run.failure.clone_from(&stored.failure);
        run.looks = stored.looks;
        run
    }
}

fn store_samples(samples: &[NamedSample], job: &Job, side: &mut SideRun) {
    let mut samples = samples.iter().peekable();
    for (place, (graphs, _)) in job.traces.iter().enumerate() {
        let sample = samples.next_if(|sample| sample.graphs == *graphs);
        side.values.push(sample.map(|sample| sample.value));
        let Some(sample) = sample else { continue };
        side.stddevs.extend(sample.stddev.clone().map(|stddev| (place, stddev)));
        if sample.remarks != Remarks::default() {
            side.remarks.insert(place, sample.remarks.clone());
        }
    }
    side.found
        .extend(samples.map(|found| (found.graphs.clone(), found.units.clone(), found.value)));
}

fn stored_samples(side: &SideRun, job: &Job) -> Vec<NamedSample> {
    let mut samples = Vec::new();
    for (place, (trace, value)) in job.traces.iter().zip(&side.values).enumerate() {
        let Some(value) = *value else { continue };
        let mut sample = NamedSample::new(trace, value);
        sample.stddev = side.stddevs.get(&place).cloned();
        sample.remarks = side.remarks.get(&place).cloned().unwrap_or_default();
        let own = job.runnable.as_ref().and_then(|runnable| runnable.traces.get(place));
        sample.remarks.units_are_assumed = own.is_some_and(|own| own.units_are_assumed());
        samples.push(sample);
    }
    for (graphs, units, value) in &side.found {
        samples.push(NamedSample::new(&(graphs.clone(), units.clone()), *value));
    }
    samples
}

//! From the measures of ranks to the figures of programs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::device::Reading;
use super::executions::Executions;
use super::figures::{Figures, Source};
use super::measure::{Evidence, Measure, Subject};
use super::program::{Activity, Program, RankFigures};
use crate::Run;
use crate::naming::qualifiers;

pub(super) fn name_of<'a>(run: &'a Run, subject: &'a Subject) -> &'a str {
    match subject {
        Subject::Neff(index) => run.neffs[*index].program(),
        Subject::Absent(name, _) => name,
    }
}

type BySubject<'a> = BTreeMap<&'a Subject, Vec<&'a Measure<'a>>>;

pub(super) fn gather(run: &Run, measures: &[Measure]) -> Vec<Program> {
    let mut by_name = BTreeMap::<&str, BySubject>::new();
    for measure in measures {
        let by_subject = by_name.entry(name_of(run, &measure.subject)).or_default();
        by_subject.entry(&measure.subject).or_default().push(measure);
    }
    let mut programs = Vec::new();
    for (name, by_subject) in by_name {
        if is_one_program(&by_subject) {
            programs.extend(program(
                run,
                name,
                "",
                &Vec::from_iter(by_subject.into_values().flatten()),
            ));
            continue;
        }
        let marks = |subject: &&Subject| match subject {
            Subject::Neff(index) => {
                let file = &run.neffs[*index].file;
                vec![
                    file.stem().into_owned(),
                    run.within(file.folder()).to_string_lossy().into_owned(),
                ]
            }
            Subject::Absent(_, id) => vec![id.clone(), String::new()],
        };
        let qualifiers = qualifiers(&Vec::from_iter(by_subject.keys().map(marks)));
        for (measures, qualifier) in by_subject.values().zip(qualifiers) {
            programs.extend(program(run, name, &qualifier, measures));
        }
    }
    programs
}

/// A program may be compiled apart for each rank. Then no rank has two of its NEFFs.
fn is_one_program(by_subject: &BySubject) -> bool {
    let mut owners = HashMap::new();
    let mut measures = by_subject.values().flatten();
    by_subject.len() == 1
        || measures.all(|Measure { subject, rank, .. }| {
            rank.is_some() && *owners.entry(rank).or_insert(subject) == subject
        })
}

/// One with a trace that cannot be read is left out, since the rest would look like all of it.
fn program(run: &Run, plain_name: &str, qualifier: &str, measures: &[&Measure]) -> Option<Program> {
    let mut readings = Vec::new();
    let mut in_job = Vec::new();
    let mut instance_types = BTreeSet::new();
    let (mut is_replay, mut is_cold) = (false, false);
    for measure in measures {
        match &measure.evidence {
            Evidence::Lost => return None,
            Evidence::System { executions, instance_type } => {
                in_job.push((*measure, *executions));
                instance_types.extend(instance_type.clone());
            }
            Evidence::Device { readings: cores, is_replay: replay, is_cold: cold } => {
                readings.extend(cores.iter().enumerate().map(|(core, it)| (*measure, core, it)));
                instance_types.extend(cores.iter().filter_map(|it| it.instance_type.clone()));
                is_replay |= replay;
                is_cold |= cold;
            }
        }
    }
    let job_is_cold = in_job.iter().any(|(_, executions)| executions.is_cold());
    // A replay has zeroed inputs and an idle machine, so it can hide what slowed the job.
    let job_is_better = readings.is_empty() || (!in_job.is_empty() && !job_is_cold);

    let traced_ranks = traced_ranks(&readings);
    let job_ranks = Vec::from_iter(in_job.iter().map(|(measure, it)| job_rank(measure, it)));
    let described = if readings.is_empty() { &job_ranks } else { &traced_ranks };
    let mut figures = Figures::mean(&Vec::from_iter(described.iter().map(|rank| &rank.figures)));
    let ranks = if job_is_better { job_ranks } else { traced_ranks };
    let times = || ranks.iter().map(|rank| rank.figures.seconds);
    let (fastest, slowest) = (times().reduce(f64::min)?, times().reduce(f64::max)?);
    figures.seconds = slowest;
    if job_is_better {
        figures.sources.insert("seconds", Source::SystemTrace);
        is_replay = false;
        is_cold = job_is_cold;
    }

    let neffs = BTreeSet::from_iter(measures.iter().filter_map(|measure| match measure.subject {
        Subject::Neff(index) => Some(index),
        Subject::Absent(..) => None,
    }));
    let executions = in_job.iter().map(|&(_, executions)| executions);
    Some(Program {
        name: format!("{plain_name}{qualifier}"),
        figures,
        skew: (ranks.len() > 1).then(|| slowest / fastest - 1.0),
        ranks,
        is_replay,
        is_cold,
        executions: executions.max_by(|a, b| a.median_seconds.total_cmp(&b.median_seconds)),
        has_unended_execution: in_job.iter().any(|(_, executions)| executions.unended > 0),
        activity: slowest_activity(&readings),
        instance_types,
        plain_name: plain_name.to_owned(),
        neffs: neffs.into_iter().map(|index| run.neffs[index].clone()).collect(),
    })
}

/// A reading, with its measure and which of that one's cores it is.
type Traced<'a> = (&'a Measure<'a>, usize, &'a Reading);

fn traced_ranks(readings: &[Traced]) -> Vec<RankFigures> {
    // A capture of one rank, beside one of several, is another execution of the first.
    let first_rank = readings.iter().filter_map(|(measure, ..)| measure.rank).min();
    let mut by_rank = BTreeMap::<_, Vec<_>>::new();
    for (measure, core, reading) in readings {
        let key = (measure.rank.or(first_rank), measure.worker, core);
        by_rank.entry(key).or_default().push(&reading.figures);
    }
    let ranks = by_rank.into_iter().map(|((rank, worker, _), all)| RankFigures {
        worker: worker.map(str::to_owned),
        rank,
        executions: all.len(),
        figures: Figures::mean(&all),
    });
    ranks.collect()
}

fn job_rank(measure: &Measure, executions: &Executions) -> RankFigures {
    let mut figures = Figures { seconds: executions.median_seconds, ..Figures::default() };
    figures.credit(Source::SystemTrace);
    let worker = measure.worker.map(str::to_owned);
    RankFigures { worker, rank: measure.rank, executions: (executions.count - 1).max(1), figures }
}

fn slowest_activity(readings: &[Traced]) -> Option<Activity> {
    let readings = readings.iter().map(|(.., reading)| reading);
    let slowest = readings.max_by(|a, b| a.figures.seconds.total_cmp(&b.figures.seconds))?;
    let activity =
        || Activity { seconds: slowest.figures.seconds, engines: slowest.activity.clone() };
    (!slowest.activity.is_empty()).then(activity)
}

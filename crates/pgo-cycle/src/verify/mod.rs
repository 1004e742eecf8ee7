//! The optimised builds against the baseline, in one experiment.

mod gain;
mod in_place;
mod schedule;
mod together;

use std::path::PathBuf;

use platform_desktop::{host_name, machine_facts};
use result_compare::{Pairing, Settings, Verdict};
use result_tracker::Results;
use suite_runner::{Device, Experiment, SHORTEST_SHARED_RUN};

pub use self::gain::{Gain, Measurement, Verification};
use self::in_place::InPlace;
use crate::building::Built;
use crate::cycle::Cycle;
use crate::work::Tasks;
use crate::{Error, Event, Step, Verify, Work};

impl Cycle<'_> {
    /// Also returns the place of the best candidate. `loaded` are the build's programs and
    /// libraries that the verification loads, if that is known.
    pub(crate) fn verify(
        &mut self,
        baseline: &Built,
        candidates: &[Built],
        loaded: Option<&[PathBuf]>,
    ) -> Result<(usize, Verification), Error> {
        let Some(verify) = self.plan.verify.as_ref().filter(|_| self.options.measures) else {
            return Ok((0, Verification::default()));
        };
        (self.on_event)(Event::Starting(Step::Verify));
        let sides = Vec::from_iter([baseline].into_iter().chain(candidates));
        let objection = self.objection_to_copies(&verify.work, &sides, loaded);
        if let Some(reason) = objection.as_ref().filter(|_| verify.together) {
            self.note(&format!("the builds are measured in turn, since {reason}"));
        }
        let mut results = self.measure(verify, &sides, verify.together && objection.is_none())?;
        let baseline = results.remove(0);
        let mut durations = baseline.runnables().iter().flat_map(|runnable| &runnable.durations);
        let is_long_enough = durations.any(|&duration| duration >= SHORTEST_SHARED_RUN);

        let mut measurements = Vec::new();
        for optimized in results {
            measurements.push(compare(verify, baseline.clone(), optimized, candidates.len())?);
        }
        let factor = |place: usize| measurements[place].gain.map_or(0.0, |gain| gain.factor);
        let best = (1..measurements.len())
            .fold(0, |best, place| if factor(place) > factor(best) { place } else { best });
        let builds = candidates.iter().zip(&measurements).map(|(built, it)| (built.build, it.gain));
        let verification = Verification {
            builds: builds.collect(),
            measurement: Some(measurements.swap_remove(best)),
            is_on_training_work: false,
            could_run_together: cfg!(target_os = "linux")
                && !verify.together
                && objection.is_none()
                && is_long_enough,
        };
        Ok((best, verification))
    }

    /// Returns each side's results.
    fn measure(
        &mut self,
        verify: &Verify,
        sides: &[&Built],
        is_together: bool,
    ) -> Result<Vec<Results>, Error> {
        if is_together {
            sides.iter().try_for_each(|side| side.kept.link_surroundings())?;
        }
        let schedule = self.schedule(verify, sides, is_together)?;
        let experiment = Experiment::default();
        let mut in_place = InPlace::new(sides, &verify.work, Tasks::new(self, &sides[0].binary));
        let device = (!is_together).then(|| {
            Device::new(host_name(), machine_facts(&experiment.system_root), &mut in_place)
        });
        let planned: u64 = schedule.jobs().map(|job| u64::from(job.planned_runs)).sum();
        let mut done = 0;
        let outcome = experiment.run(&schedule, device, self.cancel, |event| match event {
            suite_runner::Event::RunFinished { .. } => {
                done += 1;
                (self.on_event)(Event::Measured(done, planned.max(done)));
            }
            suite_runner::Event::Warning { message, .. } => {
                (self.on_event)(Event::Warning(message))
            }
            _ => {}
        });
        let outcome = outcome.map_err(|error| Error::Verify(error.to_string()))?;
        let mut errors = outcome.sides().flat_map(Results::errors);
        if self.cancel.is_cancelled() {
            Err(Error::Interrupted)
        } else if let Some(stop) = &outcome.stop {
            Err(Error::Verify(stop.to_string()))
        } else if let Some(error) = errors.next() {
            Err(Error::Verify(error.clone()))
        } else {
            Ok(outcome.sides().cloned().collect())
        }
    }
}

fn compare(
    verify: &Verify,
    baseline: Results,
    optimized: Results,
    builds: usize,
) -> Result<Measurement, Error> {
    let is_suite = matches!(verify.work, Work::Suite { .. });
    let mut settings = Settings::new(Pairing::Paired);
    settings.has_overall = is_suite;
    if let Some(figure) = &verify.figure {
        settings.directions.insert(schedule::FIGURE.to_owned(), figure.direction);
    }
    let comparison = result_compare::compare(&baseline, &optimized, &settings)
        .map_err(|error| Error::Verify(error.to_string()))?;
    let change = if is_suite {
        comparison.overalls.first().map(|overall| &overall.change)
    } else {
        comparison.rows.first().map(|row| &row.change)
    };
    let gain = change.and_then(|change| Gain::of(change, builds));
    let is_unclear = gain.is_none_or(|gain| gain.verdict == Verdict::Missing);
    let note = comparison.rows.first().and_then(|row| row.note.as_ref());
    if let Some(note) = note.filter(|_| verify.figure.is_some() && is_unclear) {
        // The advice at its end is for suites.
        let note = note.to_string();
        let note = note.split("; say which").next().unwrap_or_default();
        return Err(Error::Verify(format!(
            "`figure` must match one whole number in each run, but: {note}"
        )));
    }
    Ok(Measurement { baseline, optimized, comparison, gain })
}

//! All that goes with running a schedule: tuning, the journal, the runs, and restoring.

use std::path::{Path, PathBuf};

use display_text::counted;
use platform_desktop::{Desktop, GovernorError, Governors, SetGovernors, host_name, machine_facts};
use result_tracker::{Journal, JournalError, Origin, Setup};
use supervise::{CancelToken, Platform};

use crate::{Event, Outcome, Schedule, SetupError, Stop, run};

/// The conditions that a schedule runs under. The default is this machine as it is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Experiment {
    /// This machine, with the settings for each benchmark's process.
    pub desktop: Desktop,
    /// The governor that every CPU gets until the runs are over.
    pub governor: Option<String>,
    /// The root directory for `/sys` and `/run`.
    pub system_root: PathBuf,
    /// The file that each finished run is added to.
    pub journal: Option<PathBuf>,
    /// Whether to go on from a journal that exists. Otherwise that is refused.
    pub resume: bool,
}

/// Another machine to run on, which tunes itself.
#[non_exhaustive]
pub struct Device<'a> {
    /// Runs the benchmarks.
    pub platform: &'a mut dyn Platform,
    /// Its name and facts, for the results.
    pub origin: Origin,
}

impl<'a> Device<'a> {
    /// A device with this name and these [facts](result_tracker::Machine::facts).
    pub fn new(name: String, facts: Vec<(String, String)>, platform: &'a mut dyn Platform) -> Self {
        Self { platform, origin: Origin::now(name, facts) }
    }
}

impl std::fmt::Debug for Device<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Device").field("origin", &self.origin).finish_non_exhaustive()
    }
}

/// Why an experiment could not start. Nothing has run, and the machine is as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The governors cannot be set.
    #[error(transparent)]
    Governor(#[from] GovernorError),
    /// A file that the runs depend on cannot be read.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The journal cannot be used.
    #[error(transparent)]
    Journal(#[from] JournalError),
}

impl Default for Experiment {
    fn default() -> Self {
        let (desktop, governor, journal, resume) = Default::default();
        Self { desktop, governor, system_root: "/".into(), journal, resume }
    }
}

impl Experiment {
    /// Runs `schedule` on `device`, or else on this machine. The results say where and when.
    pub fn run(
        &self,
        schedule: &Schedule,
        device: Option<Device>,
        cancel: &CancelToken,
        mut on_event: impl FnMut(Event<'_>),
    ) -> Result<Outcome, StartError> {
        let is_on_device = device.is_some();
        let governor = self.governor.as_ref().filter(|_| !is_on_device);
        let governors =
            governor.map(|name| Governors::new(&self.system_root).set(name)).transpose()?;
        let mut desktop = self.desktop.clone();
        let (platform, mut origin): (&mut dyn Platform, _) = match device {
            Some(device) => (device.platform, device.origin),
            None => (&mut desktop, Origin::now(host_name(), machine_facts(&self.system_root))),
        };
        origin.shard = schedule.options.shard;
        origin.shard_set = origin.shard.map(|_| schedule.shard_set()).transpose()?;
        let mut journal = match &self.journal {
            Some(path) => Some(self.open_journal(path, schedule, origin.clone(), is_on_device)?),
            None => None,
        };
        let begun =
            journal.as_ref().and_then(|journal| tell_of_resuming(journal, schedule, &mut on_event));

        let mut has_run = false;
        let mut outcome = run::run(schedule, platform, cancel, journal.as_mut(), &mut |event| {
            has_run |= matches!(event, Event::AttemptStarting { .. });
            on_event(event);
        });
        if let Some(Err(error)) = governors.map(SetGovernors::restore) {
            outcome.stop = Some(Stop::Governors(error));
        }
        if let (Some(begun), false, None) = (begun, has_run, &outcome.stop) {
            let message = &format!(
                "nothing was run: all results are from the journal, which was begun at {begun}"
            );
            on_event(Event::Warning { message });
        }
        outcome.add_origins(schedule, journal.as_ref().map_or(&[origin], Journal::origins));
        Ok(outcome)
    }

    fn open_journal(
        &self,
        path: &Path,
        schedule: &Schedule,
        origin: Origin,
        is_on_device: bool,
    ) -> Result<Journal, StartError> {
        let mut setup = schedule.setup()?;
        setup.extend(self.tuning_setup(is_on_device));
        let open = if self.resume { Journal::resume } else { Journal::create };
        Ok(open(path, &setup, origin)?)
    }

    /// What a journal holds of these conditions.
    pub fn tuning_setup(&self, is_on_device: bool) -> Setup {
        let tuning = self.desktop.tuning();
        let on = |is_on: bool| is_on.then(|| "on".to_owned());
        let cores = tuning
            .affinity
            .as_ref()
            .map(|cores| Vec::from_iter(cores.iter().map(|core| core.to_string())).join(","));
        let settings = [
            ("--affinitize", cores),
            ("--prioritize", on(tuning.prioritize)),
            ("--noaslr", on(tuning.no_aslr)),
            ("--cpu-governor", self.governor.clone()),
            ("running on Android", on(is_on_device)),
        ];
        settings.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }
}

/// Returns when the journal was begun, if it has runs.
fn tell_of_resuming(
    journal: &Journal,
    schedule: &Schedule,
    on_event: &mut impl FnMut(Event<'_>),
) -> Option<String> {
    if let [.., last, this] = journal.origins()
        && last.machine.host != this.machine.host
    {
        let message = &format!(
            "the journal's last runs were on {}, so values may jump where this machine takes over",
            last.machine.host
        );
        on_event(Event::Warning { message });
    }
    let runs: usize = (0..schedule.jobs().count()).map(|job| journal.earlier_runs(job).len()).sum();
    let begun = &journal.origins().first().filter(|_| runs > 0)?.started;
    let message =
        &format!("taking {} from the journal, which was begun at {begun}", counted(runs, "run"));
    on_event(Event::Note { message });
    Some(begun.clone())
}

use supervise::{CancelToken, Child, Error, Invocation, Output, Platform};

use crate::{Tuning, TuningError};

/// This machine, as a [`Platform`]. The default one changes no setting.
#[derive(Clone, Debug, Default)]
pub struct Desktop {
    tuning: Tuning,
}

impl Desktop {
    /// Checks that `tuning` can be had, by trying it.
    pub fn new(tuning: Tuning) -> Result<Self, TuningError> {
        if tuning != Tuning::default() {
            tuning.on_tuned_thread(|| ())?;
        }
        Ok(Self { tuning })
    }

    /// The settings that each program gets.
    pub fn tuning(&self) -> &Tuning {
        &self.tuning
    }
}

impl Platform for Desktop {
    fn run(&mut self, invocation: &Invocation, cancel: &CancelToken) -> Result<Output, Error> {
        if cancel.is_cancelled() {
            return supervise::run(invocation, cancel);
        }
        spawn(&self.tuning, invocation)?.wait(cancel)
    }

    #[cfg(target_os = "linux")]
    fn reload(&mut self, files: &[std::path::PathBuf]) {
        crate::page_cache::reload(files);
    }

    #[cfg(target_os = "linux")]
    fn shared_core(&mut self) -> Option<&mut dyn supervise::SharedCore> {
        Some(self)
    }
}

pub(crate) fn spawn(tuning: &Tuning, invocation: &Invocation) -> Result<Child, Error> {
    if *tuning == Tuning::default() {
        return Child::spawn(invocation);
    }
    let child = tuning.on_tuned_thread(|| Child::spawn(invocation));
    child.map_err(|error| Error::Platform(error.into()))?
}

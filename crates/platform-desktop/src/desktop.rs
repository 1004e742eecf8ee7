use supervise::{CancelToken, Child, Error, Invocation, Output, Platform};

use crate::{Tuning, TuningError};

/// This machine, as a [`Platform`]. The default one changes no setting.
#[derive(Debug, Default)]
pub struct Desktop {
    tuning: Option<Tuning>,
}

impl Desktop {
    /// Checks that `tuning` can be had, by trying it.
    pub fn new(tuning: Tuning) -> Result<Self, TuningError> {
        if tuning == Tuning::default() {
            return Ok(Self::default());
        }
        tuning.on_tuned_thread(|| ())?;
        Ok(Self { tuning: Some(tuning) })
    }
}

impl Platform for Desktop {
    fn run(&mut self, invocation: &Invocation, cancel: &CancelToken) -> Result<Output, Error> {
        match &self.tuning {
            Some(tuning) if !cancel.is_cancelled() => {
                let child = tuning.on_tuned_thread(|| Child::spawn(invocation));
                child.map_err(|error| Error::Platform(error.into()))??.wait(cancel)
            }
            _ => supervise::run(invocation, cancel),
        }
    }
}

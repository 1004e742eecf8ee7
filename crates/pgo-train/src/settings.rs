//! Flags and the environment to ready objects.
#![allow(clippy::disallowed_methods, reason = "this is where the tool reads its environment")]

use std::env;

use anyhow::Result;
use cli_support::Signals;
use pgo::{MergeOptions, Tools, TrainOptions};
use supervise::CancelToken;

use crate::flags::{SharedCycleFlags, Technique, TrainingFlags};

/// A signal then ends the running child, and the work fails in good order.
pub(crate) fn cancel_on_signal() -> Result<CancelToken> {
    Ok(Signals::install(crate::CODES.error)?.defer())
}

pub(crate) fn merging(is_lenient: bool) -> Result<MergeOptions> {
    let mut options = MergeOptions::default();
    options.tools = Tools::from_variables(|name| env::var_os(name))?;
    options.skip_damaged = is_lenient;
    Ok(options)
}

pub(crate) fn training(flags: &TrainingFlags) -> TrainOptions {
    let mut options = TrainOptions::default();
    options.lenient = flags.lenient;
    options.patience = flags.wait;
    options
}

pub(crate) fn cycling(flags: &SharedCycleFlags) -> pgo_cycle::Options {
    let mut options = pgo_cycle::Options::new(env::vars_os());
    options.training = training(&flags.training);
    options.tries_lto = flags.technique == Some(Technique::Lto);
    options.measures = !flags.no_measure;
    options.most_stale = flags.max_stale.unwrap_or(options.most_stale);
    options
}

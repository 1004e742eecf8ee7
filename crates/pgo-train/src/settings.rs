//! Flags and the environment to ready objects.
#![allow(clippy::disallowed_methods, reason = "this is where the tool reads its environment")]

use std::env;

use anyhow::Result;
use cli_support::Signals;
use pgo::{MergeOptions, Tools, TrainOptions};
use supervise::CancelToken;

use crate::flags::TrainingFlags;

/// A signal then ends the running child, and the work fails in good order.
pub(crate) fn cancel_on_signal() -> Result<CancelToken> {
    Ok(Signals::install(crate::CODES.error)?.defer())
}

pub(crate) fn merging(is_lenient: bool) -> Result<MergeOptions> {
    let mut options = MergeOptions::default();
    (options.tools, options.skip_damaged) =
        (Tools::from_variables(|name| env::var_os(name))?, is_lenient);
    Ok(options)
}

pub(crate) fn training(flags: &TrainingFlags) -> TrainOptions {
    let mut options = TrainOptions::default();
    (options.lenient, options.patience) = (flags.lenient, flags.wait);
    options
}

pub(crate) fn cycling(flags: &TrainingFlags) -> pgo_cycle::Options {
    let mut options = pgo_cycle::Options::new(env::vars_os());
    options.training = training(flags);
    options
}

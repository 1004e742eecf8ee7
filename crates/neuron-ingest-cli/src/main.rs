//! Gets every AWS Neuron profile into Neuron Explorer, once, and says what changed.
#![forbid(unsafe_code)]

mod diff;
mod dry_run;
mod flags;
mod ingest;
mod list;
mod output;
mod search;
mod summary;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use cli_support::{Level, Signals};

use crate::flags::{Command, Flags};

/// clap exits with 2 for bad usage.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Fine = 0,
    Failed = 1,
}

impl Exit {
    fn failed_if(has_failed: bool) -> Self {
        if has_failed { Self::Failed } else { Self::Fine }
    }
}

fn main() -> ExitCode {
    if let Some(exit) = cli_support::generate(Flags::command, std::env::args_os()) {
        return exit;
    }
    let exit = run(Flags::parse()).unwrap_or_else(|error| {
        output::say(Level::Error, &format!("{error:#}"));
        Exit::Failed
    });
    ExitCode::from(exit as u8)
}

fn run(flags: Flags) -> Result<Exit> {
    let signals = Signals::install(Exit::Failed as u8).context("cannot handle signals")?;
    match flags.command {
        None => ingest::run(&flags.ingest, signals),
        Some(Command::List(flags)) => list::run(&flags),
        Some(Command::Summary(flags)) => summary::run(&flags, signals),
        Some(Command::Diff(flags)) => diff::run(&flags, signals),
    }
}

//! Trains, merges and verifies profile-guided builds: a drop-in for Node's `tools/pgo/pgo.py`.
#![forbid(unsafe_code)]

mod console;
mod cycle;
mod flags;
mod inspect;
mod merge;
mod node;
mod settings;
mod shares;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use cli_support::{Diagnostic, Level, Stream};

use crate::flags::{Command, Flags};

/// Bad usage is 2, which clap sees to.
const FAILURE: u8 = 1;

fn main() -> ExitCode {
    if let Some(exit) = cli_support::generate(Flags::command, std::env::args_os()) {
        return exit;
    }
    let flags = Flags::parse();
    let outcome = match &flags.command {
        None => node::train(&flags.node),
        Some(Command::Cycle(flags)) => cycle::of_plan(flags),
        Some(Command::Cargo(flags)) => cycle::of_package(flags),
        Some(Command::Merge(flags)) => merge::merge(flags),
        Some(Command::Inspect(flags)) => inspect::inspect(flags),
    };
    outcome.map_or_else(
        |error| {
            let _ = Diagnostic::new(Level::Error, &format!("{error:#}")).print(Stream::Stderr);
            ExitCode::from(FAILURE)
        },
        |()| ExitCode::SUCCESS,
    )
}

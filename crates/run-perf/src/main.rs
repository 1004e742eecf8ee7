//! Runs V8-format benchmark suites: a drop-in for V8's `tools/run_perf.py`.
#![forbid(unsafe_code)]

mod abbreviations;
mod android;
mod check;
mod commands;
mod compare;
mod console;
mod doctor;
mod dry_run;
mod engines;
mod exit;
mod flags;
mod list;
mod merge;
mod outputs;
mod restore;
mod run;
mod session;
mod settings;
mod verdicts;
mod wording;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use cli_support::{Diagnostic, Level, Stream};

use crate::exit::Exit;
use crate::flags::{Command, Flags};

fn main() -> ExitCode {
    if let Some(exit) = cli_support::generate(Flags::command, std::env::args_os()) {
        return exit;
    }
    let flags = abbreviations::expand(std::env::args_os()).and_then(Flags::try_parse_from);
    let exit = match flags {
        Ok(Flags { command: Some(Command::Check(flags)), .. }) => check::check(&flags),
        Ok(Flags { command: Some(Command::List(flags)), .. }) => list::list(&flags),
        Ok(Flags { command: Some(Command::Commands(flags)), .. }) => commands::commands(&flags),
        Ok(Flags { command: Some(Command::Compare(flags)), .. }) => compare::compare(&flags),
        Ok(Flags { command: Some(Command::Merge(flags)), .. }) => merge::merge(&flags),
        Ok(Flags { command: Some(Command::Doctor(flags)), .. }) => doctor::doctor(&flags),
        Ok(Flags { command: Some(Command::Restore(flags)), .. }) => restore::restore(&flags),
        Ok(Flags { command: None, run }) => run::run(&run),
        Err(usage) => {
            let _ = usage.print();
            Ok(if usage.use_stderr() { Exit::CouldNotRun } else { Exit::Fine })
        }
    };
    let exit = exit.unwrap_or_else(|error| {
        let _ = Diagnostic::new(Level::Error, &format!("{error:#}")).print(Stream::Stderr);
        Exit::CouldNotRun
    });
    ExitCode::from(exit.code())
}

//! Runs benchmarks, and says whether a change is real. It is a drop-in for V8's `tools/run_perf.py`.
#![forbid(unsafe_code)]

mod abbreviations;
mod android;
mod bisect;
mod check;
mod commands;
mod compare;
mod console;
mod doctor;
mod dry_run;
mod engines;
mod exit;
mod flags;
mod gate;
mod history;
mod lines;
mod list;
mod merge;
mod outputs;
mod problem;
mod provenance;
mod restore;
mod revisions;
mod run;
mod session;
mod settings;
mod sides;
mod slurm;
mod verdicts;
mod why;

use std::process::ExitCode;

use cli_support::tool::{self, ExitCodes, Schema};

use crate::exit::Exit;
use crate::flags::{Command, Flags};

const SCHEMAS: &[Schema] = &[
    Schema::of_output::<result_tracker::Results>("results"),
    Schema::of_output::<result_report::Report>("run-perf-report"),
    Schema::of_output::<bisect::Answer>("run-perf-bisect"),
    Schema::of_output::<history_report::Report>("run-perf-history"),
    Schema::of_output::<list::Listing>("run-perf-list"),
    Schema::of_output::<doctor::Checkup>("run-perf-doctor"),
];

fn main() -> ExitCode {
    let codes = ExitCodes { usage: Exit::CouldNotRun.code(), error: Exit::CouldNotRun.code() };
    tool::main(codes, SCHEMAS, abbreviations::expand, |flags: Flags| {
        let exit = match &flags.command {
            None => match flags.run.task_folder.clone() {
                Some(folder) => slurm::run_as_task(flags.run, &folder),
                None => run::run(&flags.run),
            },
            Some(Command::Check(flags)) => check::check(flags),
            Some(Command::List(flags)) => list::list(flags),
            Some(Command::Commands(flags)) => commands::commands(flags),
            Some(Command::Revisions(flags)) => revisions::revisions(flags),
            Some(Command::Bisect(flags)) => bisect::bisect(flags),
            Some(Command::Compare(flags)) => compare::compare(flags),
            Some(Command::History(flags)) => history::history(flags),
            Some(Command::Merge(flags)) => merge::merge(flags),
            Some(Command::Doctor(flags)) => doctor::doctor(flags),
            Some(Command::Restore(flags)) => restore::restore(flags),
        };
        exit.map(Exit::code)
    })
}

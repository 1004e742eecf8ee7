//! Gets every AWS Neuron profile into Neuron Explorer, once, and says what changed.
#![forbid(unsafe_code)]

mod diff;
mod dry_run;
mod flags;
mod ingest;
mod list;
mod output;
mod page;
mod reading;
mod search;
mod summary;
mod tables;
mod wording;

use std::process::ExitCode;

use anyhow::Result;
use cli_support::Signals;
use cli_support::tool::{self, ExitCodes, Schema};

use crate::flags::{Command, Flags};
use crate::output::Document;

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Fine = 0,
    Failed = 1,
    BadUsage = 2,
}

impl Exit {
    fn failed_if(has_failed: bool) -> Self {
        if has_failed { Self::Failed } else { Self::Fine }
    }
}

const SCHEMAS: &[Schema] = &[
    Schema::of_output::<Document<ingest::Ingest>>("neuron-ingest"),
    Schema::of_output::<Document<dry_run::DryRun>>("neuron-ingest-dry-run"),
    Schema::of_output::<Document<list::Listing>>("neuron-ingest-list"),
    Schema::of_output::<Document<summary::RunSummary>>("neuron-ingest-summary"),
    Schema::of_output::<Document<diff::Diff>>("neuron-ingest-diff"),
];

fn main() -> ExitCode {
    let codes = ExitCodes { usage: Exit::BadUsage as u8, error: Exit::Failed as u8 };
    tool::main(codes, SCHEMAS, Ok, |flags| run(flags).map(|exit| exit as u8))
}

fn run(flags: Flags) -> Result<Exit> {
    let signals = Signals::install(Exit::Failed as u8)?;
    match flags.command {
        None => ingest::run(&flags.ingest, signals),
        Some(Command::List(flags)) => list::run(&flags),
        Some(Command::Summary(flags)) => summary::run(&flags, signals),
        Some(Command::Diff(flags)) => diff::run(&flags, signals),
    }
}

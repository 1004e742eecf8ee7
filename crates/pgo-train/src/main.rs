//! Trains, merges and verifies profile-guided builds: a drop-in for Node's `tools/pgo/pgo.py`.
#![forbid(unsafe_code)]

mod cargo;
mod console;
mod cycle;
mod flags;
mod inspect;
mod merge;
mod node;
mod outcome;
mod settings;
mod shares;
mod stage;

use std::process::ExitCode;

use cli_support::tool::{self, ExitCodes, Schema};

use crate::flags::{Command, Flags};

const CODES: ExitCodes = ExitCodes { usage: 2, error: 1 };
const SCHEMAS: &[Schema] = &[
    Schema::of_input::<pgo_cycle::Plan>("pgo-plan"),
    Schema::of_output::<outcome::Cycle>("pgo-train-cycle"),
    Schema::of_output::<stage::StageOutcome>("pgo-train-stage"),
    Schema::of_output::<inspect::Inspection>("pgo-train-inspect"),
];

fn main() -> ExitCode {
    tool::main(CODES, SCHEMAS, Ok, |flags: Flags| {
        let outcome = match &flags.command {
            None => node::train(&flags.node),
            Some(Command::Cycle(flags)) => cycle::of_plan(flags),
            Some(Command::Cargo(flags)) => cargo::optimize(flags),
            Some(Command::Merge(flags)) => merge::merge(flags),
            Some(Command::Inspect(flags)) => inspect::inspect(flags),
        };
        outcome.map(|()| 0)
    })
}

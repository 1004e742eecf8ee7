//! Names the rank that hung a distributed PyTorch job, from its flight-recorder dumps.
#![forbid(unsafe_code)]

mod flags;
mod load;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use cli_support::print;
use cli_support::tool::{self, ExitCodes, Format, Schema, json_text};
use flight_recorder::Job;
use flight_report::{Report, Selection};

use crate::flags::Flags;

#[derive(Clone, Copy)]
enum Exit {
    Fine = 0,
    Faulty = 1,
    CouldNotRun = 2,
}

const SCHEMAS: &[Schema] = &[Schema::of_output::<Report>("fr-read")];

fn main() -> ExitCode {
    let codes = ExitCodes { usage: Exit::CouldNotRun as u8, error: Exit::CouldNotRun as u8 };
    tool::main(codes, SCHEMAS, Ok, |flags| run(&flags).map(|exit| exit as u8))
}

fn run(flags: &Flags) -> Result<Exit> {
    let job = load::load(flags)?;
    let diagnosis = flight_recorder::diagnose(&job);

    let selection = flags.selection();

    // First, so that the answer is not lost to a file that cannot be written.
    let printed = match flags.format {
        _ if flags.just_print_entries => print_entries(&job, &selection),
        Format::Text => print(&flight_report::text(&job, &diagnosis, &flags.text_options())),
        Format::Json => print(&json_text(&Report::new(&job, &diagnosis))),
    };
    if let Some(path) = &flags.html {
        text_file::write(path, flight_report::page(&job, &diagnosis).as_bytes())?;
    }
    if let Some(path) = &flags.trace {
        text_file::write_with(path, |out| {
            flight_report::write_timeline(out, &job, &diagnosis, &selection)
        })?;
    }
    if let Some(path) = &flags.output {
        text_file::write_with(path, |out| {
            flight_report::write_pickle(out, &job, &diagnosis, &selection)
        })?;
    }
    printed?;
    let exit = if diagnosis.verdict.is_fine() || flags.just_print_entries {
        Exit::Fine
    } else {
        Exit::Faulty
    };
    // Freeing millions of entries would only keep the user waiting.
    std::mem::forget(diagnosis);
    std::mem::forget(job);
    Ok(exit)
}

fn print_entries(job: &Job, selection: &Selection) -> io::Result<()> {
    selection.dumps(job).try_for_each(|dump| print(&flight_report::listing(job, dump, selection)))
}

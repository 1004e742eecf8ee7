//! Names the rank that hung a distributed PyTorch job, from its flight-recorder dumps.
#![forbid(unsafe_code)]

mod data;
mod flags;
mod listing;
mod load;
mod page;
mod summary;
mod timeline;
mod wording;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use cli_support::{Diagnostic, Level, Stream};

use crate::flags::{Flags, Format};

#[derive(Clone, Copy)]
enum Exit {
    Fine = 0,
    Faulty = 1,
    CouldNotRun = 2,
}

fn main() -> ExitCode {
    if let Some(exit) = cli_support::generate(Flags::command, std::env::args_os()) {
        return exit;
    }
    let exit = run(&Flags::parse()).unwrap_or_else(|error| {
        let _ = Diagnostic::new(Level::Error, &format!("{error:#}")).print(Stream::Stderr);
        Exit::CouldNotRun
    });
    ExitCode::from(exit as u8)
}

fn run(flags: &Flags) -> Result<Exit> {
    for path in flags.outputs() {
        text_file::check_writable(path)?;
    }
    let job = load::load(flags)?;
    let diagnosis = flight_recorder::diagnose(&job);

    // First, so that the answer is not lost to a file that cannot be written.
    let printed = match flags.format {
        _ if flags.just_print_entries => listing::print(&job, flags),
        Format::Text => Stream::Stdout.write(&summary::text(&job, &diagnosis, flags)),
        Format::Json => Stream::Stdout.write(&format!("{:#}\n", data::report(&job, &diagnosis))),
    };
    printed.context("cannot write to stdout")?;
    if let Some(path) = &flags.html {
        text_file::write(path, page::render(&job, &diagnosis)?.as_bytes())?;
    }
    if let Some(path) = &flags.trace {
        text_file::write_with(path, |out| timeline::write(out, &job, &diagnosis, flags))?;
    }
    if let Some(path) = &flags.output {
        text_file::write_with(path, |out| data::write_pickle(out, &job, &diagnosis, flags))?;
    }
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

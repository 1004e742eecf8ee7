//! Names the rank that hung a distributed PyTorch job, from its dumps, its logs or the live job.
#![forbid(unsafe_code)]

mod flags;
mod load;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use cli_support::tool::{self, ExitCodes, Schema, json_text};
use cli_support::{print, warn};
use flight_recorder::{Blame, Diagnosis, Job, name_ranks};
use flight_report::{Report, Selection};

use crate::flags::{Flags, Format};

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
    let mut selection = flags.selection();
    if let Some(window) = flags.window {
        selection.keep_around(&diagnosis, window);
    }

    // First, so that the answer is not lost to a file that cannot be written.
    let printed = match flags.format {
        _ if flags.just_print_entries => print_entries(&job, &selection),
        Format::Text => print(&flight_report::text(&job, &diagnosis, &flags.text_options())),
        Format::Json => print(&json_text(&Report::new(&job, &diagnosis))),
        Format::Hosts => print_hosts(&job, &diagnosis),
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

/// As Slurm's `--exclude` takes them. An empty list must not pass for a clean bill.
fn print_hosts(job: &Job, diagnosis: &Diagnosis) -> io::Result<()> {
    let findings = diagnosis.findings.iter().filter(|it| it.blame == Blame::Culprits);
    let ranks = findings.filter(|it| it.kind.may_be_hardware()).flat_map(|it| &it.ranks);
    let unplaced = Vec::from_iter(ranks.copied().filter(|&rank| job.host(rank).is_none()));
    if !unplaced.is_empty() {
        warn(&format!("the host of {} is not known; pass --hosts", name_ranks(&unplaced)));
    } else if diagnosis.hosts_to_exclude.is_empty() && !diagnosis.verdict.is_fine() {
        warn("no host is shown to be at fault; --format text says what is");
    }
    match diagnosis.hosts_to_exclude.join(",") {
        hosts if hosts.is_empty() => Ok(()),
        hosts => print(&(hosts + "\n")),
    }
}

fn print_entries(job: &Job, selection: &Selection) -> io::Result<()> {
    selection.dumps(job).try_for_each(|dump| print(&flight_report::listing(job, dump, selection)))
}

//! Turns the buffer file that a dead process left into a Perfetto trace.
#![forbid(unsafe_code)]

use std::cell::Cell;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use cli_support::tool::{self, ExitCodes};
use cli_support::{OutputKind, check_outputs, print, warn};
use display_text::{counted, printable};
use gpu_trace::Summary;

const AFTER_HELP: &str = "\
Exit codes:
  0  The trace has every event that the file holds
  1  The trace may lack some: the program is still running, or the file is damaged
  2  Could not run

Examples:
  gpu-trace /dev/shm/app.buffer -o crash.pftrace";

/// Turns the buffer file that a dead process left into a Perfetto trace
#[derive(Parser)]
#[command(name = "gpu-trace", version, after_help = AFTER_HELP, arg_required_else_help = true)]
struct Flags {
    /// The file that the program's tracer kept its buffer in; it is not changed
    file: PathBuf,
    /// Where to write the trace
    #[arg(short, long, value_name = "FILE", default_value = "recovered.pftrace")]
    output: PathBuf,
}

#[derive(Clone, Copy)]
enum Exit {
    Whole = 0,
    Partial = 1,
    CouldNotRun = 2,
}

fn main() -> ExitCode {
    let codes = ExitCodes { usage: Exit::CouldNotRun as u8, error: Exit::CouldNotRun as u8 };
    tool::main(codes, &[], Ok, |flags| run(&flags).map(|exit| exit as u8))
}

fn run(flags: &Flags) -> Result<Exit> {
    let output = (&*flags.output, OutputKind::RecoveredTrace);
    check_outputs([(&*flags.file, "the buffer file")], [output])?;
    let recovered = gpu_trace::recover(&flags.file)?;
    let summary = Cell::new(Summary::default());
    text_file::write_with(&flags.output, |output| {
        summary.set(recovered.write_trace(output)?);
        Ok(())
    })?;

    let (program, buffer) = (printable(&recovered.program), &recovered.buffer);
    print(&format!(
        "Wrote {} from {program} (process {}).\n{}",
        flags.output.display(),
        buffer.process_id,
        contents(&summary.get(), buffer.snapshot.unfinished()),
    ))?;
    let damaged = buffer.snapshot.damaged();
    if buffer.is_in_use {
        warn("the program is still running, so events may be missing");
    } else if damaged > 0 {
        warn(&format!("left out {}", counted(damaged as usize, "damaged event")));
    } else {
        return Ok(Exit::Whole);
    }
    Ok(Exit::Partial)
}

fn contents(summary: &Summary, unfinished: u64) -> String {
    let count = |number: u64, noun| counted(number as usize, noun);
    let Summary { slices, open_slices, instants, counts, dropped, .. } = *summary;
    let mut text = if slices + instants + counts == 0 {
        "It is empty: every event had reached the program's own trace.\n".to_owned()
    } else {
        format!(
            "It has {}, {open_slices} of them still open, {} and {}.\n",
            count(slices, "slice"),
            count(instants, "instant"),
            count(counts, "counter value"),
        )
    };
    if dropped > 0 {
        text += &format!("The buffer had dropped or overwritten {}.\n", count(dropped, "event"));
    }
    if unfinished > 0 {
        text += &format!("The program died in the middle of {}.\n", count(unfinished, "write"));
    }
    text
}

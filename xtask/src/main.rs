//! The workspace's automation. CI runs what a developer runs.
#![forbid(unsafe_code)]
#![allow(
    clippy::disallowed_methods,
    clippy::print_stdout,
    reason = "this is a script, not a library"
)]

mod bench;
mod demo;
mod false_alarms;
mod test;
mod workspace;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the linters and all tests
    Test {
        /// Fail if anything is skipped for want of an outside tool
        #[arg(long)]
        require_tools: bool,
    },
    /// Compare QuickJS with and without its cycle collector
    Demo {
        /// More flags for run-perf, after `--`
        #[arg(last = true)]
        flags: Vec<OsString>,
    },
    /// Compare node with itself 40 times under load, beside hyperfine
    FalseAlarms,
    /// Measure speed and memory beside peers; needs hyperfine and python3
    Bench {
        /// Measure this tool only
        tool: Option<bench::Tool>,
        /// Time `list` on this JSON suite, not on a generated one
        #[arg(long, value_name = "FILE")]
        suite: Option<PathBuf>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test { require_tools } => test::test(require_tools),
        Task::Demo { flags } => demo::demo(&flags),
        Task::FalseAlarms => false_alarms::count(),
        Task::Bench { tool, suite } => bench::bench(tool, suite.as_deref()),
    }
}

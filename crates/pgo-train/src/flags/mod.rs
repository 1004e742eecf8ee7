//! The command line, as typed.

mod cargo;
mod cycle;

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use cli_support::tool::{Format, seconds, seconds_or_zero};

pub(crate) use self::cargo::CargoFlags;
pub(crate) use self::cycle::{CycleFlags, SharedCycleFlags, Stage, Technique};

const AFTER_HELP: &str = "\
Exit codes:
  0  It worked
  1  It failed, or the optimised build is slower
  2  Bad usage

Examples:
  pgo-train --duration 30                 # in Node's tree, after an instrumented build
  pgo-train cargo --train 'a.txt' --verify 'b.txt'
  pgo-train cycle pgo.json5
  pgo-train merge -o app.profdata profiles/";
const AFTER_CYCLE_HELP: &str = "\
A plan:
  {
    compiler: 'clang',          // or 'gcc', 'cargo' or 'rustc'
    build: 'make CC=clang',     // every call of the compiler gets our flags too
    binary: 'app',
    workloads: [{command: '{binary} train.txt'}],
    verify: {command: '{binary} other.txt'},
  }

Examples:
  pgo-train cycle pgo.json5
  pgo-train cycle --try lto --together --html gain.html pgo.json5
  pgo-train cycle --stage build --profile-data app.profdata pgo.json5";

/// Trains, merges and verifies profile-guided builds. With no command, it trains Node
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
#[command(args_conflicts_with_subcommands = true, infer_long_args = true)]
pub(crate) struct Flags {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) node: NodeFlags,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Build, train, rebuild and verify as a plan says
    #[command(after_help = AFTER_CYCLE_HELP)]
    Cycle(CycleFlags),
    /// Build, train, rebuild and verify a Cargo package, with no plan
    #[command(
        after_help = "Examples:\n  pgo-train cargo -- input.txt\n  pgo-train cargo --bin app --train 'parse a.json' --train 'print a.json' --verify 'parse b.json'\n  pgo-train cargo --locked --benches --verify 'parse b.json'"
    )]
    Cargo(Box<CargoFlags>),
    /// Merge profiles into the file that compilers take
    #[command(
        after_help = "Examples:\n  pgo-train merge -o app.profdata profiles/ --weighted-input 3,server.profraw"
    )]
    Merge(MergeFlags),
    /// Show a profile's hottest functions, and how much of it is stale
    #[command(
        after_help = "Examples:\n  pgo-train inspect node.profdata --binary out/Release/node"
    )]
    Inspect(InspectFlags),
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub(crate) struct NodeFlags {
    /// Node's source tree [default: the one around the current folder]
    #[arg(long, value_name = "DIR")]
    pub(crate) root: Option<PathBuf>,
    /// Seconds for each workload
    #[arg(long, value_name = "N", default_value = "15", value_parser = positive, allow_negative_numbers = true)]
    pub(crate) duration: NonZeroU32,
    /// Run only these workloads, such as json,crypto
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = script_name)]
    pub(crate) scripts: Vec<String>,
    /// Fail a run of Node's training script that takes longer [default: N + 60 for each workload]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(crate) timeout: Option<Duration>,
    /// Train even if the binary does not look instrumented, as with a wrapper or a shared library
    #[arg(long)]
    pub(crate) no_binary_check: bool,
    #[command(flatten)]
    pub(crate) training: TrainingFlags,
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub(crate) struct TrainingFlags {
    /// Weight workloads equally, however long they run
    #[arg(long)]
    pub(crate) balance: bool,
    /// Go on when a workload fails or loses counts, with a warning
    #[arg(long)]
    pub(crate) lenient: bool,
    /// How long to wait for children that outlive a workload
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds_or_zero)]
    pub(crate) wait: Duration,
}

#[derive(Args)]
pub(crate) struct MergeFlags {
    /// Raw or indexed profiles, and folders to search for .profraw files
    #[arg(value_name = "INPUT", required_unless_present = "weighted_input")]
    pub(crate) inputs: Vec<PathBuf>,
    /// The merged profile
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: PathBuf,
    /// An input whose counts are multiplied by a whole number. It can be repeated
    #[arg(long, value_name = "WEIGHT,INPUT", value_parser = weighted)]
    pub(crate) weighted_input: Vec<(NonZeroU64, PathBuf)>,
    /// Give inputs equal shares of the counts, or shares in the ratio of their weights
    #[arg(long)]
    pub(crate) balance: bool,
    /// Leave damaged files out, with a warning
    #[arg(long)]
    pub(crate) lenient: bool,
}

#[derive(Args)]
pub(crate) struct InspectFlags {
    /// An indexed or raw profile, or a folder of raw ones
    pub(crate) profile: PathBuf,
    /// An instrumented build of today's code, to see how much of the profile no longer fits. Repeat it for shared libraries
    #[arg(long, value_name = "FILE")]
    pub(crate) binary: Vec<PathBuf>,
    /// How many functions to list
    #[arg(long, value_name = "N", default_value_t = 15)]
    pub(crate) top: usize,
    /// How to show it
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(crate) format: Format,
}

fn positive(text: &str) -> Result<NonZeroU32, &'static str> {
    text.trim().parse().map_err(|_| "--duration must be a positive integer")
}

/// It becomes a folder's name.
fn script_name(text: &str) -> Result<String, &'static str> {
    let name = text.trim();
    let is_valid =
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    is_valid.then(|| name.to_owned()).ok_or("a workload's name has letters, digits and dashes")
}

fn weighted(text: &str) -> Result<(NonZeroU64, PathBuf), &'static str> {
    let parts = text
        .split_once(',')
        .and_then(|(weight, path)| Some((weight.trim().parse().ok()?, path.into())));
    parts.ok_or("not a whole number from 1, a comma and a path")
}

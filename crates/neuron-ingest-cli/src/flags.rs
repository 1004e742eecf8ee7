use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use cli_support::tool::{Format, Words, count, percent, seconds, words};
use neuron_ingest::{ExecuteOptions, NameStyle, PlanOptions, Selection};

const AFTER_HELP: &str = "\
Exit codes:
  0  Every profile was ingested or read
  1  Something failed or regressed, or nothing was found
  2  Bad usage

Examples:
  neuron-ingest data/ profiles/
  neuron-ingest data/ profiles/ --latest --program 'decode*' --rank 0
  neuron-ingest data/ profiles/ --dry-run --capture-args '-r 2'
  neuron-ingest summary profiles/run-7
  neuron-ingest diff profiles/before profiles/after --fail-on-regression 10";

/// Gets every AWS Neuron profile into Neuron Explorer, once, and says what changed
#[derive(Parser)]
#[command(
    name = "neuron-ingest",
    version,
    after_help = AFTER_HELP,
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true
)]
pub(crate) struct Flags {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) ingest: IngestFlags,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show the runs, workers, programs and ranks, and what is wrong with their files
    #[command(
        after_help = "Examples:\n  neuron-ingest list profiles/\n  neuron-ingest list profiles/ --format json"
    )]
    List(ListFlags),
    /// Show each program's time, and which engines and opcodes it goes to
    #[command(after_help = "Examples:\n  neuron-ingest summary profiles/run-7\n  \
        neuron-ingest summary profiles/run-7 --html summary.html --trace timeline.json\n  \
        neuron-ingest summary profiles/ --latest --json-test-results results.json")]
    Summary(SummaryFlags),
    /// Show what changed between two runs, and which engines and opcodes account for it
    #[command(after_help = "Exits 1 for a regression, or if there is nothing to compare.\n\n\
        Examples:\n  neuron-ingest diff profiles/before profiles/after --html diff.html\n  \
        neuron-ingest diff main/ branch/ --latest --fail-on-regression 10")]
    Diff(DiffFlags),
}

#[derive(Args)]
pub(crate) struct IngestFlags {
    /// The explorer's data folder, which also holds the state and the logs
    #[arg(required = true)]
    pub(crate) data_path: Option<PathBuf>,
    /// What to ingest if no PATH is given
    #[arg(required = true, value_parser = OsStringValueParser::new().map(PathBuf::from))]
    default_root: Option<PathBuf>,
    /// A run, or a folder of runs
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print the calls, and change nothing
    #[arg(short = 'n', long)]
    pub(crate) dry_run: bool,
    /// Ingest again what is already in
    #[arg(long)]
    force: bool,
    /// Leave out the NEFFs that have no trace, and do not replay them
    #[arg(long)]
    no_capture: bool,
    /// More arguments for each capture, split as a shell would
    #[arg(long, alias = "capture-arg", value_name = "ARGS", allow_hyphen_values = true, value_parser = words)]
    capture_args: Vec<Words>,
    /// Give each session to the explorer whole, which links its system and device profiles
    #[arg(long, conflicts_with_all = ["program", "rank"])]
    linked: bool,
    /// New names are RUN:PROGRAM_CORE, or if portable have only letters, digits, _ . and -
    #[arg(long, value_enum, default_value_t = Names::Original)]
    names: Names,
    #[command(flatten)]
    pub(crate) calls: CallFlags,
    #[command(flatten)]
    pub(crate) common: CommonFlags,
}

#[derive(Args)]
pub(crate) struct ListFlags {
    /// A run, or a folder of runs
    #[arg(value_name = "PATH", required = true)]
    pub(crate) paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) common: CommonFlags,
}

#[derive(Args)]
pub(crate) struct SummaryFlags {
    /// The run's folder
    pub(crate) run: PathBuf,
    /// Also write the figures in run-perf's results format
    #[arg(long, value_name = "FILE")]
    pub(crate) json_test_results: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) reading: ReadingFlags,
    #[command(flatten)]
    pub(crate) calls: CallFlags,
    #[command(flatten)]
    pub(crate) common: CommonFlags,
}

#[derive(Args)]
pub(crate) struct DiffFlags {
    /// The earlier run's folder
    pub(crate) baseline: PathBuf,
    /// The later run's folder
    pub(crate) candidate: PathBuf,
    /// Exit with 1 if a program takes more than this many percent longer, has gone, or has lost a rank
    #[arg(long, value_name = "PCT", value_parser = percent)]
    pub(crate) fail_on_regression: Option<f64>,
    #[command(flatten)]
    pub(crate) reading: ReadingFlags,
    #[command(flatten)]
    pub(crate) calls: CallFlags,
    #[command(flatten)]
    pub(crate) common: CommonFlags,
}

#[derive(Args)]
pub(crate) struct ReadingFlags {
    /// Also write a page, with each engine's activity over time
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    /// Also write the device and system traces as a timeline for Perfetto
    #[arg(long, value_name = "FILE")]
    pub(crate) trace: Option<PathBuf>,
    /// Do not ask the explorer for more figures, which can take hours on a large trace
    #[arg(long, conflicts_with_all = ["explorer", "view_args"])]
    pub(crate) no_explorer: bool,
}

#[derive(Args)]
pub(crate) struct CallFlags {
    /// Take only the device profiles of this program; * and ? match as in a shell
    #[arg(long, value_name = "NAME", value_parser = pattern)]
    program: Vec<String>,
    /// Take only the device profiles of these ranks
    #[arg(long, value_name = "N", value_delimiter = ',')]
    rank: Vec<u32>,
    /// The explorer [default: $NEURON_EXPLORER, Bazel's runfiles, PATH, /opt/aws/neuron/bin]
    #[arg(long, value_name = "FILE")]
    pub(crate) explorer: Option<PathBuf>,
    /// More arguments for each view, split as a shell would, such as --ignore-dma-trace
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true, value_parser = words)]
    view_args: Vec<Words>,
    /// Stop a call of the explorer after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Work on this many traces at once; a capture always runs alone
    #[arg(short, long, value_name = "N", default_value = "1", value_parser = count::<NonZeroUsize>)]
    jobs: NonZeroUsize,
    /// Show no progress, only warnings and errors
    #[arg(short, long)]
    pub(crate) quiet: bool,
}

#[derive(Args)]
pub(crate) struct CommonFlags {
    /// Take only the run that was written last
    #[arg(long)]
    pub(crate) latest: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(crate) format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Names {
    Original,
    Portable,
}

impl IngestFlags {
    pub(crate) fn paths(&self) -> &[PathBuf] {
        if self.paths.is_empty() { self.default_root.as_slice() } else { &self.paths }
    }

    pub(crate) fn plan_options(&self) -> anyhow::Result<PlanOptions> {
        let mut options = PlanOptions::default();
        options.force = self.force;
        options.no_capture = self.no_capture;
        options.linked = self.linked;
        options.capture_args = joined(&self.capture_args);
        options.view_args = self.calls.view_args();
        options.names = match self.names {
            Names::Original => NameStyle::Original,
            Names::Portable => NameStyle::Portable,
        };
        options.selection = self.calls.selection()?;
        Ok(options)
    }
}

impl CallFlags {
    pub(crate) fn selection(&self) -> anyhow::Result<Selection> {
        Ok(Selection::new(&self.program, &self.rank)?)
    }

    pub(crate) fn options(&self) -> ExecuteOptions {
        let mut options = ExecuteOptions::default();
        options.timeout = self.timeout;
        options.jobs = self.jobs;
        options
    }

    pub(crate) fn view_args(&self) -> Vec<OsString> {
        joined(&self.view_args)
    }
}

fn joined(lines: &[Words]) -> Vec<OsString> {
    lines.iter().flat_map(|words| &words.0).map(OsString::from).collect()
}

fn pattern(text: &str) -> Result<String, neuron_ingest::Error> {
    Selection::new(&[text.to_owned()], &[]).map(|_| text.to_owned())
}

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Parser;
use cli_support::{OutputKind, Stream};
use flight_recorder::{Job, LoadOptions, Rank};
use flight_report::{Selection, TextOptions};

const AFTER_HELP: &str = "\
Exit codes:
  0  Nothing recorded is pending, or the job was running
  1  A fault was found, or the evidence cannot decide
  2  Could not run

Examples:
  fr-read slurm-4711.out
  fr-read dumps.tar.gz slurm-4711.out --html report.html
  kubectl logs -l job=train --prefix --tail=-1 | fr-read -
  fr-read --live node0:29500 --save evidence/
  sbatch --exclude \"$(fr-read slurm-4711.out --format hosts)\" train.sh
  fr-read dumps/ --trace timeline.json --window 10
  fr-read dumps/ -j --selected-ranks 4 5 --pg-filters tp";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Hosts,
}

/// Names the rank that hung a distributed PyTorch job
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP, arg_required_else_help = true)]
pub(crate) struct Flags {
    /// Flight-recorder dumps and logs: files, folders or archives, or - for stdin
    #[arg(value_name = "PATH", required_unless_present = "live")]
    pub(crate) paths: Vec<PathBuf>,
    /// Ask a running job: its MASTER_ADDR:MASTER_PORT, its debug server, or each rank's worker server in order
    #[arg(long, value_name = "HOST:PORT", value_delimiter = ',')]
    pub(crate) live: Vec<String>,
    /// Keep what --live fetches in this new folder
    #[arg(long, value_name = "DIR", requires = "live")]
    pub(crate) save: Option<PathBuf>,
    /// How long --live waits between its two looks at the job [default: 5]
    #[arg(long, value_name = "SECONDS", requires = "live", value_parser = seconds)]
    interval: Option<Duration>,
    /// How long --live waits for each answer [default: 5]
    #[arg(long, value_name = "SECONDS", requires = "live", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The ranks' hosts: lines of `RANK HOST`, or a list of hosts in order [default: inferred]
    #[arg(long, value_name = "FILE")]
    pub(crate) hosts: Option<PathBuf>,
    /// What the dumps' names have before the rank [default: inferred]
    #[arg(short, long)]
    prefix: Option<String>,
    /// Which attempt to read, where the files are from several; 1 is the newest [default: 1]
    #[arg(long, value_name = "N")]
    attempt: Option<NonZeroUsize>,
    /// Treat the dumps as torchft's, whose replicas each number their ranks from 0 [default: inferred]
    #[arg(long, requires = "group_world_size")]
    transform_ft: bool,
    /// How many ranks each torchft replica has
    #[arg(long, value_name = "N")]
    group_world_size: Option<NonZeroU32>,
    /// How to print the verdict; `hosts` lists those with a hardware fault, for Slurm's --exclude
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(crate) format: Format,
    /// Also write a page with the ranks, the wait graph and stacks
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    /// Also write a timeline for Perfetto
    #[arg(long, value_name = "FILE")]
    pub(crate) trace: Option<PathBuf>,
    /// Also write the verdict, groups and entries as a pickle of plain data
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Print the entries, and no verdict
    #[arg(short, long, alias = "just_print_entries", conflicts_with = "format")]
    pub(crate) just_print_entries: bool,
    /// Limit -j, -o and --trace to these ranks
    #[arg(long, value_name = "RANK", num_args = 1.., value_delimiter = ',')]
    selected_ranks: Vec<u32>,
    /// Limit -j, -o and --trace to groups with these names or descriptions
    #[arg(long, value_name = "GROUP", num_args = 1..)]
    pg_filters: Vec<String>,
    /// Limit -j, -o and --trace to this long before and after the fault
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(crate) window: Option<Duration>,
    /// Print whole stacks
    #[arg(long, alias = "print_stack_trace")]
    print_stack_trace: bool,
    /// Also print every wait, every stack and every unreadable file
    #[arg(short, long)]
    verbose: bool,
    /// Print at most this many findings as text
    #[arg(long, alias = "mismatch_cap", value_name = "N", default_value_t = 10)]
    mismatch_cap: usize,
    /// Accepted as in torchfrtrace; missing ranks are always allowed
    #[arg(long)]
    allow_incomplete_ranks: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    const DAY: f64 = 86_400.0;
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= DAY);
    seconds.map(Duration::from_secs_f64).ok_or("expected more than 0 seconds, and at most a day's")
}

impl Flags {
    pub(crate) fn prints_no_verdict(&self) -> bool {
        self.just_print_entries || self.format == Format::Hosts
    }

    pub(crate) fn live_options(&self) -> live_job::Options {
        let mut options = live_job::Options::default();
        options.interval = self.interval.unwrap_or(options.interval);
        options.timeout = self.timeout.unwrap_or(options.timeout);
        options
    }

    pub(crate) fn outputs(&self) -> impl Iterator<Item = (&Path, OutputKind)> {
        let all = [
            (&self.html, OutputKind::Page),
            (&self.trace, OutputKind::Timeline),
            (&self.output, OutputKind::Pickle),
        ];
        all.into_iter().filter_map(|(path, kind)| Some((path.as_deref()?, kind)))
    }

    pub(crate) fn load_options(&self) -> LoadOptions {
        let mut options = LoadOptions::default();
        options.prefix.clone_from(&self.prefix);
        options.attempt = self.attempt;
        options.hosts.clone_from(&self.hosts);
        options.replica_size = self.group_world_size.filter(|_| self.transform_ft);
        options
    }

    pub(crate) fn text_options(&self) -> TextOptions {
        let mut options = TextOptions::default();
        options.most_findings = self.mismatch_cap;
        options.is_verbose = self.verbose;
        options.has_stacks = self.print_stack_trace;
        options.has_colour = Stream::Stdout.has_colour();
        options
    }

    pub(crate) fn selection(&self) -> Selection {
        let mut selection = Selection::default();
        selection.ranks = self.selected_ranks.iter().copied().map(Rank).collect();
        selection.groups.clone_from(&self.pg_filters);
        selection.has_stacks = self.print_stack_trace;
        selection
    }

    /// Flags that were given and have no effect, each in a sentence.
    pub(crate) fn without_effect(&self, job: &Job) -> Vec<String> {
        let mut warnings = Vec::new();
        let is_filtered =
            !self.selected_ranks.is_empty() || !self.pg_filters.is_empty() || self.window.is_some();
        let lists_entries =
            self.just_print_entries || self.output.is_some() || self.trace.is_some();
        if is_filtered && !lists_entries {
            warnings.push("filters apply to -j, -o and --trace; the verdict always takes every rank and group".to_owned());
        }
        if lists_entries && job.dumps().is_empty() {
            warnings.push(
                "-j, -o and --trace list the entries of dumps, and a log has none".to_owned(),
            );
        }
        if self.group_world_size.is_some() && !self.transform_ft {
            warnings.push("--group-world-size applies only with --transform-ft".to_owned());
        }
        warnings
    }
}

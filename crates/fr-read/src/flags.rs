use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use clap::Parser;
use cli_support::tool::Format;
use cli_support::{OutputKind, Stream};
use flight_recorder::{LoadOptions, Rank};
use flight_report::{Selection, TextOptions};

const AFTER_HELP: &str = "\
Exit codes:
  0  Nothing recorded is pending, or the job was running
  1  A fault was found, or the dumps cannot decide
  2  Could not run

Examples:
  fr-read dumps/
  fr-read dumps/ --html report.html --trace timeline.json
  fr-read dumps/ --format json | jq .culprits
  fr-read dumps/ -j --selected-ranks 4 5 --pg-filters tp";

/// Names the rank that hung a distributed PyTorch job
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP, arg_required_else_help = true)]
pub(crate) struct Flags {
    /// The folder of flight-recorder dumps, one for each rank, pickled or JSON
    #[arg(value_name = "DIR")]
    pub(crate) trace_dir: PathBuf,
    /// What the dumps' names have before the rank [default: inferred]
    #[arg(short, long)]
    prefix: Option<String>,
    /// Which attempt to read, where the dumps are from several; 1 is the newest [default: 1]
    #[arg(long, value_name = "N")]
    attempt: Option<NonZeroUsize>,
    /// Treat the dumps as torchft's, whose replicas each number their ranks from 0 [default: inferred]
    #[arg(long, requires = "group_world_size")]
    transform_ft: bool,
    /// How many ranks each torchft replica has
    #[arg(long, value_name = "N")]
    group_world_size: Option<NonZeroU32>,
    /// How to print the verdict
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
    /// Print whole stacks
    #[arg(long, alias = "print_stack_trace")]
    print_stack_trace: bool,
    /// Also print every wait, and every unreadable file
    #[arg(short, long)]
    verbose: bool,
    /// Print at most this many findings as text
    #[arg(long, alias = "mismatch_cap", value_name = "N", default_value_t = 10)]
    mismatch_cap: usize,
    /// Accepted as in torchfrtrace; missing ranks are always allowed
    #[arg(long)]
    allow_incomplete_ranks: bool,
}

impl Flags {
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
    pub(crate) fn without_effect(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let is_filtered = !self.selected_ranks.is_empty() || !self.pg_filters.is_empty();
        let lists_entries =
            self.just_print_entries || self.output.is_some() || self.trace.is_some();
        if is_filtered && !lists_entries {
            warnings.push("filters apply to -j, -o and --trace; the verdict always takes every rank and group".to_owned());
        }
        if self.group_world_size.is_some() && !self.transform_ft {
            warnings.push("--group-world-size applies only with --transform-ft".to_owned());
        }
        warnings
    }
}

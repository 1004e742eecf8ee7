use std::path::{Path, PathBuf};

use clap::Parser;
use cli_support::OutputKind;
use cli_support::tool::Format;
use flight_recorder::{Dump, Entry, Job};

const AFTER_HELP: &str = "\
Exit codes:
  0  The job is healthy, or was running
  1  Any other verdict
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
    pub(crate) prefix: Option<String>,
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
    pub(crate) print_stack_trace: bool,
    /// Also print every wait, and every unreadable file
    #[arg(short, long)]
    pub(crate) verbose: bool,
    /// Print at most this many findings as text
    #[arg(long, alias = "mismatch_cap", value_name = "N", default_value_t = 10)]
    pub(crate) mismatch_cap: usize,
    /// For torchfrtrace's sake; missing ranks are always allowed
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

    pub(crate) fn selected_dumps<'a>(&self, job: &'a Job) -> impl Iterator<Item = &'a Dump> {
        job.dumps().iter().filter(|dump| {
            self.selected_ranks.is_empty() || self.selected_ranks.contains(&dump.rank().0)
        })
    }

    pub(crate) fn selected_entries<'a>(
        &self,
        job: &'a Job,
        dump: &Dump,
    ) -> impl Iterator<Item = Entry<'a>> {
        job.entries(dump.rank()).filter(|entry| {
            let group = entry.group();
            self.pg_filters.is_empty()
                || self
                    .pg_filters
                    .iter()
                    .any(|filter| *filter == group.name || *filter == group.desc)
        })
    }

    /// What the filters name that the job lacks.
    pub(crate) fn unmatched_filters(&self, job: &Job) -> Vec<String> {
        let ranks = self
            .selected_ranks
            .iter()
            .filter(|&&rank| job.dump(flight_recorder::Rank(rank)).is_none());
        let groups = self.pg_filters.iter().filter(|filter| {
            !job.groups().iter().any(|group| **filter == group.name || **filter == group.desc)
        });
        let mut unmatched: Vec<String> =
            ranks.map(|rank| format!("rank {rank} has no dump")).collect();
        unmatched
            .extend(groups.map(|filter| format!("no group is named or described as {filter:?}")));
        let is_filtered = !self.selected_ranks.is_empty() || !self.pg_filters.is_empty();
        if is_filtered && !self.just_print_entries && self.output.is_none() && self.trace.is_none()
        {
            unmatched.push("filters apply to -j, -o and --trace; the verdict always takes every rank and group".to_owned());
        }
        unmatched
    }
}

use std::path::PathBuf;

use clap::builder::Resettable;
use clap::{ArgGroup, Args};
use trace_extract::NameFilter;

use super::{LineFlags, SessionFlags, finite};

#[derive(Args)]
#[command(mut_arg("folder", |flag| flag.hide(true)), mut_arg("revision", |flag| flag.hide(true)))]
pub(crate) struct RevisionsFlags {
    /// The baseline: a branch, a tag or a commit. A..B is A, and each commit up to B
    pub(crate) base: String,
    /// The candidates [default: the work tree as it is]
    #[arg(value_name = "REV")]
    pub(crate) candidates: Vec<String>,
    /// Compare nothing, but add a results file for each commit that this folder lacks
    #[arg(long, value_name = "DIR", help_heading = "Revisions", conflicts_with_all = ["parameter", "name", "journal", "json_test_results", "results_dir", "html", "format"])]
    pub(crate) history: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) work: WorkFlags,
}

#[derive(Args)]
#[command(mut_arg("max_runs", |flag| flag.requires(Resettable::Reset).help("The most pairs that go into proving that two commits differ")))]
#[command(mut_arg("run_count", |flag| flag.help("Run the ends at least this often [default: 6]")))]
#[command(mut_arg("journal", |flag| flag.help("Keep the search's progress in this file [default: one in the cache, which is always resumed]")))]
#[command(mut_args(|flag| if ["folder", "name", "parameter", "precision", "revision"].contains(&flag.get_id().as_str()) { flag.hide(true) } else { flag }))]
pub(crate) struct BisectFlags {
    /// A commit before the change
    pub(crate) good: String,
    /// A later one that is slower, or faster
    pub(crate) bad: String,
    /// Follow this trace: its name, a regex for its start, or a last part such as cpu_time [default: the largest regression]
    #[arg(long, value_name = "TRACE")]
    pub(crate) trace: Option<String>,
    #[command(flatten)]
    pub(crate) work: WorkFlags,
}

/// What to build in each revision, and what to run there.
#[derive(Args)]
#[command(about = None, long_about = None)]
#[command(group(ArgGroup::new("benchmark").args(["command", "suite"]).required(true)))]
pub(crate) struct WorkFlags {
    /// The shell line that builds a revision, in a checkout of its own
    #[arg(long, value_name = "COMMAND", help_heading = "Revisions")]
    pub(crate) build: Option<String>,
    /// The command line to measure there
    #[arg(long, value_name = "LINE", help_heading = "Revisions")]
    pub(crate) command: Option<String>,
    /// Put this file or folder of the work tree into every revision, such as a new benchmark
    #[arg(long, value_name = "PATH", help_heading = "Revisions")]
    pub(crate) copy: Vec<PathBuf>,
    /// Keep builds here [default: perfwright/revisions in $XDG_CACHE_HOME or ~/.cache]
    #[arg(long, value_name = "DIR", help_heading = "Revisions")]
    pub(crate) cache: Option<PathBuf>,
    /// Beyond this size, remove the builds that were used longest ago
    #[arg(long, value_name = "GB", default_value = "10", value_parser = finite, help_heading = "Revisions")]
    pub(crate) cache_limit: f64,
    /// Build anew, whatever is kept
    #[arg(long, help_heading = "Revisions")]
    pub(crate) rebuild: bool,

    /// Measure this suite, in place of --command
    #[arg(long, value_name = "FILE", requires = "engine", conflicts_with_all = ["shell", "timeout"], help_heading = "With a suite")]
    pub(crate) suite: Vec<PathBuf>,
    /// Its engine: a path that the build makes, or a program on PATH
    #[arg(long, visible_aliases = ["d8-path", "d8"], value_name = "PATH", conflicts_with = "command", help_heading = "With a suite")]
    pub(crate) engine: Option<String>,
    /// More flags for the engine, split at white space
    #[arg(
        long,
        value_name = "FLAGS",
        allow_hyphen_values = true,
        conflicts_with = "command",
        help_heading = "With a suite"
    )]
    pub(crate) extra_flags: Option<String>,
    /// Run only the runnables whose names match from the start
    #[arg(long, value_name = "REGEX", value_parser = NameFilter::new, conflicts_with = "command", help_heading = "With a suite")]
    pub(crate) filter: Option<NameFilter>,
    /// Run d8-style benchmarks on node
    #[arg(long, conflicts_with = "command", help_heading = "With a suite")]
    pub(crate) d8_compat: bool,

    #[command(flatten)]
    pub(crate) running: LineFlags,
    #[command(flatten)]
    pub(crate) session: SessionFlags,
}

impl WorkFlags {
    /// The flags with which a bisection would build and run the same.
    pub(crate) fn as_words(&self) -> Vec<String> {
        let session = &self.session;
        let text = |path: &PathBuf| path.display().to_string();
        let variables = session.sides.env.iter().map(|it| format!("{}={}", it.name, it.value));
        let given: [(&str, Vec<String>); 10] = [
            ("--build", Vec::from_iter(self.build.clone())),
            ("--command", Vec::from_iter(self.command.clone())),
            ("--suite", self.suite.iter().map(text).collect()),
            ("--engine", Vec::from_iter(self.engine.clone())),
            ("--extra-flags", Vec::from_iter(self.extra_flags.clone())),
            ("--copy", self.copy.iter().map(text).collect()),
            ("--read", Vec::from_iter(session.read.map(|format| format.to_string()))),
            ("--count", Vec::from_iter(session.count.clone())),
            ("--prepare", session.sides.prepare.clone()),
            ("--env", variables.collect()),
        ];
        let mut words = Vec::new();
        for (flag, values) in given {
            words.extend(values.into_iter().flat_map(|value| [flag.to_owned(), value]));
        }
        let switches = [("--measure", session.measure), ("--d8-compat", self.d8_compat)];
        words.extend(
            switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()),
        );
        words
    }
}

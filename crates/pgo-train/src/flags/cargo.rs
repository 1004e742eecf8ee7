//! The flags of `cargo`.

use std::path::PathBuf;

use clap::Args;
use cli_support::tool::{Words, words};

use super::SharedCycleFlags;

#[derive(Args)]
pub(crate) struct CargoFlags {
    /// The binary's arguments for one workload, split as a shell would. It can be repeated
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true, value_parser = words)]
    pub(crate) train: Vec<Words>,
    /// Its arguments for measuring the gain, best on other input [default: the first workload]
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true, value_parser = words)]
    pub(crate) verify: Option<Words>,
    /// A shell command for one workload, in which {binary} is the binary or library. It can be repeated
    #[arg(long, value_name = "COMMAND", value_parser = command)]
    pub(crate) train_command: Vec<String>,
    /// A shell command for measuring the gain
    #[arg(long, value_name = "COMMAND", value_parser = command, conflicts_with = "verify")]
    pub(crate) verify_command: Option<String>,
    /// Train on this `cargo bench` target. It can be repeated
    #[arg(long, value_name = "NAME")]
    pub(crate) bench: Vec<String>,
    /// Train on all of them
    #[arg(long)]
    pub(crate) benches: bool,
    /// Train on this `cargo test` target. It can be repeated
    #[arg(long, value_name = "NAME")]
    pub(crate) test: Vec<String>,
    /// Train on all of them
    #[arg(long)]
    pub(crate) tests: bool,
    /// A shell command that must succeed with the optimised build, and print what it does with the baseline
    #[arg(long, value_name = "COMMAND", value_parser = command)]
    pub(crate) check: Option<String>,
    /// Let the optimised build print something else than the baseline
    #[arg(long)]
    pub(crate) no_compare_output: bool,
    /// The arguments for one more workload. With no workload, the binary runs with none
    #[arg(last = true, value_name = "ARG")]
    pub(crate) args: Vec<String>,
    #[command(flatten)]
    pub(crate) shared: SharedCycleFlags,

    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH", help_heading = "Cargo")]
    pub(crate) manifest_path: Option<PathBuf>,
    /// The package
    #[arg(short, long, value_name = "NAME", help_heading = "Cargo")]
    pub(crate) package: Option<String>,
    /// The binary
    #[arg(long, value_name = "NAME", help_heading = "Cargo")]
    pub(crate) bin: Option<String>,
    /// An example, in place of a binary
    #[arg(long, value_name = "NAME", conflicts_with = "bin", help_heading = "Cargo")]
    pub(crate) example: Option<String>,
    /// The package's cdylib, in place of a binary
    #[arg(long, conflicts_with_all = ["bin", "example"], help_heading = "Cargo")]
    pub(crate) lib: bool,
    /// The release profile, which is the default
    #[arg(short, long, conflicts_with = "profile", help_heading = "Cargo")]
    release: bool,
    /// Cargo's profile [default: release]
    #[arg(long, value_name = "NAME", help_heading = "Cargo")]
    pub(crate) profile: Option<String>,
    /// Features to turn on
    #[arg(short = 'F', long, help_heading = "Cargo")]
    pub(crate) features: Vec<String>,
    /// Turn the default features off
    #[arg(long, help_heading = "Cargo")]
    pub(crate) no_default_features: bool,
    /// Turn all features on
    #[arg(long, help_heading = "Cargo")]
    pub(crate) all_features: bool,
    /// Build for this target
    #[arg(long, value_name = "TRIPLE", help_heading = "Cargo")]
    pub(crate) target: Option<String>,
    /// Cargo's target folder, below which `pgo` goes
    #[arg(long, value_name = "DIR", help_heading = "Cargo")]
    pub(crate) target_dir: Option<PathBuf>,
    /// Override a value of Cargo's configuration. It can be repeated
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Cargo")]
    pub(crate) config: Vec<String>,
    /// How many jobs Cargo runs at once
    #[arg(short, long, value_name = "N", allow_negative_numbers = true, help_heading = "Cargo")]
    pub(crate) jobs: Option<String>,
    /// Fail if Cargo.lock would change
    #[arg(long, help_heading = "Cargo")]
    pub(crate) locked: bool,
    /// Use no network
    #[arg(long, help_heading = "Cargo")]
    pub(crate) offline: bool,
    /// Both --locked and --offline
    #[arg(long, help_heading = "Cargo")]
    pub(crate) frozen: bool,
}

fn command(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.to_owned()) }
}

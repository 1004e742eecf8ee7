//! The workspace's automation. CI runs what a developer runs.
#![forbid(unsafe_code)]
#![allow(
    clippy::disallowed_methods,
    clippy::print_stdout,
    reason = "this is a script, not a library"
)]

mod arm;
mod bench;
mod c_library;
mod demo;
mod dist;
mod embed;
mod false_alarms;
mod fuzz;
mod installs;
mod quickjs;
mod sanitize;
mod schemas;
mod targets;
mod test;
mod test_tools;
mod weaken;
mod workspace;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Context;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the linters and all tests
    Test {
        /// First install the outside tools that the tests need, and allow no skips
        #[arg(long)]
        install_tools: bool,
        /// Fail if anything is skipped for want of an outside tool
        #[arg(long)]
        require_tools: bool,
        /// Leave out `installs` and `targets`, which build everything again
        #[arg(long, conflicts_with_all = ["install_tools", "require_tools"])]
        quick: bool,
    },
    /// Show a tool at work on QuickJS
    Demo {
        #[arg(value_enum, default_value_t = demo::Demo::Compare)]
        which: demo::Demo,
        /// More flags for the tool, after `--`
        #[arg(last = true)]
        flags: Vec<OsString>,
    },
    /// Write docs/schemas from the types that the tools print and read
    Schemas,
    /// Make an archive of the tools, the C library, completions and man pages
    Dist,
    /// Install gpu-buffer's C libraries, headers, and files for CMake and pkg-config
    InstallC {
        /// Where `lib` and `include` go, such as /usr/local
        prefix: PathBuf,
    },
    /// Install from git, from packages and from the archive, and run each tool
    Installs,
    /// Check with the oldest supported Rust, and lint for Windows and macOS
    Targets,
    /// Build and run a program that embeds every library from outside the workspace
    Embed,
    /// Run gpu-buffer's tests under ThreadSanitizer
    Tsan {
        /// Where `rust-src` of this compiler is installed, if not in the toolchain
        #[arg(long, value_name = "PREFIX")]
        rust_src: Option<PathBuf>,
    },
    /// Run gpu-buffer's tests on aarch64, under qemu
    Arm,
    /// Weaken each of gpu-buffer's memory orderings, and check that a loom model then fails
    Weaken,
    /// Fuzz each parser under a memory cap; needs cargo-fuzz and a C++ compiler
    Fuzz {
        /// Run this target only: one of the files in fixtures/fuzz/src/bin
        target: Option<String>,
        /// How long to run each target
        #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
        seconds: u32,
    },
    /// Compare node with itself 40 times under load, beside hyperfine
    FalseAlarms,
    /// Measure speed and memory beside peers; needs hyperfine, python3, LLVM 19 and LTTng
    Bench {
        /// Measure this tool only
        tool: Option<bench::Tool>,
        /// Time `list` on this JSON suite, not on a generated one
        #[arg(long, value_name = "FILE")]
        suite: Option<PathBuf>,
        /// Also time ZML's ingest script, which is this file
        #[arg(long, value_name = "FILE")]
        zml_script: Option<PathBuf>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test { install_tools, require_tools, quick } => {
            if install_tools {
                test_tools::install()?;
            }
            test::test(install_tools || require_tools, quick)
        }
        Task::Demo { which: demo::Demo::Compare, flags } => demo::compare(&flags),
        Task::Demo { which: demo::Demo::Pgo, flags } => demo::pgo(&flags),
        Task::Schemas => schemas::write(),
        Task::Dist => dist::archive(true).map(|path| println!("{}", path.display())),
        Task::InstallC { prefix } => dist::install_c_library(&std::path::absolute(prefix)?),
        Task::Arm => arm::test(),
        Task::Weaken => weaken::check(),
        Task::Installs => installs::check(),
        Task::Targets => {
            let needed = || format!("this needs {}", targets::what_is_needed());
            targets::check(&targets::oldest_rust().with_context(needed)?)
        }
        Task::Embed => embed::check(),
        Task::Tsan { rust_src } => sanitize::threads(rust_src.as_deref()),
        Task::Fuzz { target, seconds } => fuzz::fuzz(target.as_deref(), seconds),
        Task::FalseAlarms => false_alarms::count(),
        Task::Bench { tool, suite, zml_script } => {
            bench::bench(tool, suite.as_deref(), zml_script.as_deref())
        }
    }
}

//! The oldest Rust that we support: it compiles the workspace, and lints it for Windows and macOS.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::workspace::{command, printed, root, run, tools_folder};

pub(crate) const TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];
pub(crate) const VERSION: &str = env!("CARGO_PKG_RUST_VERSION");

/// The folder with that Rust's `bin` and `lib`, if it is installed with both targets.
pub(crate) fn oldest_rust() -> Option<PathBuf> {
    let named = env::var_os("PERFWRIGHT_OLDEST_RUST").map(PathBuf::from);
    let mut ask_rustup = command("rustup");
    ask_rustup
        .args(["run", VERSION, "rustc", "--print", "sysroot"])
        .env("RUSTUP_AUTO_INSTALL", "0");
    let answer = ask_rustup.output().map(|output| output.stdout).unwrap_or_default();
    let by_rustup = PathBuf::from(String::from_utf8_lossy(&answer).trim_end());
    named.into_iter().chain([own_prefix(), by_rustup]).find(|prefix| is_complete(prefix))
}

/// Where `--install-tools` puts it, if rustup does not.
pub(crate) fn own_prefix() -> PathBuf {
    tools_folder().join(format!("rust-{VERSION}"))
}

fn is_complete(prefix: &Path) -> bool {
    let version = printed(command(prefix.join("bin/rustc")).arg("--version")).unwrap_or_default();
    let has_targets = TARGETS.iter().all(|target| prefix.join("lib/rustlib").join(target).is_dir());
    has_targets && version.starts_with(&format!("rustc {VERSION}."))
}

pub(crate) fn what_is_needed() -> String {
    format!("Rust {VERSION} with {}, in rustup or PERFWRIGHT_OLDEST_RUST", TARGETS.join(" and "))
}

/// The Cargo of the Rust in `prefix`, which builds in `target/FOLDER`.
pub(crate) fn cargo_in(prefix: &Path, folder: &str, args: &str) -> Result<Command> {
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([prefix.join("bin")].into_iter().chain(env::split_paths(&path)))?;
    let mut cargo = command(prefix.join("bin/cargo"));
    cargo.args(args.split(' ')).env("PATH", &path).env_remove("CARGO").env_remove("RUSTC");
    cargo.env("CARGO_TARGET_DIR", root().join("target").join(folder));
    Ok(cargo)
}

pub(crate) fn check(prefix: &Path) -> Result<()> {
    let cargo = |args| cargo_in(prefix, "oldest", args);
    run(&mut cargo("check --quiet --locked --workspace --exclude demo-shell")?)?;
    for target in TARGETS {
        // QuickJS is in C, and there is no C compiler for these targets.
        let mut clippy =
            cargo("clippy --quiet --locked --workspace --exclude demo-shell --all-targets")?;
        run(clippy.args(["--target", target, "--", "--deny", "warnings"]))?;
    }
    Ok(())
}

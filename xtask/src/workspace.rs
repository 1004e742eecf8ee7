//! Running cargo and other programs from the workspace's root.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Where the outside tools go that no package of the system has.
pub(crate) fn tools_folder() -> PathBuf {
    let usual = || env::home_dir().unwrap_or_default().join(".cache");
    env::var_os("XDG_CACHE_HOME").map_or_else(usual, PathBuf::from).join("perfwright")
}

pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    command
}

pub(crate) fn cargo(args: &str) -> Command {
    let mut cargo = command(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(args.split(' '));
    cargo
}

pub(crate) fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

/// Runs it with no output.
pub(crate) fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

/// What a command that succeeds prints, less the white space at its end.
pub(crate) fn printed(command: &mut Command) -> Result<String> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?.trim_end().to_owned())
}

pub(crate) fn metadata() -> Result<Value> {
    Ok(serde_json::from_str(&printed(&mut cargo("metadata --no-deps --format-version 1"))?)?)
}

pub(crate) fn find_tool(name: &str) -> Option<PathBuf> {
    supervise::find_tool(name.as_ref(), &env::var_os("PATH").unwrap_or_default())
}

/// Builds a package with optimisation, and returns the path of its binary.
pub(crate) fn release_binary(package: &str) -> Result<PathBuf> {
    binary(package, "release")
}

/// Builds a package without optimisation, and returns the path of its binary.
pub(crate) fn debug_binary(package: &str) -> Result<PathBuf> {
    binary(package, "dev")
}

fn binary(package: &str, profile: &str) -> Result<PathBuf> {
    let mut build = cargo("build --locked --message-format=json-render-diagnostics --profile");
    build.args([profile, "--package"]);
    let built = build.arg(package).stderr(Stdio::inherit()).output()?;
    ensure!(built.status.success(), "cannot build {package}");
    (serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>())
        .find_map(|message| message.ok()?["executable"].as_str().map(PathBuf::from))
        .with_context(|| format!("{package} has no binary"))
}

pub(crate) fn copy_into(file: &Path, folder: &Path) -> Result<()> {
    let copy = folder.join(file.file_name().unwrap_or_default());
    let copied = fs::create_dir_all(folder).and_then(|()| fs::copy(file, copy));
    copied.map(drop).with_context(|| format!("cannot copy {}", file.display()))
}

//! QuickJS as a C program, from the sources that the demo shell's dependency carries.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::workspace::{cargo, find_tool, printed};

const SOURCES: [&str; 8] = [
    "qjs.c",
    "quickjs.c",
    "quickjs-libc.c",
    "libregexp.c",
    "libunicode.c",
    "dtoa.c",
    "gen/repl.c",
    "gen/standalone.c",
];

pub(crate) fn clang() -> Result<PathBuf> {
    find_tool("clang-19").context("this needs Debian's clang-19 and libclang-rt-19-dev")
}

/// The command that builds `qjs` in the current folder, less any flags for profiles.
pub(crate) fn build_command() -> Result<Vec<String>> {
    let metadata = printed(&mut cargo("metadata --locked --format-version 1"))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let package = metadata["packages"]
        .as_array()
        .into_iter()
        .flatten()
        .find(|package| package["name"] == "rquickjs-sys");
    let manifest = package
        .and_then(|package| package["manifest_path"].as_str())
        .context("rquickjs-sys is no dependency")?;
    let folder = Path::new(manifest).with_file_name("quickjs");
    let words = [clang()?]
        .into_iter()
        .chain(SOURCES.map(|source| folder.join(source)))
        .map(|path| path.display().to_string());
    Ok(words.chain(["-O2", "-w", "-D_GNU_SOURCE", "-lm", "-o", "qjs"].map(str::to_owned)).collect())
}

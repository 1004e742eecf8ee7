//! Builds and runs `fixtures/embedder`, which is outside the workspace.

use std::fs;

use anyhow::Result;
use mock_explorer::{Model, put};

use crate::workspace::{cargo, debug_binary, root, run};

pub(crate) fn check() -> Result<()> {
    let package = root().join("fixtures/embedder");
    // Cargo drops what it does not need, and keeps the workspace's versions of the rest.
    fs::copy(root().join("Cargo.lock"), package.join("Cargo.lock"))?;
    let in_package = |args: &str| {
        let mut cargo = cargo(args);
        cargo.current_dir(&package).env("CARGO_TARGET_DIR", root().join("target"));
        cargo
    };
    run(&mut in_package("fmt --check"))?;
    run(&mut in_package("clippy --quiet -- --deny warnings"))?;

    let folder = tempfile::tempdir()?;
    put(&folder.path().join("profiles/run/a.neff"), Model::new("decode", 1).neff());
    let mut embedder = in_package("run --quiet --manifest-path");
    embedder.arg(package.join("Cargo.toml")).arg("--").current_dir(&folder);
    run(embedder.arg(root().join("fixtures")).arg(debug_binary("mock-explorer")?))
}

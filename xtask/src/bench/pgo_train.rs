use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use supervise::Invocation;

use super::measure::{medians, milliseconds, peak_megabytes};
use super::{Figure, Target};
use crate::quickjs;
use crate::workspace::{find_tool, release_binary, root, run};

pub(super) fn figures() -> Result<Vec<Figure>> {
    let profdata = find_tool("llvm-profdata-19").context("the benchmark needs Debian's llvm-19")?;
    let (pgo_train, scratch) = (release_binary("pgo-train")?, tempfile::tempdir()?);
    let at = |name: &str| scratch.path().join(name);
    let words = quickjs::build_command()?;
    run(Command::new(&words[0]).args(&words[1..]).arg("-fprofile-generate").current_dir(&scratch))?;
    run(Command::new(quickjs::clang()?)
        .args(["-O2", "-fprofile-generate", "-o"])
        .arg(at("app"))
        .arg(root().join("fixtures/pgo/app.c")))?;

    let few = runs(&at("few"), 2_500, Command::new(at("app")).arg("work=600"))?;
    let small = runs(&at("small"), 25_000, Command::new(at("app")).arg("work=600"))?;
    let demo = root().join("fixtures/demo");
    let large = runs(
        &at("large"),
        300,
        Command::new(at("qjs")).arg("-I").args([demo.join("fixed.js"), demo.join("data.js")]),
    )?;

    let args = |folder: &Path| ["merge".into(), "-o".into(), at("merged"), folder.to_owned()];
    let merges = |folder: &Path| {
        [&pgo_train, &profdata].map(|tool| {
            let mut command = Command::new(tool);
            command.args(args(folder)).env_remove("LLVM_PROFDATA");
            (command, 0)
        })
    };
    let peer = "`llvm-profdata merge`, 19";
    Ok(vec![
        Figure {
            what: "Merging 25,000 small profiles",
            peer,
            unit: "ms",
            medians: medians(merges(&small), milliseconds)?,
            target: Target::RatioAtMost(0.2),
        },
        Figure {
            what: "Merging 300 of QuickJS's",
            peer,
            unit: "ms",
            medians: medians(merges(&large), milliseconds)?,
            target: Target::RatioAtMost(0.2),
        },
        Figure {
            what: "Peak memory, 25,000 small profiles",
            peer: "2,500 of them",
            unit: "MB",
            medians: medians(
                [&small, &few].map(|folder| (Invocation::new(&pgo_train, args(folder)), 0)),
                peak_megabytes,
            )?,
            target: Target::RatioAtMost(1.1),
        },
    ])
}

/// Each file is from a run of its own, so that their addresses differ as they do in training.
fn runs(folder: &Path, count: u32, command: &mut Command) -> Result<PathBuf> {
    fs::create_dir(folder)?;
    for number in 0..count {
        run(command
            .env("LLVM_PROFILE_FILE", folder.join(format!("{number}.profraw")))
            .stdout(Stdio::null()))?;
    }
    Ok(folder.to_owned())
}

//! Installs in each way that a user can, and runs each tool's main job outside the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use mock_explorer::{Model, put};

use crate::dist::{self, TOOLS};
use crate::workspace::{cargo, command, copy_into, debug_binary, metadata, root, run};

pub(crate) fn check() -> Result<()> {
    let explorer = debug_binary("mock-explorer")?;
    // It is new, since Cargo takes a package of one version for unchanged.
    let target = tempfile::tempdir()?;
    for install in [from_git, from_packages, from_archive] {
        let folder = tempfile::tempdir()?;
        install(folder.path(), target.path())?;
        run_main_jobs(folder.path(), &explorer)?;
    }
    println!("The tools work from git, from their packages and from the archive.");
    Ok(())
}

/// The repository is made of the working tree, so that what is not yet committed is checked too.
fn from_git(prefix: &Path, target: &Path) -> Result<()> {
    let repository = prefix.join("repository");
    // Under a git hook, these would lead to the developer's own repository.
    let git = || {
        let mut git = command("git");
        git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
        git
    };
    run(git().args(["init", "--quiet"]).arg(&repository))?;
    for args in [
        "add --all",
        "-c user.name=xtask -c user.email= commit --quiet --no-verify --no-gpg-sign -m tree",
    ] {
        run(git()
            .env("GIT_DIR", repository.join(".git"))
            .env("GIT_WORK_TREE", root())
            .args(args.split(' ')))?;
    }
    let mut install = cargo("install --quiet --debug --locked --git");
    install.arg(format!("file://{}", repository.display())).arg("--root").arg(prefix);
    run(install.arg("--target-dir").arg(target).args(TOOLS.map(|(package, _)| package)))
}

/// Cargo unpacks each package and builds it against the others' packages, as a registry would serve them.
fn from_packages(prefix: &Path, target: &Path) -> Result<()> {
    let metadata = metadata()?;
    let packages = metadata["packages"].as_array().context("cargo lists no packages")?;
    let published =
        packages.iter().filter(|it| it["publish"].is_null()).filter_map(|it| it["name"].as_str());
    // What an earlier install left must not pass for what this one makes.
    TOOLS.iter().for_each(|(_, tool)| _ = fs::remove_file(target.join("debug").join(tool)));
    let mut package = cargo("package --quiet --locked --allow-dirty --target-dir");
    run(package.arg(target).args(published.flat_map(|name| ["--package", name])))?;
    TOOLS
        .iter()
        .try_for_each(|(_, tool)| copy_into(&target.join("debug").join(tool), &prefix.join("bin")))
}

/// As with the other two, nothing is optimised, which would add minutes.
fn from_archive(prefix: &Path, _target: &Path) -> Result<()> {
    run(command("tar")
        .arg("-xzf")
        .arg(dist::archive(false)?)
        .arg("--strip-components=1")
        .arg("-C")
        .arg(prefix))?;
    for (_, tool) in TOOLS {
        let page = fs::read_to_string(prefix.join(format!("share/man/man1/{tool}.1")))?;
        ensure!(page.contains(".SH OPTIONS"), "{tool}'s man page has no options");
        run(command("bash").arg(prefix.join("share/bash-completion/completions").join(tool)))?;
    }
    link_c_programs(prefix)
}

/// Each way of linking that the guide shows.
fn link_c_programs(prefix: &Path) -> Result<()> {
    let script = root().join("fixtures/c-consumer/check");
    run(Command::new(script).arg(prefix))
}

fn run_main_jobs(prefix: &Path, explorer: &Path) -> Result<()> {
    let suite = r#"{"name": "S", "main": "A: 42", "run_count": 1, "results_regexp": "^A: (.+)$"}"#;
    put(&prefix.join("suite.json"), suite);
    put(&prefix.join("profiles/run/a.neff"), Model::new("decode", 1).neff());
    copy_into(&root().join("fixtures/pgo/raw-10.profraw"), prefix)?;
    for dump in fs::read_dir(root().join("fixtures/flight-recorder/gloo-2.16-p2p_stuck"))? {
        copy_into(&dump?.path(), &prefix.join("dumps"))?;
    }
    copy_into(&root().join("fixtures/gpu-buffer/version-1.buffer"), prefix)?;
    let jobs = [
        ("gpu-trace version-1.buffer", 0, "3 slices"),
        ("run-perf --d8-path /bin/echo suite.json", 0, "42.0"),
        ("pgo-train merge -o app.profdata raw-10.profraw", 0, ""),
        ("pgo-train inspect app.profdata", 0, "main"),
        ("neuron-ingest data profiles", 0, "1 ingested"),
        ("fr-read dumps", 1, "the culprit is rank 1"),
    ];
    for (line, code, expected) in jobs {
        let mut words = line.split(' ');
        let mut job = Command::new(prefix.join("bin").join(words.next().unwrap_or_default()));
        let output =
            job.args(words).current_dir(prefix).env("NEURON_EXPLORER", explorer).output()?;
        let has_worked = output.status.code() == Some(code)
            && String::from_utf8_lossy(&output.stdout).contains(expected);
        ensure!(has_worked, "`{line}` gave {output:?}");
    }
    Ok(())
}

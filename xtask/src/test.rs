use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::workspace::{cargo, command, find_tool, root, run};
use crate::{embed, installs, targets, test_tools};

const C_FOLDERS: [&str; 4] = [
    "crates/gpu-buffer-c/examples",
    "crates/gpu-buffer-c/tests/programs",
    "fixtures/c-consumer",
    "fixtures/pgo",
];
const SHELL_SCRIPTS: [&str; 5] = [
    ".ci/run",
    "fixtures/android/with-adbd",
    "fixtures/c-consumer/check",
    "fixtures/slurm/with-slurm",
    "fixtures/trace-peers/with-lttng",
];

pub(crate) fn test(require_tools: bool, is_quick: bool) -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --workspace --all-targets --locked -- --deny warnings"))?;
    run(cargo("doc --workspace --lib --no-deps --locked").env("RUSTDOCFLAGS", "--deny warnings"))?;
    crate::fuzz::lint()?;
    let mut skipped = lint_other_languages()?;

    // `test_rig::skip` appends to this file.
    let skips = tempfile::NamedTempFile::new()?;
    let mut tests = cargo("test --workspace --locked --no-fail-fast");
    if let Some(python) = test_tools::torch_python() {
        tests.env("PERFWRIGHT_TORCH_PYTHON", python);
    }
    run(tests.envs(test_tools::perfetto()).env("PERFWRIGHT_SKIPS", skips.path()))?;
    skipped.extend(fs::read_to_string(skips.path())?.lines().map(str::to_owned));

    embed::check()?;
    if is_quick {
        skipped.push("the installs, and other systems (--quick)".to_owned());
    } else {
        installs::check()?;
        match targets::oldest_rust() {
            Some(prefix) => targets::check(&prefix)?,
            None => skipped.push(format!("other systems (needs {})", targets::what_is_needed())),
        }
    }

    skipped.sort();
    skipped.dedup();
    skipped.iter().for_each(|what| println!("skipped: {what}"));
    ensure!(!require_tools || skipped.is_empty(), "the checks above were skipped");
    println!("The linters and tests passed, with {} skipped.", skipped.len());
    if !skipped.is_empty() && !is_quick {
        println!("`cargo xtask test --install-tools` installs what they need.");
    }
    Ok(())
}

/// Returns what was skipped.
fn lint_other_languages() -> Result<Vec<String>> {
    let mut skipped = Vec::new();
    match find_tool("shellcheck") {
        Some(shellcheck) => run(command(shellcheck).args(SHELL_SCRIPTS))?,
        None => skipped.push("the shell linter (needs shellcheck)".to_owned()),
    }
    match test_tools::ruff() {
        Some(ruff) => run(command(ruff).args(["check", "--no-cache", "fixtures"]))?,
        None => skipped.push("the Python linter (needs ruff)".to_owned()),
    }
    match find_tool("clang-tidy-19").filter(|_| Path::new("/usr/include/CL/cl.h").exists()) {
        Some(tidy) => {
            let flags = ["--", "-Wall", "-Wextra", "-Icrates/gpu-buffer-c/include"];
            run(command(tidy).arg("--quiet").args(c_sources()?).args(flags))?
        }
        None => skipped.push("the C linter (needs clang-tidy-19 and OpenCL's headers)".to_owned()),
    }
    let modules = root().join("xtask/js/node_modules");
    match find_tool("node").filter(|_| modules.is_dir()) {
        Some(node) => {
            let eslint = ["--config", "xtask/js/eslint.config.mjs", "--max-warnings", "0", "."];
            run(command(&node).arg(modules.join("eslint/bin/eslint.js")).args(eslint))?;
            run(command(&node)
                .arg(modules.join("typescript/bin/tsc"))
                .args(["--project", "xtask/js"]))?;
        }
        None => skipped.push(
            "the JavaScript linter and type checker (needs node, and `npm ci` in xtask/js)"
                .to_owned(),
        ),
    }
    Ok(skipped)
}

fn c_sources() -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for folder in C_FOLDERS {
        for file in fs::read_dir(root().join(folder))? {
            sources.push(file?.path());
        }
    }
    sources.retain(|path| path.extension().is_some_and(|it| it == "c" || it == "cpp"));
    Ok(sources)
}

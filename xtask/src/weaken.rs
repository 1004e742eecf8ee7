//! Checks the loom models themselves: each of gpu-buffer's orderings is weakened in turn, in a copy of
//! the source, and some model must then fail.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::workspace::{cargo, command, printed, root, run, succeeds};

const SOURCE: &str = "crates/gpu-buffer/src";
/// Each ordering, and what it can be weakened to.
const WEAKER: [(&str, &str); 4] =
    [("Acquire", "Relaxed"), ("Release", "Relaxed"), ("AcqRel", "Acquire"), ("AcqRel", "Release")];
/// The files whose atomics are loom's.
const MODELLED: [&str; 7] = [
    "raw/halves.rs",
    "raw/lane.rs",
    "raw/reader.rs",
    "raw/roster.rs",
    "requests.rs",
    "sync/bell.rs",
    "sync/event.rs",
];
/// A comment that ends so says why the model cannot see what the next line orders.
const UNMODELLED: &str = "The model cannot see this.";

pub(crate) fn check() -> Result<()> {
    let copy = root().join("target/weaken");
    for file in printed(command("git").arg("ls-files"))?.lines() {
        fs::create_dir_all(copy.join(file).with_file_name(""))?;
        fs::copy(root().join(file), copy.join(file))?;
    }
    ensure!(models_pass(&copy)?, "the models fail as they are");

    let mut missed = 0;
    for file in MODELLED {
        let path = copy.join(SOURCE).join(file);
        let text = fs::read_to_string(&path)?;
        for (strong, weak) in WEAKER {
            for offset in uses_of(strong, &text) {
                let (before, after) = (&text[..offset], &text[offset + strong.len()..]);
                fs::write(&path, format!("{before}std::sync::atomic::Ordering::{weak}{after}"))?;
                let is_missed = models_pass(&copy)?;
                let verdict = if is_missed { "MISSED" } else { "caught" };
                println!("{verdict}: {file}:{}, {strong} to {weak}", before.lines().count());
                missed += usize::from(is_missed);
            }
        }
        fs::write(&path, text)?;
    }
    ensure!(missed == 0, "no model fails on {missed} of the weakened orderings");
    Ok(())
}

fn uses_of<'a>(ordering: &'a str, text: &'a str) -> impl Iterator<Item = usize> {
    text.match_indices(ordering).map(|(offset, _)| offset).filter(|&offset| {
        let mut lines = text[..offset].rsplit('\n').map(str::trim);
        let (line, before) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
        !line.starts_with("//") && !line.starts_with("use ") && !before.ends_with(UNMODELLED)
    })
}

fn models_pass(copy: &Path) -> Result<bool> {
    let test = || {
        let mut test = cargo("test --quiet --locked --package buffer-model --test model");
        test.current_dir(copy).env("RUSTFLAGS", "--allow warnings").env("RUSTC_BOOTSTRAP", "1");
        test
    };
    run(test().arg("--no-run"))?;
    Ok(succeeds(test().args(["--", "-Zunstable-options", "--fail-fast"])))
}

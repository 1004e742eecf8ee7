//! Running under cachegrind, and reading its files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use display_text::demangled;
use supervise::{Ending, Invocation, Output};

use crate::{Counted, Error};

/// It is seldom more than fifty times slower.
const SLOWDOWN: u32 = 100;
const FLAGS: [&str; 6] = [
    "--tool=cachegrind",
    "--cache-sim=no",
    "--branch-sim=no",
    "--trace-children=yes",
    "--demangle=no",
    "--vgdb=no",
];
const NO_SYMBOL: &str = "(no symbol: stripped, or generated code)";

pub(crate) fn count(
    valgrind: &Path,
    mut program: Invocation,
    run: impl FnOnce(&Invocation) -> Result<Output, supervise::Error>,
) -> Result<Counted, Error> {
    let folder = tempfile::tempdir()?;
    let into_folder = |flag: &str, name: &str| {
        let mut flag = OsString::from(flag);
        flag.push(folder.path().join(name));
        flag
    };
    let mut args = Vec::from(FLAGS.map(OsString::from));
    args.push(into_folder("--cachegrind-out-file=", "%p.counts"));
    args.push(into_folder("--log-file=", "%p.log"));
    args.push(std::mem::replace(&mut program.program, valgrind.to_owned()).into());
    program.args.splice(..0, args);
    program.timeout = program.timeout.map(|limit| limit.saturating_mul(SLOWDOWN));
    let output = run(&program)?;

    let (mut functions, mut complaint) = (BTreeMap::new(), None);
    for file in folder.path().read_dir()? {
        let path = file?.path();
        let text = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
        if path.extension().is_some_and(|suffix| suffix == "counts") {
            add_cachegrind_costs(&text, &mut functions);
        } else {
            complaint = complaint.or_else(|| fatal_line(&text));
        }
    }
    let total = functions.values().copied().fold(0, u64::saturating_add);
    match complaint {
        Some(line) => Err(Error::Valgrind(line)),
        None if total == 0 && matches!(output.ending, Ending::Exited(_)) => {
            Err(Error::Valgrind(output.last_line().unwrap_or_else(|| output.ending.to_string())))
        }
        None => Ok(Counted { output, total, functions }),
    }
}

/// What valgrind says when it cannot go on with a process, whose counts are then lacking.
fn fatal_line(log: &str) -> Option<String> {
    let signs = ["Unrecognised instruction", "Possibly corrupted debuginfo", "impossible"];
    let line = log.lines().find(|line| signs.iter().any(|sign| line.contains(sign)))?;
    Some(line.rsplit("== ").next().unwrap_or(line).trim().to_owned())
}

/// Adds each function's instructions in the text of one of cachegrind's files to `costs`.
pub fn add_cachegrind_costs(text: &str, costs: &mut BTreeMap<String, u64>) {
    // A function's lines may be of several source files, each with a heading of its own.
    let mut by_symbol: BTreeMap<&str, u64> = BTreeMap::new();
    let mut symbol = "???";
    for line in text.lines() {
        if let Some(name) = line.strip_prefix("fn=") {
            symbol = name;
        } else if line.starts_with(|first: char| first.is_ascii_digit()) {
            let count = line.split(' ').nth(1).and_then(|count| count.parse().ok());
            let cost = by_symbol.entry(symbol).or_default();
            *cost = cost.saturating_add(count.unwrap_or(0));
        }
    }
    for (symbol, count) in by_symbol {
        let name =
            if symbol == "???" { NO_SYMBOL.to_owned() } else { demangled(origin_of(symbol)) };
        let cost = costs.entry(name).or_default();
        *cost = cost.saturating_add(count);
    }
}

/// The function that a compiler made this copy or piece of. Their numbers differ between builds.
fn origin_of(symbol: &str) -> &str {
    let marks = [".cold", ".constprop.", ".isra.", ".llvm.", ".lto_priv.", ".part.", "@"];
    let end = marks.iter().filter_map(|mark| symbol.find(mark)).min();
    &symbol[..end.filter(|&end| end > 0).unwrap_or(symbol.len())]
}

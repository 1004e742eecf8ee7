//! Compilers only warn when they cannot use a profile, so their output is searched for that.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use pgo::{Binary, Function, Profile};

const OF_THE_WHOLE: [&str; 7] = [
    "unsupported instrumentation profile format version",
    "invalid instrumentation profile data",
    "malformed instrumentation profile data",
    "empty raw profile",
    "no profile data available for file",
    "Not an IR level instrumentation profile",
    "ould not read profile",
];
const CHANGED: &str = "function control flow change detected (hash mismatch) ";
const UNKNOWN: &str = "no profile data available for function ";
const GCC_CHANGED: &str = "coverage-mismatch]";
/// GCC uses the counts of a function that has only moved.
const GCC_MOVED: &str = "source locations for function";
const GCC_UNKNOWN: &str = "missing-profile]";
/// Build systems try the compiler on these.
const TRIALS: [&str; 2] = ["conftest.c", "conftest.cpp"];

/// The name of a source file, and a symbol in it. For GCC, the whole warning stands for the symbol.
type Place = (String, String);

#[derive(Default)]
pub(crate) struct Complaints {
    /// The first line that says that the file was not read.
    pub(crate) of_the_whole: Option<String>,
    /// Those whose control flow has changed.
    pub(crate) changed: BTreeSet<Place>,
    /// Those for which the compiler found no counts.
    pub(crate) unknown: BTreeSet<Place>,
}

impl Complaints {
    pub(super) fn hear(&mut self, line: &str) {
        if self.of_the_whole.is_none() && OF_THE_WHOLE.iter().any(|sign| line.contains(sign)) {
            self.of_the_whole = Some(line.trim().to_owned());
        }
        let kinds =
            [(CHANGED, GCC_CHANGED, &mut self.changed), (UNKNOWN, GCC_UNKNOWN, &mut self.unknown)];
        for (of_llvm, of_gcc, places) in kinds {
            let place = if let Some((before, after)) = line.split_once(of_llvm) {
                let file = before.trim_end_matches([':', ' ']).rsplit("warning: ").next();
                file.zip(after.split_whitespace().next())
            } else {
                line.split_once(':').filter(|_| line.contains(of_gcc) && !line.contains(GCC_MOVED))
            };
            if let Some((file, symbol)) = place.filter(|(file, _)| !TRIALS.contains(file)) {
                places.insert((file_name(file), symbol.to_owned()));
            }
        }
    }

    /// The functions that ran in training, and whose counts LLVM did not use, hottest first.
    pub(crate) fn ignored<'p>(&self, profile: &'p Profile, binaries: &[&Binary]) -> Ignored<'p> {
        let mut is_ours: HashMap<&str, bool> = HashMap::new();
        for (file, symbol) in &self.changed {
            // Rust's symbols belong to one crate.
            *is_ours.entry(symbol).or_default() |=
                file.contains("-cgu.") || binaries.iter().any(|binary| binary.has_source(file));
        }
        let mut ignored = Ignored::default();
        for function in profile.hottest() {
            match function.file_and_symbol() {
                (Some(file), symbol) => {
                    let place = (file_name(&file), symbol);
                    if self.changed.contains(&place) || self.unknown.contains(&place) {
                        ignored.surely.push(function);
                    }
                }
                (None, symbol) => match is_ours.get(symbol.as_str()) {
                    Some(true) => ignored.surely.push(function),
                    Some(false) => ignored.perhaps.push(function),
                    None => {}
                },
            }
        }
        ignored
    }
}

#[derive(Default)]
pub(crate) struct Ignored<'p> {
    pub(crate) surely: Vec<&'p Function>,
    /// The compiler may have meant a function of the same name in another program.
    pub(crate) perhaps: Vec<&'p Function>,
}

fn file_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

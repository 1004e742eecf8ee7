//! Compilers only warn when they cannot use a profile, so their output is searched for that.

use std::collections::HashSet;
use std::path::Path;

use pgo::{Function, Profile};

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

#[derive(Default)]
pub(crate) struct Complaints {
    /// The first line that says that the file was not read.
    pub(crate) of_the_whole: Option<String>,
    /// The name of a source file, and a symbol in it, whose control flow has changed.
    changed: HashSet<(String, String)>,
    /// Likewise, of which the compiler found no counts.
    unknown: HashSet<(String, String)>,
}

impl Complaints {
    pub(crate) fn hear(&mut self, line: &str) {
        if self.of_the_whole.is_none() && OF_THE_WHOLE.iter().any(|sign| line.contains(sign)) {
            self.of_the_whole = Some(line.trim().to_owned());
        }
        for (sign, functions) in [(CHANGED, &mut self.changed), (UNKNOWN, &mut self.unknown)] {
            if let Some((place, rest)) = line.split_once(sign) {
                let file = place
                    .trim_end_matches([':', ' '])
                    .rsplit("warning: ")
                    .next()
                    .unwrap_or_default();
                functions.insert((
                    file_name(file),
                    rest.split_whitespace().next().unwrap_or_default().to_owned(),
                ));
            }
        }
    }

    /// The functions that ran in training, and whose counts the compiler did not use. Hottest first.
    pub(crate) fn ignored<'p>(&self, profile: &'p Profile) -> Vec<&'p Function> {
        let changed = HashSet::<&String>::from_iter(self.changed.iter().map(|(_, symbol)| symbol));
        let is_ignored = |function: &&Function| match function.file_and_symbol() {
            (Some(file), symbol) => [&self.changed, &self.unknown]
                .iter()
                .any(|functions| functions.contains(&(file_name(&file), symbol.clone()))),
            // Every other program of the build has a `main` of its own.
            (None, symbol) => symbol != "main" && changed.contains(&symbol),
        };
        profile.hottest().into_iter().filter(is_ignored).collect()
    }
}

fn file_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

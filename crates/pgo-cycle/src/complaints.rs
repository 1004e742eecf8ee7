//! Compilers only warn when they cannot use a profile, so their output is searched for that.

use std::collections::{HashMap, HashSet};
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

    /// The functions that ran in training, and whose counts the compiler did not use, hottest first.
    /// The second list has those where it may have meant a function of the same name in another program.
    pub(crate) fn ignored<'p>(
        &self,
        profile: &'p Profile,
        binary: &Binary,
    ) -> [Vec<&'p Function>; 2] {
        let mut is_ours: HashMap<&str, bool> = HashMap::new();
        for (file, symbol) in &self.changed {
            // Rust's symbols belong to one crate.
            *is_ours.entry(symbol).or_default() |=
                binary.has_source(file) || file.contains("-cgu.");
        }
        let is_sure = |function: &Function| match function.file_and_symbol() {
            (Some(file), symbol) => [&self.changed, &self.unknown]
                .iter()
                .any(|functions| functions.contains(&(file_name(&file), symbol.clone())))
                .then_some(true),
            (None, symbol) => is_ours.get(symbol.as_str()).copied(),
        };
        let named = Vec::from_iter(
            profile
                .hottest()
                .into_iter()
                .filter_map(|function| Some((function, is_sure(function)?))),
        );
        [true, false].map(|wanted| {
            named
                .iter()
                .filter(|(_, is_sure)| *is_sure == wanted)
                .map(|(function, _)| *function)
                .collect()
        })
    }
}

fn file_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

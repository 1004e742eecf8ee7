//! A run's output, less what is meant to differ between builds.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::sync::LazyLock;

use regex_lite::Regex;

/// Beyond this, outputs are compared only as wholes.
const MAX_KEPT_BYTES: usize = 4 << 20;
/// It stands for a time.
pub(super) const MASK: &str = "…";

/// A coarse clock can agree with itself, and is meant to differ in a faster build.
static TIMES: LazyLock<Regex> = LazyLock::new(|| {
    let clock = r"\b\d\d?:\d\d(?::\d\d(?:\.\d+)?|\.\d+)\b";
    let unit = r"[nuµμm]?s|[nmu]?secs?|(?:milli|micro|nano)?seconds?|minutes?|fps|[kmg]?hz|mips|[mg]flops|[a-z]* ?(?:/|per )s(?:ec(?:ond)?)?";
    let label =
        r"time|time (?:taken|spent|used)|elapsed|took|duration|latency|seconds|/sec|(?:_|\b)[nmu]s";
    let gap = r#"(?: ?\(\w+\))?["):= \t]*"#;
    let number = r"\d[\d.,]*(?:e[-+]?\d+)?";
    let pattern = format!(r"(?i){clock}|\b{number} ?(?:{unit})\b|(?:{label})\b{gap}{number}");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// What one run wrote to stdout.
#[derive(Default)]
pub(super) struct Printed {
    start: Vec<u8>,
    pub(super) length: usize,
    hasher: DefaultHasher,
    /// The start, less times and the figures that are measured. It is made when it is first needed.
    text: Option<String>,
}

impl Printed {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        let room = MAX_KEPT_BYTES - self.start.len();
        self.start.extend(&bytes[..bytes.len().min(room)]);
        self.length += bytes.len();
        self.hasher.write(bytes);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub(super) fn equals(&self, other: &Self) -> bool {
        self.hasher.finish() == other.hasher.finish()
    }

    /// Leaves out times, and the lines that `is_figure` picks.
    pub(super) fn mask(&mut self, mut is_figure: impl FnMut(&str) -> bool) {
        self.text.get_or_insert_with(|| {
            let text = String::from_utf8_lossy(&self.start);
            let lines: String =
                text.split_inclusive('\n').filter(|line| !is_figure(line)).collect();
            TIMES.replace_all(&lines, format!(" {MASK} ")).into_owned()
        });
    }

    pub(super) fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    pub(super) fn has_masked_parts(&self) -> bool {
        self.text() != String::from_utf8_lossy(&self.start)
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        words(self.text())
    }

    pub(super) fn tally(&self) -> HashMap<&str, usize> {
        let mut tally = HashMap::new();
        self.words().for_each(|word| *tally.entry(word).or_default() += 1);
        tally
    }
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ",;:=|()[]{}\"".contains(c))
        .filter(|word| !word.is_empty())
}

//! Whether two builds print the same, where the first agrees with itself.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hasher};
use std::sync::LazyLock;

use display_text::printable;
use regex_lite::Regex;

/// Beyond this, outputs are compared only as wholes.
const MAX_KEPT_BYTES: usize = 4 << 20;
const QUOTED_CHARACTERS: usize = 120;
/// With so many numbers of one form that vary, all of that form are taken for measurements.
const LEAST_COLUMN: usize = 3;

/// A coarse clock can agree with itself, and is meant to differ in a faster build.
static TIMES: LazyLock<Regex> = LazyLock::new(|| {
    let clock = r"\b\d\d?:\d\d(?::\d\d)?(?:\.\d+)?\b";
    let unit = r"[nuµμm]?s|[nmu]?secs?|(?:milli|micro|nano)?seconds?|min(?:ute)?s?|fps|[kmg]?hz|mips|[mg]flops|[a-z]* ?(?:/|per )s(?:ec(?:ond)?)?";
    let label = r"time|elapsed|took|duration|latency|seconds|/sec|_[nmu]s";
    let number = r"\d[\d.,]*(?:e[-+]?\d+)?";
    let pattern =
        format!(r"(?i){clock}|\b{number} ?(?:{unit})\b|(?:{label})\b[^\d\n]{{0,16}}{number}");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// What one run wrote to stdout.
#[derive(Default)]
pub(super) struct Printed {
    start: Vec<u8>,
    length: usize,
    hasher: DefaultHasher,
    /// The start, less times and the figures that are measured. It is made when it is first needed.
    text: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Agreement {
    Same,
    /// The baseline prints nothing twice.
    NothingToCompare,
    /// The phrase follows the command.
    Differs(String),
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
            TIMES.replace_all(&lines, " ").into_owned()
        });
    }

    fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    fn has_masked_parts(&self) -> bool {
        self.text() != String::from_utf8_lossy(&self.start)
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        words(self.text())
    }

    fn tally(&self) -> HashMap<&str, usize> {
        let mut tally = HashMap::new();
        self.words().for_each(|word| *tally.entry(word).or_default() += 1);
        tally
    }
}

/// All must have been masked, and there must be a baseline.
pub(super) fn compare(baselines: &[Printed], candidate: &Printed) -> Agreement {
    let first = &baselines[0];
    if !baselines.iter().all(|other| other.words().eq(first.words())) {
        return compare_steady_words(baselines, candidate);
    }
    let is_exact = baselines.iter().all(|other| other.equals(first)) && !first.has_masked_parts();
    if !candidate.words().eq(first.words()) || (is_exact && !candidate.equals(first)) {
        Agreement::Differs(first_difference(first, candidate))
    } else if first.words().next().is_none() {
        Agreement::NothingToCompare
    } else {
        Agreement::Same
    }
}

fn first_difference(baseline: &Printed, candidate: &Printed) -> String {
    let (mut old, mut new) = (baseline.text().lines(), candidate.text().lines());
    loop {
        return match (old.next(), new.next()) {
            (Some(old), Some(new)) if words(old).eq(words(new)) => continue,
            (None, None) => format!(
                "printed {} bytes that differ from the baseline's {}",
                candidate.length, baseline.length
            ),
            (old, new) => {
                format!("printed {} where the baseline printed {}", quote(new), quote(old))
            }
        };
    }
}

/// The order of lines may vary too, so this goes by the words that every run has equally often.
fn compare_steady_words(baselines: &[Printed], candidate: &Printed) -> Agreement {
    let tallies = Vec::from_iter(baselines.iter().map(Printed::tally));
    let is_steady =
        |word: &str| tallies.iter().all(|tally| tally.get(word) == tallies[0].get(word));
    let mut varying: HashMap<usize, usize> = HashMap::new();
    for form in baselines[0].words().filter(|word| !is_steady(word)).filter_map(form_of_measurement)
    {
        *varying.entry(form).or_default() += 1;
    }
    let columns = HashSet::<usize>::from_iter(
        varying.into_iter().filter(|&(_, count)| count >= LEAST_COLUMN).map(|(form, _)| form),
    );

    let found = candidate.tally();
    let mut agreement = Agreement::NothingToCompare;
    for line in baselines[0].text().lines() {
        for word in words(line).filter(|word| is_steady(word)) {
            if form_of_measurement(word).is_some_and(|form| columns.contains(&form)) {
                continue;
            } else if found.get(word) < tallies[0].get(word) {
                return Agreement::Differs(format!(
                    "did not print {}, which every run of the baseline did, as in {}",
                    quote(Some(word)),
                    quote(Some(line))
                ));
            }
            agreement = Agreement::Same;
        }
    }
    agreement
}

/// The number of decimal places, for a number with so few digits that it may repeat by chance.
fn form_of_measurement(word: &str) -> Option<usize> {
    let (whole, fraction) = word.split_once('.').unwrap_or((word, ""));
    let digits = format!("{whole}{fraction}");
    let is_short = digits.trim_start_matches('0').len() <= 4;
    (is_short && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(fraction.len())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ",;:=|()[]{}\"".contains(c))
        .filter(|word| !word.is_empty())
}

fn quote(line: Option<&str>) -> String {
    match line {
        Some(line) => format!(
            "`{}`",
            printable(&String::from_iter(line.trim().chars().take(QUOTED_CHARACTERS)))
        ),
        None => "nothing more".to_owned(),
    }
}

#[cfg(test)]
#[test]
fn answers_count_and_measurements_do_not() {
    let printed = |text: &&str| {
        let mut printed = Printed::default();
        printed.push(text.as_bytes());
        printed.mask(|line| line.starts_with("Figure"));
        printed
    };
    let cases: [(&[&str], &str, Option<&str>); 13] = [
        (&["42\n", "42\n"], "43\n", Some("printed `43` where the baseline printed `42`")),
        (&["a\nb\n", "a\nb\n"], "b\na\n", Some("printed `b` where")),
        (&["a\n", "a\n"], "a\nb\n", Some("printed nothing more")),
        (&["a,b", "a,b"], "a;b", Some("3 bytes that differ")),
        (&["42 9001\n", "42 9107\n"], "43 8800\n", Some("did not print `42`")),
        (&["42 9001\n", "42 9107\n"], "42 8800\n", None),
        (&["sum 7 in 12 ms", "sum 7 in 12 ms"], "sum 7 in 9 ms", None),
        (&["sum 7 in 12 ms", "sum 7 in 12 ms"], "sum 8 in 9 ms", Some("`sum 8 in`")),
        (&["7 time: 0.2 at 10:00:01"], "7 time: 0.1 at 10:02:33", None),
        (&["7 {\"elapsed_ms\": 20} 5 MB/s"], "7 {\"elapsed_ms\": 18} 6 MB/s", None),
        (&["x 1\ny 2\n", "y 2\nx 1\n"], "y 2\nx 1\n", None),
        (&["ok\nFigure 12\n"], "ok\nFigure 10\n", None),
        (&["t .11 .21 .31 .50", "t .12 .22 .32 .50"], "t .10 .20 .30 .45", None),
    ];
    for (baselines, candidate, difference) in cases {
        let agreement =
            compare(&Vec::from_iter(baselines.iter().map(printed)), &printed(&candidate));
        match (difference, &agreement) {
            (Some(expected), Agreement::Differs(found)) => {
                assert!(found.contains(expected), "{found}")
            }
            _ => assert!(
                difference.is_none() && agreement == Agreement::Same,
                "{candidate}: {agreement:?}"
            ),
        }
    }
    assert_eq!(
        compare(&["1", "2"].each_ref().map(printed), &printed(&"3")),
        Agreement::NothingToCompare
    );
}

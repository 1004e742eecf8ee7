//! Whether two builds print the same, where the first agrees with itself.

use std::collections::HashMap;

use display_text::printable;

use super::printed::{MASK, Printed, words};

const QUOTED_CHARACTERS: usize = 120;
/// With so many numbers of one form that vary, all of that form are taken for measurements.
const LEAST_COLUMN: usize = 3;

#[derive(Debug, PartialEq)]
pub(super) enum Agreement {
    Same,
    /// The baseline prints nothing twice.
    NothingToCompare,
    /// The phrase follows the command.
    Differs(String),
}

/// All must have been masked, and there must be a baseline.
pub(super) fn compare(baselines: &[Printed], candidate: &Printed) -> Agreement {
    let first = &baselines[0];
    if !baselines.iter().all(|other| other.words().eq(first.words())) {
        return compare_steady_words(baselines, candidate);
    }
    let is_exact = baselines.iter().all(|other| other.equals(first)) && !first.has_masked_parts();
    if !candidate.words().eq(first.words()) || (is_exact && !candidate.equals(first)) {
        Agreement::Differs(first_difference(first, candidate, |_| true))
    } else {
        agreement_on(first, |_| true)
    }
}

/// What it is worth that the `is_compared` words, by their places, are the same. The labels of
/// measurements are no answers.
fn agreement_on(baseline: &Printed, is_compared: impl Fn(usize) -> bool) -> Agreement {
    let mut places = 0..;
    for line in baseline.text().lines() {
        let all = Vec::from_iter(words(line).zip(places.by_ref()));
        let compared =
            Vec::from_iter(all.iter().filter(|&&(word, place)| word != MASK && is_compared(place)));
        let has_number =
            compared.iter().any(|(word, _)| word.contains(|c: char| c.is_ascii_digit()));
        if has_number || (!all.is_empty() && compared.len() == all.len()) {
            return Agreement::Same;
        }
    }
    Agreement::NothingToCompare
}

/// It heeds only the words whose places are `is_compared`.
fn first_difference(
    baseline: &Printed,
    candidate: &Printed,
    is_compared: impl Fn(usize) -> bool,
) -> String {
    let located = |printed| {
        Vec::from_iter(
            Printed::text(printed)
                .lines()
                .flat_map(|line| words(line).map(move |word| (word, line))),
        )
    };
    let (old, new) = (located(baseline), located(candidate));
    for place in (0..old.len().max(new.len())).filter(|&place| is_compared(place)) {
        let (old, new) = (old.get(place), new.get(place));
        if old.map(|(word, _)| word) != new.map(|(word, _)| word) {
            let [old, new] = [old, new].map(|found| quote(found.map(|&(_, line)| line)));
            return format!("printed {new} where the baseline printed {old}");
        }
    }
    format!(
        "printed {} bytes that differ from the baseline's {}",
        candidate.length, baseline.length
    )
}

/// Goes by the words that every run of the baseline has equally often.
fn compare_steady_words(baselines: &[Printed], candidate: &Printed) -> Agreement {
    let tallies = Vec::from_iter(baselines.iter().map(Printed::tally));
    let is_steady =
        |word: &str| tallies.iter().all(|tally| tally.get(word) == tallies[0].get(word));
    let runs = Vec::from_iter(baselines.iter().map(|printed| Vec::from_iter(printed.words())));
    let first = &runs[0];
    let mut varying: HashMap<usize, usize> = HashMap::new();
    for form in
        first.iter().filter(|word| !is_steady(word)).filter_map(|word| form_of_measurement(word))
    {
        *varying.entry(form).or_default() += 1;
    }
    varying.retain(|_, count| *count >= LEAST_COLUMN);
    let is_measurement =
        |word: &str| form_of_measurement(word).is_some_and(|form| varying.contains_key(&form));

    let is_fixed = |place: usize| runs.iter().all(|run| run.get(place) == first.get(place));
    let keeps_its_order = runs.iter().all(|run| run.len() == first.len())
        && (0..first.len()).all(|place| {
            is_fixed(place) || !is_steady(first[place]) || is_measurement(first[place])
        });
    if keeps_its_order {
        let is_compared =
            |place| is_fixed(place) && !first.get(place).is_some_and(|word| is_measurement(word));
        let found = Vec::from_iter(candidate.words());
        let mut places = (0..first.len()).filter(|&place| is_compared(place));
        return if found.len() == first.len() && places.all(|place| found[place] == first[place]) {
            agreement_on(&baselines[0], is_compared)
        } else {
            Agreement::Differs(first_difference(&baselines[0], candidate, is_compared))
        };
    }

    // Threads print in any order, so only a missing word shows anything.
    let found = candidate.tally();
    let is_compared = |word: &str| is_steady(word) && !is_measurement(word);
    match first.iter().find(|word| is_compared(word) && found.get(*word) < tallies[0].get(*word)) {
        Some(word) => Agreement::Differs(format!(
            "did not print {}, which every run of the baseline did",
            quote(Some(word))
        )),
        None => agreement_on(&baselines[0], |place| is_compared(first[place])),
    }
}

/// The number of decimal places, for a number with so few digits that it may repeat by chance.
fn form_of_measurement(word: &str) -> Option<usize> {
    let (whole, fraction) = word.split_once('.').unwrap_or((word, ""));
    let digits = format!("{whole}{fraction}");
    let is_short = digits.trim_start_matches('0').len() <= 4;
    (is_short && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(fraction.len())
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
    let cases: [(&[&str], &str, Option<&str>); 20] = [
        (&["42\n", "42\n"], "43\n", Some("printed `43` where the baseline printed `42`")),
        (&["a\nb\n", "a\nb\n"], "b\na\n", Some("printed `b` where")),
        (&["a\n", "a\n"], "a\nb\n", Some("printed nothing more")),
        (&["a,b", "a,b"], "a;b", Some("3 bytes that differ")),
        (&["42 9001\n", "42 9107\n"], "43 8800\n", Some("printed `43 8800` where")),
        (
            &["pid 1\nwins 3 losses 7", "pid 2\nwins 3 losses 7"],
            "pid 5\nwins 7 losses 3",
            Some("`wins 7 losses 3`"),
        ),
        (&["pid 1\nok", "pid 2\nok"], "pid 5\nok\nERROR", Some("printed `ERROR` where")),
        (&["x 1\ny 2\n", "y 2\nx 1\n"], "y 3\nx 1\n", Some("did not print `2`")),
        (&["Runtime errors: 42"], "Runtime errors: 41", Some("errors: 41")),
        (&["max 42 min 3"], "max 41 min 3", Some("max 41")),
        (&["error at 3:14"], "error at 3:15", Some("3:15")),
        (&["7 Time (ms): 20"], "7 Time (ms): 18", None),
        (&["42 9001\n", "42 9107\n"], "42 8800\n", None),
        (&["sum 7 in 12 ms", "sum 7 in 12 ms"], "sum 7 in 9 ms", None),
        (&["sum 7 in 12 ms", "sum 7 in 12 ms"], "sum 8 in 9 ms", Some("`sum 8 in  …`")),
        (&["7 time: 0.2 at 10:00:01"], "7 time: 0.1 at 10:02:33", None),
        (&["7 {\"elapsed_ms\": 20} 5 MB/s"], "7 {\"elapsed_ms\": 18} 6 MB/s", None),
        (&["x 1\ny 2\n", "y 2\nx 1\n"], "y 2\nx 1\n", None),
        (&["ok\nFigure 12\n"], "ok\nFigure 10\n", None),
        (&["ok\n.11 .21 .31 .50", "ok\n.12 .22 .32 .50"], "ok\n.10 .20 .30 .45", None),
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
    for [first, second, candidate] in [["n 1", "n 2", "n 3"], ["took 5 s", "took 5 s", "took 4 s"]]
    {
        let agreement = compare(&[printed(&first), printed(&second)], &printed(&candidate));
        assert_eq!(agreement, Agreement::NothingToCompare);
    }
}

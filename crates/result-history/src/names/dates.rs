//! The dates in names. One name may be read in several ways, so all must agree on one.

use std::ops::Range;

use regex_lite::Regex;

use super::{DATE, Name};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const TIME: &str = r"[-_.\x20t]?(\d\d[-_.:h]?\d\d(?:[-_.:m]?\d\d)?)";

/// Each with the orders that its fields may have. `Y` is a year, `F` a number or a month's name,
/// `G` the same with two digits, and `~` a separator. In an order, `n` is a week or a quarter.
const WHOLE: [(&str, &[&str]); 3] =
    [("Y~F~F", &["ymd"]), ("YGG", &["ymd"]), ("F~F~Y", &["dmy", "mdy"])];
/// Other numbers can look like these, so every name must have one.
const DOUBTFUL: [(&str, &[&str]); 7] = [
    ("GGY", &["dmy", "mdy"]),
    ("G~G~G", &["ymd", "dmy", "mdy"]),
    ("Y~G", &["ym"]),
    (r"Y~?[wq](\d\d?)", &["yn"]),
    ("G[-_]Y", &["my"]),
    ("G[-_]G", &["md", "dm"]),
    ("(?:^|/)Y/", &["y"]),
];

/// Where it is in its name, and its year, month, day and time.
type Date = (Range<usize>, [u64; 4]);
/// One way to read all the names.
type Reading = Vec<Option<Date>>;

/// Moves each name's date from its label to its order. Returns whether the names go by dates.
pub(super) fn take(names: &mut [Name]) -> bool {
    let numbered = names.iter().filter(|it| it.label.contains(|it: char| it.is_ascii_digit()));
    let numbered = numbered.count();
    let Some(readings) =
        best(&WHOLE, names, numbered / 2 + 1).or_else(|| best(&DOUBTFUL, names, numbered.max(1)))
    else {
        return false;
    };
    let has_month = |month| readings[0].iter().flatten().any(|it| it.1[..2] == [0, month]);
    let is_ambiguous = (has_month(1) && has_month(12))
        || readings.iter().any(|other| order_of(other) != order_of(&readings[0]));
    for (name, date) in names.iter_mut().zip(&readings[0]) {
        let Some((range, value)) = date else { continue };
        name.label.replace_range(range.clone(), DATE);
        name.is_ambiguous = is_ambiguous;
        name.order.extend(value.iter().filter(|_| !is_ambiguous));
    }
    true
}

/// The readings of the first shape that fits the most names, if that is at least `least`.
fn best(shapes: &[(&str, &[&str])], names: &[Name], least: usize) -> Option<Vec<Reading>> {
    let count = |reading: &Reading| reading.iter().flatten().count();
    let mut found = Vec::new();
    for (shape, orders) in shapes {
        for time in [TIME, ""] {
            let pattern = pattern(shape, time);
            let read = |order: &&str| {
                Reading::from_iter(names.iter().map(|name| date_in(&name.label, &pattern, order)))
            };
            let mut readings = Vec::from_iter(orders.iter().map(read));
            let most = readings.iter().map(count).max().unwrap_or(0);
            readings.retain(|reading| count(reading) == most);
            found.extend((most >= least).then_some((most, readings)));
        }
    }
    found.into_iter().rev().max_by_key(|(most, _)| *most).map(|(_, readings)| readings)
}

fn pattern(shape: &str, time: &str) -> Regex {
    let months = MONTHS.map(|name| format!("{name}|{}", &name[..3])).join("|");
    let shape = shape
        .replace('Y', r"(20\d\d)")
        .replace('F', &format!(r"(\d\d?|{months})"))
        .replace('G', &format!(r"(\d\d|{months})"))
        .replace('~', "[-_./ ]");
    Regex::new(&format!("(?i){shape}{time}")).expect("it is valid")
}

fn date_in(name: &str, pattern: &Regex, order: &str) -> Option<Date> {
    let cuts_a_word = |at: usize| {
        let pair = at.checked_sub(1).and_then(|before| name.as_bytes().get(before..=at));
        pair.is_some_and(|pair| {
            pair.iter().all(u8::is_ascii_digit) || pair.iter().all(u8::is_ascii_alphabetic)
        })
    };
    pattern.captures_iter(name).find_map(|found| {
        let range = found.get(1)?.start()..found.iter().flatten().last()?.end();
        let mut value = [0; 4];
        for (kind, field) in order.chars().chain(['t']).zip(found.iter().skip(1).flatten()) {
            let field = field.as_str();
            match kind {
                'y' => value[0] = field.parse().ok()?,
                'n' => value[1] = field.parse().ok()?,
                'm' => value[1] = month(field)?,
                'd' => value[2] = field.parse().ok().filter(|day| (1..=31).contains(day))?,
                _ => value[3] = time(field)?,
            }
        }
        (!cuts_a_word(range.start) && !cuts_a_word(range.end)).then_some((range, value))
    })
}

fn month(field: &str) -> Option<u64> {
    let named = (1..).zip(MONTHS).find(|(_, name)| name.starts_with(&field.to_lowercase()));
    named.map(|it| it.0).or(field.parse().ok().filter(|month| (1..=12).contains(month)))
}

fn time(field: &str) -> Option<u64> {
    let digits = String::from_iter(field.chars().filter(char::is_ascii_digit));
    format!("{digits:0<6}").parse().ok().filter(|&time| time < 240_000)
}

fn order_of(reading: &Reading) -> Vec<usize> {
    let mut places = Vec::from_iter(0..reading.len());
    places.sort_by_key(|&place| reading[place].as_ref().map(|(_, value)| *value));
    places
}

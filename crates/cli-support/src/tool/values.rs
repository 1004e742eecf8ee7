//! Kinds of value that the flags of several tools take.

use std::str::FromStr;
use std::time::Duration;

/// `--format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[allow(missing_docs, reason = "clap would put them into the help")]
pub enum Format {
    Text,
    Json,
}

/// Arguments that were given as one.
#[derive(Clone, Debug)]
pub struct Words(pub Vec<String>);

/// Splits as a shell would.
pub fn words(text: &str) -> Result<Words, &'static str> {
    shlex::split(text).map(Words).ok_or("a quote is not closed")
}

/// For a type that has no zero.
pub fn count<Count: FromStr>(text: &str) -> Result<Count, &'static str> {
    text.trim().parse().map_err(|_| "not a whole number from 1, or too large")
}

/// Takes `2` and `2%` alike, and returns 2.
pub fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).trim().parse().ok();
    number
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or("not a percentage of 0 or more, like 2 or 0.5")
}

/// A time that is not zero.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = seconds_or_zero(text).ok().filter(|time| !time.is_zero());
    time.ok_or("not a number of seconds above 0")
}

/// A time.
pub fn seconds_or_zero(text: &str) -> Result<Duration, &'static str> {
    let time = text.trim().parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    time.ok_or("not a number of seconds")
}

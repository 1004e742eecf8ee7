//! Small steps through a line's text.

use std::str::FromStr;

use crate::event::RANK_LIMIT;

/// What follows the first `mark`.
pub(super) fn after<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    text.split_once(mark).map(|(_, rest)| rest)
}

/// The whole number that `text` starts with, and the rest.
pub(super) fn number<T: FromStr>(text: &str) -> Option<(T, &str)> {
    let sign = usize::from(text.starts_with('-'));
    let (digits, rest) =
        text.split_at(sign + text[sign..].bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

pub(super) fn number_after<T: FromStr>(text: &str, mark: &str) -> Option<T> {
    Some(number(after(text, mark)?.trim_start())?.0)
}

pub(super) fn rank(text: &str) -> Option<(u32, &str)> {
    number(text).filter(|(rank, _)| *rank < RANK_LIMIT)
}

pub(super) fn rank_after(text: &str, mark: &str) -> Option<u32> {
    Some(rank(after(text, mark)?.trim_start())?.0)
}

/// Reads `0-1,3` or `0, 1, 3`.
pub(super) fn ranks(list: &str) -> Option<Vec<u32>> {
    /// No host has more tasks.
    const LONGEST_RANGE: u32 = 1024;
    let mut all = Vec::new();
    for item in list.split(',').take(LONGEST_RANGE as usize) {
        let (first, last) = match rank(item.trim())? {
            (only, "") => (only, only),
            (first, rest) => (first, rank(rest.strip_prefix('-')?)?.0),
        };
        all.extend((first..=last).take(LONGEST_RANGE as usize));
        if all.len() > LONGEST_RANGE as usize {
            return None;
        }
    }
    Some(all)
}

/// Whether it could be a host's name or address, and is safe to give to a shell.
pub(super) fn is_host(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    name.len() < 254
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(is_plain)
}

//! What a file's name says.

use crate::model::Rank;

/// A name of the form `<prefix><rank>`, with or without an extension.
pub(super) struct Name<'a> {
    pub(super) prefix: &'a str,
    pub(super) digits: &'a str,
    pub(super) is_json: bool,
}

impl<'a> Name<'a> {
    /// With `prefix`, what follows it is the rank, even if the prefix itself ends in digits.
    pub(super) fn parse(name: &'a str, prefix: Option<&str>) -> Option<Self> {
        let has_extension = |(_, extension): &(&str, &str)| {
            ["json", "pkl", "pickle"].iter().any(|known| extension.eq_ignore_ascii_case(known))
        };
        let (stem, extension) = name.rsplit_once('.').filter(has_extension).unwrap_or((name, ""));
        let rest = stem.strip_prefix(prefix.unwrap_or_default())?;
        let count = rest.bytes().rev().take_while(u8::is_ascii_digit).count();
        let (prefix, digits) = stem.split_at(stem.len() - count);
        (count > 0).then_some(Self {
            prefix,
            digits,
            is_json: extension.eq_ignore_ascii_case("json"),
        })
    }

    pub(super) fn rank(&self) -> Option<Rank> {
        Rank::checked(self.digits.parse::<u64>().ok()?)
    }

    /// The prefix without its numbers, which are often a host's.
    pub(super) fn family(&self) -> String {
        self.prefix.replace(|character: char| character.is_ascii_digit(), "")
    }
}

pub(super) fn absurd_rank() -> String {
    format!("the rank in its name is not below the limit of {}", Rank::LIMIT)
}

/// The name that a `py_traceback` file's dump has.
pub(super) fn dump_of_traceback(name: &str) -> Option<String> {
    let (before, after) = name.split_once("py_traceback")?;
    let joined = format!(
        "{}{}",
        before,
        after.trim_start_matches('_').split('.').next().unwrap_or_default()
    );
    Some(joined.trim_end_matches(['_', '.', '-']).to_owned())
}

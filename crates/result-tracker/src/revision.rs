use chrono::DateTime;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A commit that was measured.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Revision {
    /// Its full hash, or whatever else it was called.
    pub commit: String,
    /// When it was committed, in RFC 3339.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    /// The first line of its message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The hashes of its parents, which order commits where dates do not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parents: Vec<String>,
    /// How many commits lead up to it. That orders those of one date, where a parent is lacking.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u64>,
    /// Its page on the web.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Whether the files had changes that are not in the commit.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_modified: bool,
}

impl Revision {
    /// A commit as it is, whose parents are not known.
    pub fn new(commit: &str, date: Option<&str>, subject: Option<&str>) -> Self {
        Self {
            commit: commit.to_owned(),
            date: date.map(str::to_owned),
            subject: subject.map(str::to_owned),
            ..Self::default()
        }
    }

    /// The start of a hash, or all of any other name.
    pub fn short(&self) -> &str {
        if self.is_hash() { &self.commit[..self.commit.len().min(10)] } else { &self.commit }
    }

    /// Whether `commit` looks like a hash of git's.
    pub fn is_hash(&self) -> bool {
        self.commit.len() >= 7 && self.commit.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    /// Its date in seconds since 1970, if it has a valid one.
    pub fn timestamp(&self) -> Option<i64> {
        Some(DateTime::parse_from_rfc3339(self.date.as_deref()?).ok()?.timestamp())
    }
}

//! Where, when and how results were measured.

use std::fmt;
use std::str::FromStr;

use chrono::{SecondsFormat, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Revision;

/// One invocation on one machine. Results that were resumed or merged have several.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Origin {
    /// When it began, in RFC 3339. Sides that ran in turn have the same text.
    pub started: String,
    /// Where it ran.
    pub machine: Machine,
    /// Which of two sides these results are.
    pub role: Option<Role>,
    /// Which part of the runnables it ran, if not all.
    pub shard: Option<Shard>,
    /// A digest of the suites, binaries and flags that the shards have in common.
    pub shard_set: Option<String>,
    /// Each runnable's name, and its command line.
    pub commands: Vec<(String, String)>,
    /// What reports call this side, if it has a name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side: Option<String>,
    /// The name and value of each parameter that made this side.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<(String, String)>,
    /// The commit that was measured, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<Revision>,
    /// The flags with which `run-perf` built and ran that, if it did.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recipe: Vec<String>,
}

impl Origin {
    /// An invocation that begins now, on the machine of this name and with these [facts](Machine::facts).
    pub fn now(host: String, facts: Vec<(String, String)>) -> Self {
        let started = Utc::now().to_rfc3339_opts(SecondsFormat::Micros, true);
        Self { started, machine: Machine { host, facts }, ..Self::default() }
    }
}

/// A machine, as far as it bears on timings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Machine {
    /// Its name.
    pub host: String,
    /// A label and a value for each fact, to show to people.
    pub facts: Vec<(String, String)>,
}

impl Machine {
    /// The label of the fact that names the processor.
    pub const CPU: &str = "CPU";
    /// That of the number of cores.
    pub const CORES: &str = "Cores";
}

/// One of two sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// The secondary side.
    Baseline,
    /// The primary side.
    Candidate,
}

/// One of several parts of the runnables. It parses from, and displays as, `2/8`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: u32,
    count: u32,
}

/// A text does not name a shard.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a shard is I/N, where I is from 1 to N, and N is at most {}", Shard::MOST)]
#[non_exhaustive]
pub struct BadShard;

impl Shard {
    const MOST: u32 = 50_000;

    /// The `index`th of `count`, from 1.
    pub fn new(index: u32, count: u32) -> Result<Self, BadShard> {
        let is_valid = (1..=count).contains(&index) && count <= Self::MOST;
        is_valid.then_some(Self { index, count }).ok_or(BadShard)
    }

    /// Its number, from 1.
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many shards there are.
    pub fn count(self) -> u32 {
        self.count
    }

    /// Whether it has the runnable at this place, from 0. They are dealt out in turn, as
    /// neighbours tend to take equally long.
    pub fn has(self, place: usize) -> bool {
        place % self.count as usize + 1 == self.index as usize
    }
}

impl FromStr for Shard {
    type Err = BadShard;

    fn from_str(text: &str) -> Result<Self, BadShard> {
        let (index, count) = text.split_once('/').ok_or(BadShard)?;
        let number = |text: &str| text.trim().parse().map_err(|_| BadShard);
        Self::new(number(index)?, number(count)?)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = BadShard;

    fn try_from(text: String) -> Result<Self, BadShard> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

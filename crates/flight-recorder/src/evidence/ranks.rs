//! Which number in the dumps' paths is the rank. A dump itself does not say whose it is.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::LoadError;
use super::replicas::has_member;
use crate::model::Rank;
use crate::read::RawDump;

/// A number after one of these is something else.
const OTHER_THINGS: [&str; 26] = [
    "gpu", "cuda", "npu", "xpu", "device", "dev", "local", "pid", "of", "node", "host", "attempt",
    "try", "restart", "run", "job", "step", "iter", "epoch", "port", "size", "world", "ws", "v",
    "replica", "stage",
];
/// After one of these, `rank` means the place on a host or in a group.
const OTHER_RANKS: [&str; 12] =
    ["local", "node", "group", "host", "tp", "pp", "dp", "cp", "ep", "mp", "l", "replica"];
const MOST_NUMBERS: usize = 8;

/// One way to find the rank in a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule<'a> {
    /// All of the name after the user's prefix.
    AfterPrefix(&'a str),
    /// The last number that follows the word `rank`, or else that which ends the name.
    Usual,
    /// The number that ends the name, as PyTorch adds it.
    Last,
    /// The number with so many others after it.
    FromEnd(usize),
}

/// A path below the folder that all dumps are in.
pub(super) struct Place {
    folders: String,
    stem: String,
    /// For one dump alone, that folder's own name may hold the rank.
    top: String,
}

struct Number {
    value: u64,
    meaning: Meaning,
    ends_the_name: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Rank,
    Other,
    Unknown,
}

/// The deepest folder that holds all the paths.
pub(super) fn common_folder<'a>(paths: impl Iterator<Item = &'a Path>) -> PathBuf {
    let shared = |a: &'a Path, b: &'a Path| {
        a.ancestors().find(|it| b.starts_with(it)).unwrap_or(Path::new(""))
    };
    paths.filter_map(Path::parent).reduce(shared).unwrap_or(Path::new("")).to_owned()
}

impl Place {
    pub(super) fn new(path: &Path, stem: &str, top: &Path) -> Self {
        let folders = path.strip_prefix(top).unwrap_or(path).parent().unwrap_or(Path::new(""));
        let top = top.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { folders: folders.to_string_lossy().into_owned(), stem: stem.to_owned(), top }
    }

    /// The number may be too large to be a rank.
    pub(super) fn rank(&self, rule: Rule) -> Option<u64> {
        if let Rule::AfterPrefix(prefix) = rule {
            let digits = self.stem.strip_prefix(prefix)?;
            let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
            return is_number.then(|| digits.parse().unwrap_or(u64::MAX));
        }
        let own = numbers(&format!("{}/{}", self.folders, self.stem));
        let labelled = |numbers: &[Number]| {
            numbers.iter().rfind(|it| it.meaning == Meaning::Rank).map(|it| it.value)
        };
        let last = own.last().filter(|it| it.ends_the_name);
        match rule {
            Rule::Usual => {
                labelled(&own).or(last.map(|it| it.value)).or_else(|| labelled(&numbers(&self.top)))
            }
            Rule::FromEnd(later) => own
                .iter()
                .rev()
                .nth(later)
                .filter(|it| it.meaning != Meaning::Other)
                .map(|it| it.value),
            _ => last.filter(|it| it.meaning != Meaning::Other).map(|it| it.value),
        }
    }

    /// Whether the usual rule has found only a number that is said to be something else.
    fn has_only_another_number(&self) -> bool {
        let own = numbers(&format!("{}/{}", self.folders, self.stem));
        own.iter().all(|it| it.meaning != Meaning::Rank)
            && own.last().is_some_and(|it| it.meaning == Meaning::Other)
    }
}

fn numbers(path: &str) -> Vec<Number> {
    let lower = path.to_ascii_lowercase();
    let is_separator = |it: char| "_-.= ".contains(it);
    let mut numbers = Vec::new();
    let mut rest = lower.as_str();
    while let Some(start) = rest.find(|it: char| it.is_ascii_digit()) {
        let length = rest[start..].bytes().take_while(u8::is_ascii_digit).count();
        let before = rest[..start].rsplit('/').next().unwrap_or_default();
        let mut words = before.trim_end_matches(is_separator).rsplit(is_separator);
        let word = words.next().unwrap_or_default();
        let meaning = match word.strip_suffix("rank") {
            Some("") if words.next().is_some_and(|it| OTHER_RANKS.contains(&it)) => Meaning::Other,
            Some(kind) if OTHER_RANKS.contains(&kind) => Meaning::Other,
            Some(_) => Meaning::Rank,
            None if OTHER_THINGS.contains(&word) => Meaning::Other,
            None => Meaning::Unknown,
        };
        let value = rest[start..start + length].parse().unwrap_or(u64::MAX);
        rest = &rest[start + length..];
        numbers.push(Number { value, meaning, ends_the_name: rest.is_empty() });
    }
    numbers
}

/// The rule that gives most dumps a rank of their own which their groups have.
pub(super) fn choose_rule(dumps: &[(&Path, Place, &RawDump)]) -> Result<Rule<'static>, LoadError> {
    let configs = dumps.iter().flat_map(|(.., raw)| &raw.configs);
    let world = configs.map(|config| config.members.len() as u32).max();
    let rule = best_rule(dumps, world)?;
    let mut ranks = Vec::from_iter(dumps.iter().filter_map(|(_, place, _)| place.rank(rule)));
    ranks.sort_unstable();
    ranks.dedup();
    if world > Some(1) && ranks.into_iter().eq(1..=u64::from(world.unwrap_or(0))) {
        let reason = "is one of a set that is numbered from 1, and ranks count from 0";
        return Err(LoadError::AmbiguousNames { path: dumps[0].0.to_owned(), reason });
    }
    Ok(rule)
}

/// `world` is the size of the largest group that is listed.
fn best_rule(
    dumps: &[(&Path, Place, &RawDump)],
    world: Option<u32>,
) -> Result<Rule<'static>, LoadError> {
    let ranks_by = |rule: Rule| Vec::from_iter(dumps.iter().map(|(_, place, _)| place.rank(rule)));
    // Without a list of members, only its size shows that a number is a process id or a time.
    let limit = u64::from(world.unwrap_or(0)).max(2 * dumps.len() as u64);
    let fitting = |ranks: &[Option<u64>], limit: u64| {
        let own = ranks.iter().zip(dumps).filter_map(|(rank, (.., raw))| {
            Rank::checked((*rank).filter(|&rank| rank < limit)?)
                .filter(|&rank| has_member(raw, rank))
        });
        own.collect::<FxHashSet<Rank>>().len()
    };
    let usual = ranks_by(Rule::Usual);
    let is_guess = dumps.iter().any(|(_, place, _)| place.has_only_another_number());
    let usual_count = fitting(&usual, u64::MAX);
    if usual_count == dumps.len() && !is_guess {
        return Ok(Rule::Usual);
    }

    let rules = [Rule::Last].into_iter().chain((0..MOST_NUMBERS).map(Rule::FromEnd));
    let mut others = Vec::from_iter(rules.map(|rule| (rule, ranks_by(rule))));
    let best = others.iter().map(|(_, ranks)| fitting(ranks, limit)).max().unwrap_or(0);
    let ambiguous = |reason| Err(LoadError::AmbiguousNames { path: dumps[0].0.to_owned(), reason });
    if best == 0 || best < usual_count || (best == usual_count && !is_guess) {
        let distinct = FxHashSet::from_iter(&usual).len();
        return if usual.iter().all(Option::is_none) {
            ambiguous("has no rank in its path")
        } else if is_guess
            && distinct < dumps.len()
            && world.is_some_and(|world| world as usize > distinct)
        {
            ambiguous("is numbered by something other than the rank, such as its place on a host")
        } else {
            Ok(Rule::Usual)
        };
    }
    others.retain(|(_, ranks)| fitting(ranks, limit) == best);
    let (rule, ranks) = &others[0];
    if *rule != Rule::Last && others.iter().any(|(_, own)| own != ranks) {
        return ambiguous("has several numbers in its path that could be the rank");
    }
    Ok(*rule)
}

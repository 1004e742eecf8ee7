//! The user's file of hosts.

use std::collections::BTreeSet;
use std::iter::repeat_n;
use std::path::Path;

use super::LoadError;
use super::hosts::{Hosts, is_host};
use crate::model::Rank;

const LARGEST: u64 = 64 << 20;
const FORMS: &str = "expected `HOST`, `HOST slots=N` or `RANK HOST`, in one form on every line; `scontrol show hostnames` expands a range of hosts";

/// A line's number, and what is wrong with it.
type Fault = (usize, String);

enum Line<'a> {
    /// With how many ranks it has, if that is given.
    Listed(&'a str, Option<u32>),
    /// With its first and its last rank.
    Placed(&'a str, (u32, u32)),
}

/// Reads lines of `RANK HOST`, or a list of hosts in the order of their ranks.
pub(crate) fn read(path: &Path, world_size: u32) -> Result<Hosts, LoadError> {
    let text = text_file::read(path, LARGEST)
        .map_err(|cause| LoadError::HostsUnreadable(cause.to_string()))?;
    parse(&text, world_size).map_err(|(line, reason)| LoadError::Hosts {
        path: path.to_owned(),
        line,
        reason,
    })
}

fn parse(text: &str, world_size: u32) -> Result<Hosts, Fault> {
    let (mut hosts, mut listed) = (Hosts::new(), Vec::new());
    for (number, text) in (1..).zip(text.lines()) {
        let content = text.split('#').next().unwrap_or_default();
        let words = Vec::from_iter(content.split([' ', '\t', ',']).filter(|word| !word.is_empty()));
        match line(&words) {
            _ if words.is_empty() => {}
            Some(Line::Listed(host, slots)) if hosts.is_empty() => listed.push((host, slots)),
            Some(Line::Placed(host, (first, last))) if listed.is_empty() => {
                for rank in (first..=last.min(first.max(world_size))).map(Rank) {
                    if hosts.insert(rank, host.to_owned()).is_some_and(|earlier| earlier != host) {
                        return Err((number, format!("rank {rank} already has another host")));
                    }
                }
            }
            _ => return Err((number, FORMS.to_owned())),
        }
    }
    // With a launcher on each node, `srun --label hostname` numbers the nodes.
    let are_nodes = hosts.len() < world_size as usize
        && hosts.keys().copied().eq((0..hosts.len() as u32).map(Rank))
        && BTreeSet::from_iter(hosts.values()).len() == hosts.len();
    if !are_nodes && !hosts.is_empty() {
        return Ok(hosts);
    }
    listed.extend(hosts.values().map(|host| (host.as_str(), None)));
    share_out(&listed, world_size)
}

fn line<'a>(words: &[&'a str]) -> Option<Line<'a>> {
    let line = match *words {
        [host] => Line::Listed(host, None),
        [host, slots] if slots.starts_with("slots=") => {
            Line::Listed(host, Some(slots[6..].parse().ok()?))
        }
        [first, second] => match (span(first), span(second)) {
            (Some(ranks), None) => Line::Placed(second, ranks),
            (None, Some(ranks)) => Line::Placed(first, ranks),
            _ => return None,
        },
        _ => return None,
    };
    let (Line::Listed(host, _) | Line::Placed(host, _)) = line;
    is_host(host).then_some(line)
}

/// `3`, `0-7`, or the `3:` of `srun --label hostname`.
fn span(word: &str) -> Option<(u32, u32)> {
    let word = word.strip_suffix(':').unwrap_or(word);
    let (first, last) = word.split_once('-').unwrap_or((word, word));
    let [first, last] = [first, last].map(|number| Rank::checked(number.parse::<u64>().ok()?));
    Some((first?.0, last?.0))
}

fn share_out(listed: &[(&str, Option<u32>)], world_size: u32) -> Result<Hosts, Fault> {
    let count = listed.len();
    if count == 0 {
        return Err((1, "it names no host".to_owned()));
    } else if listed.iter().any(|(_, slots)| slots.is_none())
        && !(world_size as usize).is_multiple_of(count)
    {
        return Err((
            1,
            format!(
                "{world_size} ranks cannot be shared among {count} hosts; write `0-7 HOST` on each line"
            ),
        ));
    }
    let share =
        |slots: Option<u32>| slots.map_or(world_size as usize / count, |slots| slots as usize);
    let in_order = listed.iter().flat_map(|&(host, slots)| repeat_n(host, share(slots)));
    Ok((0..world_size).map(Rank).zip(in_order.map(str::to_owned)).collect())
}

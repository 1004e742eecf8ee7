//! The user's file of hosts.

use std::collections::BTreeSet;
use std::iter::repeat_n;
use std::path::Path;

use super::LoadError;
use super::hosts::{Hosts, LARGEST_HOST, is_host};
use crate::model::{Job, Rank};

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
pub(crate) fn read(path: &Path, job: &Job) -> Result<Hosts, LoadError> {
    let text = text_file::read(path, LARGEST)
        .map_err(|cause| LoadError::HostsUnreadable(cause.to_string()))?;
    parse(&text, job).map_err(|(line, reason)| LoadError::Hosts {
        path: path.to_owned(),
        line,
        reason,
    })
}

fn parse(text: &str, job: &Job) -> Result<Hosts, Fault> {
    let world_size = job.world_size();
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
        check(&hosts, hosts.values().map(String::as_str), job)?;
        return Ok(hosts);
    }
    listed.extend(hosts.values().map(|host| (host.as_str(), None)));
    share_out(&listed, job)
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

fn share_out(listed: &[(&str, Option<u32>)], job: &Job) -> Result<Hosts, Fault> {
    let (count, world_size) = (listed.len(), job.world_size() as usize);
    let with_share = |share: usize| {
        let slots = |slots: Option<u32>| slots.map_or(share, |slots| slots as usize);
        let in_order = listed.iter().flat_map(|&(host, own)| repeat_n(host, slots(own)));
        let hosts = (0..job.world_size()).map(Rank).zip(in_order.map(str::to_owned)).collect();
        check(&hosts, listed.iter().map(|(host, _)| *host), job).map(|()| hosts)
    };
    let refused = |cause: String| Err((1, format!("{cause}; write `0-7 HOST` on each line")));
    if count == 0 {
        return Err((1, "it names no host".to_owned()));
    } else if listed.iter().all(|(_, slots)| slots.is_some()) {
        return with_share(0);
    } else if job.is_world_size_known() && !world_size.is_multiple_of(count) {
        return refused(format!("{world_size} ranks cannot be shared among {count} hosts"));
    } else if job.is_world_size_known() {
        return with_share(world_size / count);
    }
    // Higher ranks may have printed nothing, so each host may have more.
    let least = world_size.div_ceil(count);
    let mut fitting =
        (least..=least.max(LARGEST_HOST as usize)).filter_map(|it| with_share(it).ok());
    match fitting.next() {
        Some(first) if fitting.all(|other| other == first) => Ok(first),
        Some(_) => refused("nothing says how many ranks the job has, or each host".to_owned()),
        None => with_share(least),
    }
}

/// The job may have other names for its hosts, such as those of pods. If it has one of the file's
/// `names` for another rank, then the file is in another order, or of another job.
fn check<'a>(hosts: &Hosts, names: impl Iterator<Item = &'a str>, job: &Job) -> Result<(), Fault> {
    let names = BTreeSet::from_iter(names.map(short));
    for (rank, given) in hosts {
        if let Some(known) = job.host(*rank)
            && short(known) != short(given)
            && names.contains(short(known))
        {
            return Err((
                1,
                format!("it puts rank {rank} on {given}, but that rank ran on {known}"),
            ));
        }
    }
    Ok(())
}

/// Without its domain.
fn short(host: &str) -> &str {
    let first = host.split('.').next().unwrap_or(host);
    if first.parse::<u8>().is_ok() { host } else { first }
}

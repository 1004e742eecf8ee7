//! Which host each rank ran on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::names::Name;
use super::ranks::common_folder;
use crate::model::{Job, Rank};

pub(crate) type Hosts = BTreeMap<Rank, String>;

/// No host has more ranks.
pub(super) const LARGEST_HOST: u32 = 256;
/// A name that starts so is a host's, whichever ranks it has.
const HOST_WORDS: [&str; 8] = ["node", "host", "pod", "ip-", "dgx", "compute", "server", "nid"];
/// A name with one of these words parts the ranks in some other way.
const OTHER_WORDS: [&str; 36] = [
    "rank", "ranks", "attempt", "run", "job", "slurm", "step", "try", "restart", "replica", "pid",
    "local", "stage", "pp", "dp", "tp", "part", "shard", "batch", "set", "copy", "old", "new",
    "group", "dump", "dumps", "log", "logs", "stdout", "stderr", "out", "err", "output", "trace",
    "first", "second",
];

/// Whether it could be a host's name or address, and is safe to give to a shell.
pub(crate) fn is_host(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    let is_name =
        name.starts_with(|first: char| first.is_ascii_alphanumeric()) && name.bytes().all(is_plain);
    (is_name && name.len() < 254) || name.parse::<std::net::Ipv6Addr>().is_ok()
}

/// Each source overrules those before it.
pub(crate) fn of_job(job: &Job) -> Hosts {
    let mut hosts =
        from_paths(&Vec::from_iter(job.dumps.iter().map(|dump| (dump.path(), dump.rank))));
    if let Some(log) = &job.log {
        if hosts.is_empty() {
            let files = log
                .files
                .iter()
                .flat_map(|(path, ranks)| ranks.iter().map(|&it| (&**path, Rank(it))));
            hosts = from_paths(&Vec::from_iter(files));
        }
        // A folder may call a host otherwise than its log does, and then it would count as two.
        let aliases = log
            .hosts
            .iter()
            .filter_map(|(&rank, host)| Some((hosts.get(&Rank(rank))?.clone(), host)));
        let aliases = BTreeMap::from_iter(aliases);
        for host in hosts.values_mut() {
            if let Some(&logged) = aliases.get(host) {
                host.clone_from(logged);
            }
        }
        hosts.extend(log.hosts.iter().map(|(&rank, host)| (Rank(rank), host.clone())));
    }
    hosts.extend(
        job.live.iter().flat_map(|live| &live.ranks).map(|own| (own.rank, own.host.clone())),
    );
    fill_rows(&mut hosts, job.world_size(), job.is_world_size_known());
    hosts
}

/// A folder, or a part of the files' names, that is the same for a row of ranks.
fn from_paths(files: &[(&Path, Rank)]) -> Hosts {
    let top = common_folder(files.iter().map(|(path, _)| *path));
    let parts = |path: &Path| {
        let folders = path.strip_prefix(&top).unwrap_or(path).parent().into_iter().flatten();
        let mut parts = Vec::from_iter(folders.map(|name| plain(&name.to_string_lossy())));
        parts.extend(plain(&Name::of(path).stem).split('_').map(str::to_owned));
        parts
    };
    let all = Vec::from_iter(files.iter().map(|(path, rank)| (parts(path), *rank)));
    let shortest = all.iter().map(|(parts, _)| parts.len()).min().unwrap_or(0);
    let at = |place: usize| {
        let mut hosts = BTreeMap::new();
        let is_one_each = all
            .iter()
            .all(|(parts, rank)| *hosts.entry(*rank).or_insert(&parts[place]) == &parts[place]);
        let names = Vec::from_iter(hosts.values().map(|name| name.as_str()));
        (is_one_each && are_hosts(&names))
            .then(|| hosts.into_iter().map(|(rank, name)| (rank, name.clone())).collect())
    };
    (0..shortest).find_map(at).unwrap_or_default()
}

/// Without the extensions of archives and logs.
fn plain(mut name: &str) -> String {
    const EXTENSIONS: [&str; 9] = ["gz", "zst", "tar", "tgz", "zip", "log", "out", "err", "txt"];
    while let Some((stem, _)) = name.rsplit_once('.').filter(|(_, last)| EXTENSIONS.contains(last))
    {
        name = stem;
    }
    name.to_owned()
}

/// `names` are in the order of their ranks.
fn are_hosts(names: &[&str]) -> bool {
    let distinct = BTreeSet::from_iter(names.iter().copied());
    let is_name = |name: &&str| {
        let lower = name.to_ascii_lowercase();
        let mut words = lower.split(|it: char| !it.is_ascii_alphabetic());
        let is_address = name.parse::<std::net::Ipv4Addr>().is_ok();
        is_host(name)
            && (is_address
                || name.starts_with(|it: char| it.is_ascii_alphabetic()) && name.len() > 1)
            && !words.any(|word| OTHER_WORDS.contains(&word))
    };
    if distinct.len() < 2 || !distinct.iter().all(is_name) {
        return false;
    }
    let is_called_host =
        distinct.iter().all(|name| HOST_WORDS.iter().any(|word| name.contains(word)));
    // `gpu3` may be a device, and `gpu029` a host. A device has one rank, or one on each host.
    let rows = names.chunk_by(|a, b| a == b).count();
    is_called_host || (rows == distinct.len() && rows < names.len())
}

/// Launchers give each host a row of equally many ranks. So the hosts of some ranks can settle others'.
fn fill_rows(hosts: &mut Hosts, world_size: u32, is_size_known: bool) {
    let mut spans: BTreeMap<&str, (u32, u32)> = BTreeMap::new();
    for (rank, host) in hosts.iter() {
        spans.entry(host).or_insert((rank.0, rank.0)).1 = rank.0;
    }
    if hosts.len() >= world_size as usize {
        return;
    }
    let rows_of = |size: u32| {
        let mut rows = BTreeMap::new();
        let fits = (!is_size_known || world_size.is_multiple_of(size))
            && spans.iter().all(|(host, (first, last))| {
                first / size == last / size && rows.insert(first / size, *host).is_none()
            });
        fits.then_some((size, rows))
    };
    let layouts = Vec::from_iter((1..=LARGEST_HOST.min(world_size)).filter_map(rows_of));
    let settled = |rank: u32| {
        let mut answers = layouts.iter().map(|(size, rows)| rows.get(&(rank / size)));
        let first = answers.next()??;
        answers.all(|other| other == Some(first)).then(|| (Rank(rank), (*first).to_owned()))
    };
    let more = Vec::from_iter((0..world_size).filter_map(settled));
    hosts.extend(more);
}

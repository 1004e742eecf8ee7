//! The lines that say how many ranks a job has, and where they run.

use super::text::{after, is_host, number, number_after, rank, rank_after, ranks};
use crate::event::Fact;

pub(super) fn read(text: &str) -> Vec<Fact> {
    if let Some(mapping) = after(text, "global_rank_mapping=") {
        return deepspeed_hosts(mapping);
    }
    let banner = text.contains("OMP_NUM_THREADS environment").then_some(Fact::Banner);
    let fact = banner
        .or_else(|| communicator(text))
        .or_else(|| ray_worker(text))
        .or_else(|| only_host(text))
        .or_else(|| world_size(text));
    Vec::from_iter(fact)
}

/// `gpu218:391371:391461 [1] NCCL INFO ncclCommInitRank comm 0x55 rank 1 nranks 16`.
fn communicator(text: &str) -> Option<Fact> {
    let (process, message) = text.split_once(" NCCL INFO ")?;
    let mut parts = process.split_whitespace().rev().nth(1)?.split(':');
    let (host, pid) = (parts.next().filter(|it| is_host(it))?, parts.next()?.parse().ok()?);
    let (place, size) = (rank_after(message, " rank ")?, rank_after(message, " nranks ")?);
    // The same words end the line that destroys it.
    (message.contains("Init ") && place < size).then(|| Fact::Communicator {
        host: host.to_owned(),
        pid,
        place,
        size,
    })
}

/// `defaultdict(<class 'list'>, {'gpu1': [0, 1], 'gpu2': [2, 3]})`.
fn deepspeed_hosts(mapping: &str) -> Vec<Fact> {
    let placed = |item: &str| {
        let (host, list) = item.split_once("': [")?;
        let host = host.rsplit('\'').next().filter(|it| is_host(it))?.to_owned();
        Some(Fact::Placed { host, ranks: ranks(list)?, pid: None })
    };
    mapping.split(']').filter_map(placed).collect()
}

/// `- (node_id=1f, ip=192.0.2.11, pid=153923) world_rank=14, local_rank=6`.
fn ray_worker(text: &str) -> Option<Fact> {
    let rank = rank_after(text, "world_rank=")?;
    let host = after(text, "ip=")?.split([',', ')']).next().filter(|it| is_host(it))?.to_owned();
    Some(Fact::Placed { host, ranks: vec![rank], pid: number_after(text, "pid=") })
}

/// Scripts often print Slurm's variables.
fn only_host(text: &str) -> Option<Fact> {
    let value = after(text, "SLURM_JOB_NODELIST").or_else(|| after(text, "SLURM_NODELIST"))?;
    let host = value.trim_start_matches([' ', ':', '=']).trim_end();
    is_host(host).then(|| Fact::OnlyHost(host.to_owned()))
}

/// Not `local_world_size`, or that of a tensor-parallel group.
fn world_size(text: &str) -> Option<Fact> {
    let lower = text.to_ascii_lowercase().replace("world size", "world_size");
    let size = lower.match_indices("world_size").find_map(|(at, name)| {
        let before = lower[..at].trim_end_matches("dist_");
        let is_qualified = before.ends_with(|it: char| it.is_ascii_alphanumeric() || it == '_')
            || ["local ", "parallel ", "group "].iter().any(|word| before.ends_with(word));
        let value = lower[at + name.len()..].trim_start_matches([' ', ':', '=', '.', '"', '\'']);
        let is_whole = !number::<u32>(value)?.1.starts_with(['.', '*', 'x']);
        rank(value).filter(|_| is_whole && !is_qualified)
    });
    size.map(|(size, _)| Fact::WorldSize(size))
}

//! A straggler is the rank that comes late again and again, and hardly ever waits itself.
//!
//! A rank that only hands on another's delay has waited for it first, in some other group.

use std::time::Duration;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::clocks::{self, Reading};
use super::members::{self, Member};
use super::waiting::{self, Share};
use crate::model::{Direction, Dump, Entry, GroupId, Job, Role, Unseen};

/// Its peers must wait longer than it by this share of the job's time.
const LEAST_COST: f64 = 0.2;
/// The same where a device has timed its operations, which is more exact.
const LEAST_TIMED_COST: f64 = 0.1;
/// Its lateness, less the worst few times, must be this share of the job's time.
const LEAST_REPEATED: f64 = 0.08;
/// Start-up and a checkpoint may each be slow once.
const WORST_FEW: usize = 2;

/// It must be markedly late this often at one line.
const LEAST_TIMES: usize = 4;
const LEAST_FOR_NEIGHBOURS: usize = 4;

pub(crate) struct Slow<'a> {
    /// Its last call from the line to which it comes latest.
    pub(crate) entry: Entry<'a>,
    /// How often it was markedly late there, and by how much as a rule.
    pub(crate) times: usize,
    pub(crate) by: Duration,
    /// The share of the job's time that its peers lose.
    pub(crate) cost: f64,
    pub(crate) is_on_device: bool,
    /// Whether it has messages whose waiting times are unknown.
    pub(crate) may_wait_unseen: bool,
    /// Whether it is slow only under one reading of the clocks.
    pub(crate) depends_on_clocks: bool,
    /// The share of the time in which it waits itself.
    waiting: f64,
}

pub(crate) fn slow_ranks(job: &Job) -> Vec<Slow<'_>> {
    let groups: Vec<GroupId> = job.comparable_groups().collect();
    let groups: Vec<Vec<Member>> =
        groups.par_iter().filter_map(|&group| members::of(job, group)).collect();
    let offsets = clocks::offsets(job.dumps.len(), &groups, Reading::ClocksDiffer);
    let other_offsets = clocks::offsets(job.dumps.len(), &groups, Reading::ClocksAgree);
    let mut slow = with_offsets(job, &groups, &offsets);
    if other_offsets.iter().zip(&offsets).all(|(a, b)| (a - b).abs() < clocks::SYNCHRONISED) {
        return slow;
    }

    let mut otherwise = with_offsets(job, &groups, &other_offsets);
    for own in &mut slow {
        own.depends_on_clocks =
            !otherwise.iter().any(|other| other.entry.rank() == own.entry.rank());
    }
    // A clock belongs to a host. So one rank that lags its neighbours is late, unless each has a host of its own.
    if let [only] = &mut otherwise[..]
        && job.dumps.len() >= LEAST_FOR_NEIGHBOURS
        && slow.iter().all(|own| own.depends_on_clocks)
        && only.entry.completed_after().is_some()
    {
        only.depends_on_clocks = true;
        slow.splice(0..0, otherwise);
    }
    slow
}

fn with_offsets<'a>(job: &'a Job, groups: &[Vec<Member>], offsets: &[f64]) -> Vec<Slow<'a>> {
    let shares: Vec<Share> =
        groups.par_iter().flat_map_iter(|members| waiting::in_group(members, offsets)).collect();
    let mut by_rank: Vec<Vec<&Share>> = vec![Vec::new(); job.dumps.len()];
    for share in &shares {
        by_rank[share.position].push(share);
    }
    let paces: Vec<Pace> =
        job.dumps.iter().zip(&by_rank).map(|(dump, shares)| Pace::of(dump, shares)).collect();
    let judge = |position| judge(job, position, &by_rank[position], &paces);
    let mut slow: Vec<Slow> = (0..job.dumps.len()).filter_map(judge).collect();
    // One that waits markedly more than another straggler is handing on that one's delay.
    let least_waiting = slow.iter().map(|slow| slow.waiting).fold(f64::INFINITY, f64::min);
    slow.retain(|slow| slow.waiting - least_waiting <= slow.cost / 4.0);
    slow.sort_by(|a, b| b.cost.total_cmp(&a.cost));
    slow
}

struct Pace {
    /// Nanoseconds.
    span: f64,
    /// The share of that time in which it waited.
    waiting: f64,
    /// Pipeline stages differ in their work, and in their routes of messages.
    routes: Vec<String>,
    may_wait_unseen: bool,
}

impl Pace {
    fn of(dump: &Dump, shares: &[&Share]) -> Self {
        let from = shares.iter().map(|share| share.span.0).min().unwrap_or(0);
        let to = shares.iter().map(|share| share.span.1).max().unwrap_or(0);
        let mut waits: Vec<f64> =
            shares.iter().flat_map(|share| share.waits.iter().copied()).collect();
        let mut may_wait_unseen = dump.unseen != Unseen::NoSign;
        for record in dump.records.iter().filter(|record| (from..=to).contains(&record.created)) {
            let call = &dump.site(record).call;
            let is_message = record.role == Role::Message;
            let ends_messages = record.role == Role::BatchEnd && record.p2p_seq > 0;
            if (is_message || ends_messages) && !record.duration.is_nan() {
                waits.push(f64::from(record.duration));
            } else if is_message && call.is_on_host() && !record.completed.is_nan() {
                let is_receive = call.direction == Some(Direction::Receive);
                waits.extend(is_receive.then_some(f64::from(record.completed)));
            } else if is_message && call.direction != Some(Direction::Send) {
                may_wait_unseen |= !shares.iter().any(|share| share.is_timed);
            }
        }
        let messages = dump.sites.iter().filter(|site| site.call.direction.is_some());
        let mut routes: Vec<String> =
            messages.map(|site| site.call.operation().to_owned()).collect();
        routes.sort_unstable();
        routes.dedup();

        let mut waited: f64 = waits.iter().sum();
        let mut span = to.saturating_sub(from).max(1) as f64;
        // One long pause, as for a checkpoint, would hide all else.
        let longest_pause = dump
            .records
            .windows(2)
            .filter(|pair| pair[0].created >= from && pair[1].created <= to)
            .map(|pair| pair[1].created.saturating_sub(pair[0].created))
            .max()
            .unwrap_or(0) as f64;
        if longest_pause > span / 3.0 && longest_pause < span {
            span -= longest_pause;
            let longest_wait = waits.iter().copied().fold(0.0, f64::max);
            waited -= if longest_wait > longest_pause / 2.0 { longest_wait } else { 0.0 };
        }
        Self { span, waiting: waited / span, routes, may_wait_unseen }
    }
}

fn judge<'a>(job: &'a Job, position: usize, shares: &[&Share], paces: &[Pace]) -> Option<Slow<'a>> {
    let own = &paces[position];
    let total = |share: &Share| share.late.iter().map(|late| late.0).sum::<f64>();
    let worst = shares.iter().max_by(|a, b| total(a).total_cmp(&total(b)))?;
    let mut delays: Vec<f64> = worst.late.iter().map(|late| late.0).collect();
    delays.sort_by(|a, b| b.total_cmp(a));
    if delays.iter().skip(WORST_FEW).sum::<f64>() < LEAST_REPEATED * own.span {
        return None;
    }

    // Stages of a pipeline come to a shared collective at their own times, and look alike here.
    let group = job.group(worst.group);
    let may_span_stages = group.members.len() == job.dumps.len() + job.missing.len();
    if own.may_wait_unseen && own.routes.iter().all(|route| !route.contains(' ')) && may_span_stages
    {
        return None;
    }
    let peers = group.members.iter().filter_map(|&rank| job.position(rank));
    let does_same_work = |peer: usize| {
        paces[peer].routes == own.routes
            && job.dumps[peer].tracks.len() == job.dumps[position].tracks.len()
    };
    let alike = peers.filter(|&peer| peer != position && does_same_work(peer));
    let mut waiting: Vec<f64> = alike.map(|peer| paces[peer].waiting).collect();
    waiting.sort_by(f64::total_cmp);
    let usual = *waiting.get(waiting.len() / 2)?;
    let cost = usual - own.waiting;
    let least_cost = if worst.is_timed { LEAST_TIMED_COST } else { LEAST_COST };
    if cost < least_cost || own.waiting > usual / 2.0 {
        return None;
    }

    let dump = &job.dumps[position];
    let (index, times, by) =
        worst_site(dump, &worst.late).filter(|(_, times, _)| *times >= LEAST_TIMES)?;
    // The root of a gather waits there alone.
    let before = &dump.site(&dump.records[index.saturating_sub(1)]).call;
    let may_have_gathered =
        before.has_root() && before.outputs().sizes.len() > 1 && !worst.is_timed;
    Some(Slow {
        entry: job.entry(dump, index),
        times,
        by: Duration::from_nanos(by as u64),
        cost: cost.min(1.0),
        is_on_device: worst.is_timed,
        may_wait_unseen: own.may_wait_unseen || may_have_gathered,
        depends_on_clocks: false,
        waiting: own.waiting,
    })
}

/// The last entry from the line with most lateness, how often it was markedly late, and by how much.
fn worst_site(dump: &Dump, late: &[(f64, usize)]) -> Option<(usize, usize, f64)> {
    let mut by_line: FxHashMap<_, (usize, Vec<f64>)> = FxHashMap::default();
    for &(by, index) in late {
        let site = dump.site(&dump.records[index]);
        let (last, delays) =
            by_line.entry((&site.stack, site.call.signature.operation)).or_default();
        *last = index;
        delays.push(by);
    }
    let total = |delays: &[f64]| delays.iter().sum::<f64>();
    let (index, mut delays) =
        by_line.into_values().max_by(|a, b| total(&a.1).total_cmp(&total(&b.1)))?;
    delays.sort_by(|a, b| b.total_cmp(a));
    let marked = delays.get(WORST_FEW).unwrap_or(&delays[0]) / 2.0;
    let times = delays.partition_point(|&by| by >= marked);
    Some((index, times, delays[times / 2]))
}

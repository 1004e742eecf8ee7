//! What a log shows, in words.

use display_text::first_few;
use job_log::{Attempt, Cause, Failure, Quote, Symptom, Timeout};

use super::words::{agreeing, capitalised};
use super::{Finding, Kind, Verdict};
use crate::blame::{Doubt, Logged, Suspicion};
use crate::model::{Job, Rank, name_ranks};

const MOST_QUOTES: usize = 3;
const SIDES_SHOWN: usize = 3;
const UNKNOWN_SIZE: &str = " No line gives the job's size, so a higher rank may be silent.";
const NEXT_TIME: &str = "Next time set TORCH_FR_BUFFER_SIZE=2000 (TORCH_NCCL_TRACE_BUFFER_SIZE before PyTorch 2.8), TORCH_NCCL_DUMP_ON_TIMEOUT=1 and TORCH_FR_DUMP_TEMP_FILE=/shared/run/rank_ (TORCH_NCCL_DEBUG_INFO_TEMP_FILE), and read the dumps with the log.";
const NEXT_TIME_ON_GLOO: &str = "Next time set TORCH_FR_BUFFER_SIZE=2000 and call torch.distributed.debug.start_debug_server(), and use --live before the time-out.";

pub(super) fn verdict(log: &Attempt, case: &Logged) -> Verdict {
    match case {
        Logged::Nothing => Verdict::Inconclusive,
        Logged::Differing(_) => Verdict::Mismatch,
        Logged::Unplaced(_) => Verdict::Hang,
        Logged::Failures(failures) => match failures[0] {
            Failure { cause: Cause::PortDown, .. } if log.has_hung() => Verdict::Hang,
            Failure { is_first: true, is_proven: true, .. } => Verdict::Crash,
            Failure { is_first: true, rank: None, .. } if log.has_ended => Verdict::Crash,
            _ if log.has_hung() => Verdict::Hang,
            _ if log.has_ended || log.has_waiters() => Verdict::Crash,
            // The job may have caught it, and gone on.
            _ => Verdict::Inconclusive,
        },
        _ if log.has_hung() => Verdict::Hang,
        // With no time-out, a rank has gone and not hung.
        _ => Verdict::Crash,
    }
}

/// Fills in a finding's kind, evidence, quotes and place.
pub(super) fn describe<'a>(
    job: &Job,
    log: &'a Attempt,
    case: &Logged<'a>,
    finding: &mut Finding<'a>,
) {
    let (ranks, names) = (&finding.ranks, name_ranks(&finding.ranks));
    let own = || ranks.iter().filter_map(|rank| log.ranks.get(&rank.0));
    let (kind, evidence, mut quotes): (_, _, Vec<&Quote>) = match case {
        Logged::Failures(failures) => {
            let quotes = failures.iter().flat_map(|failure| &failure.quotes).collect();
            let mut evidence = failed(log, failures, ranks);
            if !failures[0].is_proven && !job.is_world_size_known() {
                evidence += UNKNOWN_SIZE;
            }
            (kind_of(failures[0].cause), evidence, quotes)
        }
        Logged::Differing(sides) => {
            let (usual, odd) = (sides[0][0].1, sides[1][0].1);
            finding.place = usual.group.as_ref().map(|group| (group.name.as_str(), usual.seq));
            let kind = if usual.operation == odd.operation {
                Kind::SizeMismatch
            } else {
                Kind::OperationMismatch
            };
            (kind, differing(sides), sides.iter().rev().map(|side| &side[0].1.quote).collect())
        }
        Logged::Behind(waiting) => {
            let counters = own().find_map(|own| own.counters.as_ref());
            let has = agreeing(ranks, "has", "have");
            let last = counters.map_or(0, |it| it.enqueued.max(0));
            let evidence = format!(
                "{}. {} {has} nothing pending, and {has} issued nothing in the default group after #{last}.",
                waits(log, waiting),
                capitalised(&names)
            );
            (
                Kind::StuckRank,
                evidence,
                counters.map(|it| &it.quote).into_iter().chain(first_wait(log)).collect(),
            )
        }
        Logged::Silent(waiting) => {
            let pointing = own()
                .filter_map(|own| own.reported_absent.as_ref().or(own.stuck_watchdog.as_ref()));
            let shows = agreeing(ranks, "shows", "show");
            let mut evidence = format!("{} {shows} no wait in the log.", capitalised(&names));
            if !waiting.is_empty() {
                evidence = format!("{}. {evidence}", waits(log, waiting));
            }
            (Kind::SilentRank, evidence, pointing.take(1).chain(first_wait(log)).collect())
        }
        Logged::AllWaiting { is_one_operation } => {
            let is_whole = *is_one_operation && job.is_world_size_known();
            let mut evidence = format!("{}.", waits(log, ranks));
            if !job.is_world_size_known() {
                evidence += UNKNOWN_SIZE;
            }
            let kind = if is_whole { Kind::NetworkHang } else { Kind::TooLittleEvidence };
            (kind, evidence, Vec::from_iter(first_wait(log)))
        }
        Logged::Unplaced(quote) => {
            let evidence =
                "A process waited in vain for another, and the log does not give its rank.";
            (Kind::TooLittleEvidence, evidence.to_owned(), vec![*quote])
        }
        Logged::Nothing => {
            let evidence = match log.cancellation {
                Some(_) => "The job was ended from outside, and no rank had failed or timed out.",
                None => {
                    "The log shows no time-out, and does not end in a failure. The job may have finished, be running, or hang with its time-out still to come."
                }
            };
            (Kind::TooLittleEvidence, evidence.to_owned(), Vec::from_iter(&log.cancellation))
        }
    };
    quotes.dedup_by(|a, b| (&a.path, a.line) == (&b.path, b.line));
    quotes.truncate(MOST_QUOTES);
    (finding.kind, finding.evidence, finding.quotes) = (kind, capitalised(&evidence), quotes);
}

/// What to set so that the next failure can be decided.
pub(super) fn next_time(log: &Attempt, suspicion: &Suspicion) -> Option<String> {
    let is_open = matches!(
        suspicion.doubt?,
        Doubt::Silence | Doubt::AnyMember | Doubt::MostAreIdle | Doubt::UnseenMembers | Doubt::Tie
    );
    let is_gloo = |own: &job_log::RankLog| {
        own.symptom.as_ref().is_some_and(|(_, quote)| quote.text.contains("gloo"))
    };
    let advice = if log.ranks.values().any(is_gloo) { NEXT_TIME_ON_GLOO } else { NEXT_TIME };
    let ray =
        if log.is_folded { " Ray has left lines out, which RAY_DEDUP_LOGS=0 stops." } else { "" };
    is_open.then(|| format!("{advice}{ray}"))
}

fn kind_of(cause: Cause) -> Kind {
    match cause {
        Cause::Kill => Kind::KilledRank,
        Cause::Exception => Kind::Exception,
        Cause::OutOfMemory => Kind::OutOfMemory,
        Cause::DeviceError => Kind::DeviceError,
        Cause::DeviceFault => Kind::DeviceFault,
        Cause::HostFailure => Kind::HostFailure,
        Cause::PortDown => Kind::NetworkHang,
        _ => Kind::CrashedRank,
    }
}

fn failed(log: &Attempt, failures: &[&Failure], ranks: &[Rank]) -> String {
    let first = failures[0];
    let who = match (first.rank, &first.host) {
        (_, Some(host)) if first.cause == Cause::HostFailure => {
            return format!("Slurm lost the host {host}.");
        }
        _ if first.cause == Cause::PortDown => {
            let hosts = failures.iter().map(|failure| failure.host.as_deref().unwrap_or_default());
            return format!(
                "A port of the network went down on {}.",
                first_few(hosts, MOST_QUOTES).join(", ")
            );
        }
        (Some(_), _) => name_ranks(ranks),
        (None, Some(host)) => format!("a process on {host}"),
        (None, None) => "a process".to_owned(),
    };
    let was = if first.rank.is_some() { agreeing(ranks, "was", "were") } else { "was" };
    let what = match first.cause {
        Cause::Kill => format!("{was} killed by a signal that its launcher did not send"),
        Cause::Crash => "crashed".to_owned(),
        Cause::Exception => "raised an exception".to_owned(),
        Cause::OutOfMemory => "ran out of memory".to_owned(),
        Cause::DeviceError | Cause::DeviceFault => "met an error of the device".to_owned(),
        _ => "ended with an error, and printed no reason here".to_owned(),
    };
    let has_timeouts = log.ranks.values().any(|own| own.has_timed_out());
    let has_waited =
        first.rank.and_then(|rank| log.ranks.get(&rank)).is_some_and(|own| own.is_waiting());
    let when = match (first.is_first, has_timeouts) {
        _ if has_waited => ", and then waited with the others",
        (true, true) => ", before any rank timed out",
        (true, false) => "",
        (false, true) => ", after the first time-out",
        (false, false) => ", after another had failed",
    };
    let others = log
        .ranks
        .iter()
        .filter(|(rank, own)| own.is_waiting() && ranks.binary_search(&Rank(**rank)).is_err());
    let others = Vec::from_iter(others.map(|(&rank, _)| Rank(rank)));
    let cascade = if first.is_first && first.is_proven && !others.is_empty() {
        format!(" The errors of {} are those of waiting for another rank.", name_ranks(&others))
    } else {
        String::new()
    };
    format!("{who} {what}{when}.{cascade}")
}

fn differing(sides: &[Vec<(Rank, &Timeout)>]) -> String {
    let side = |side: &Vec<(Rank, &Timeout)>| {
        let ranks = Vec::from_iter(side.iter().map(|(rank, _)| *rank));
        format!("{} called {}", name_ranks(&ranks), call(side[0].1))
    };
    let calls = Vec::from_iter(sides.iter().take(SIDES_SHOWN).map(side));
    format!("As collective {}, {}.", place(sides[0][0].1), calls.join(", and "))
}

fn call(timeout: &Timeout) -> String {
    match (timeout.operation.as_str(), timeout.elements) {
        ("ALLREDUCE", Some([1, 1])) => "ALLREDUCE of 1 element, as a barrier does".to_owned(),
        (operation, Some([read, _])) => format!("{operation} of {read} elements"),
        (operation, None) => operation.to_owned(),
    }
}

fn place(timeout: &Timeout) -> String {
    match &timeout.group {
        Some(group) if ["", "undefined"].contains(&group.desc.as_str()) => {
            format!("#{} of group {}", timeout.seq, group.name)
        }
        Some(group) => format!("#{} of group {} ({})", timeout.seq, group.name, group.desc),
        None => format!("#{}", timeout.seq),
    }
}

/// As in `ranks 0-2 timed out in ALLREDUCE #7 of group 0, and rank 3 lost a connection`.
fn waits(log: &Attempt, waiting: &[Rank]) -> String {
    let mut kinds: Vec<(String, Vec<Rank>)> = Vec::new();
    for (rank, own) in waiting.iter().filter_map(|rank| Some((*rank, log.ranks.get(&rank.0)?))) {
        let mut how = match (own.timeouts.first(), &own.symptom) {
            (Some(timeout), _) => format!("timed out in {} {}", timeout.operation, place(timeout)),
            (_, Some((Symptom::TimedOut, _))) => "timed out".to_owned(),
            (_, Some((Symptom::Mismatch, _))) => "met a call that did not match".to_owned(),
            (_, Some(_)) => "lost a connection".to_owned(),
            (None, None) if own.signalled.is_some() => "timed out".to_owned(),
            (None, None) => "had work pending".to_owned(),
        };
        if kinds.len() >= SIDES_SHOWN && kinds.iter().all(|(known, _)| *known != how) {
            how = "waited elsewhere".to_owned();
        }
        match kinds.iter_mut().find(|(known, _)| *known == how) {
            Some((_, ranks)) => ranks.push(rank),
            None => kinds.push((how, vec![rank])),
        }
    }
    Vec::from_iter(kinds.iter().map(|(how, ranks)| format!("{} {how}", name_ranks(ranks))))
        .join(", and ")
}

/// The first time-out, or else the first error of a connection.
fn first_wait(log: &Attempt) -> Option<&Quote> {
    let timeouts = log.ranks.values().flat_map(|own| &own.timeouts).map(|it| (false, &it.quote));
    let symptoms = log.ranks.values().filter_map(|own| own.symptom.as_ref());
    let all =
        timeouts.chain(symptoms.map(|(symptom, quote)| (*symptom != Symptom::TimedOut, quote)));
    all.min_by_key(|(is_later, quote)| (*is_later, &quote.path, quote.line))
        .map(|(_, quote)| quote)
        .or_else(|| log.ranks.values().find_map(|own| own.signalled.as_ref()))
}

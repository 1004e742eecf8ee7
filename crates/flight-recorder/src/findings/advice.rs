//! What to check next, and what would decide between candidates.

use super::Kind;
use crate::blame::{Case, Doubt, Logged, Suspicion};
use crate::model::Job;

const TURN_RECORDER_ON: &str = "Turn the recorder on in every rank: set TORCH_FR_BUFFER_SIZE=2000, or TORCH_NCCL_TRACE_BUFFER_SIZE=2000 before PyTorch 2.8.";

pub(super) fn next_step(job: &Job, kind: Kind, suspicion: &Suspicion) -> String {
    let has_stacks =
        job.live.is_some() && suspicion.ranks.iter().all(|&rank| job.traceback(rank).is_some());
    let check = match kind {
        Kind::StuckRank if has_stacks => "Read the code at the top of its stack.",
        _ if job.live.is_some()
            && matches!(suspicion.case, Case::Undumped(_) | Case::TooFewDumps) =>
        {
            "Check its process and its host, and read its log."
        }
        _ => what_to_check(kind, &suspicion.case),
    };
    let mut advice = match (&suspicion.case, suspicion.doubt) {
        (Case::Outdated(early), _) if early.is_blank => TURN_RECORDER_ON.to_owned(),
        (Case::NothingRecorded | Case::TooFewDumps | Case::Standstill, _)
        | (Case::Logged(Logged::Nothing | Logged::Unplaced(_)), _)
        | (_, None) => check.to_owned(),
        // The usual check is to look for the dump, and this one is there.
        (Case::Undumped(_), Some(doubt @ Doubt::Unreadable)) => what_would_decide(doubt).to_owned(),
        (_, Some(Doubt::MostAreIdle | Doubt::UnseenWait | Doubt::UnknownPeer)) if has_stacks => {
            "Read their stacks. A rank whose line calls `wait` on a message or on the store only waits for another.".to_owned()
        }
        (_, Some(doubt)) => format!("{} {check}", what_would_decide(doubt)).trim_end().to_owned(),
    };
    if let Case::Idle(wait) = suspicion.case
        && !wait.has_timed_out()
        && !suspicion.may_be_running
        && !job.log.as_ref().is_some_and(job_log::Attempt::has_trouble)
    {
        advice += match job.live {
            Some(_) => " If it may only be busy, look again with a longer --interval.",
            None => " If no time-out has fired, dump again to see whether it was only busy.",
        };
    }
    advice
}

fn what_to_check(kind: Kind, case: &Case) -> &'static str {
    let is_on_host = match case {
        Case::Stalled(wait) | Case::Unfinished(wait) | Case::Undumped(wait) => {
            wait.entry.site().call.is_on_host()
        }
        Case::Slow(slow) => slow.entry.site().call.is_on_host(),
        _ => false,
    };
    match kind {
        Kind::HostFailure => "Drain the host, and read slurmctld's log and the host's console.",
        Kind::Exception => {
            "Read its traceback, above that line. The other ranks' errors need no attention."
        }
        Kind::OutOfMemory => {
            "Look for a batch or a share of the work that is larger on this rank, or for another process on its device or host."
        }
        Kind::DeviceError => {
            "Run again with CUDA_LAUNCH_BLOCKING=1 to find the kernel. If the error stays with the host and not with the data, check its kernel log for Xid errors."
        }
        Kind::KilledRank => {
            "Read its host's kernel log: the out-of-memory killer is the usual sender."
        }
        Kind::CrashedRank => {
            "Read that rank's own output. With PYTHONFAULTHANDLER=1, a crash prints its stack."
        }
        Kind::SilentRank => "Read the end of its output, and its host's kernel log.",
        Kind::SkippedCollective => {
            "Look for a branch, an early return or a caught exception that only some ranks take around that call."
        }
        Kind::ExtraCollective => {
            "Look for a call that only some ranks make, as under `if rank == 0`, or for a loop whose length differs by rank."
        }
        Kind::OperationMismatch | Kind::Deadlock => {
            "Compare the call sites. Look for control flow that depends on the rank or on its data."
        }
        Kind::SizeMismatch => {
            "Compare the shapes at the call sites. Look for uneven batches, or a model that differs by rank."
        }
        Kind::DtypeMismatch => {
            "Compare the types at the call sites. Look for autocast or a cast that only some ranks apply."
        }
        Kind::LateRank => {
            "Find what it did between its last two calls, such as a checkpoint or an evaluation. If that is meant to take so long, raise the time-out."
        }
        Kind::DeviceFault => {
            "Check its device: the kernel log (Xid errors, on NVIDIA), and whether a kernel of its own hangs."
        }
        Kind::StuckRank => {
            "Take its stack with `py-spy dump`, or read the end of its log. Data loading, storage and a raised exception are the usual causes."
        }
        Kind::DeadRank if is_on_host => {
            "Look for its dump, and whether its process is alive. Read its log, and its host's for an out-of-memory kill."
        }
        Kind::DeadRank => {
            "Look for its dump, and whether its process is alive. Read its log, and its host's for an out-of-memory kill or a device error."
        }
        Kind::NetworkHang if is_on_host => {
            "Check the network between these hosts, and whether each process still runs."
        }
        Kind::NetworkHang => {
            "Check these hosts' links and devices. With TORCH_NCCL_ENABLE_TIMING=1 a dump shows which member never started."
        }
        Kind::UnrecordedMismatch => {
            "Check that every rank passes the same root, and makes the same groups in the same order. Dumps record neither."
        }
        Kind::Straggler if is_on_host => {
            "Profile what it does before that call: its data loading, its share of the work, and its host's load."
        }
        Kind::Straggler => {
            "Profile what it does before that call: its data loading, its share of the work, and its device's clocks and heat."
        }
        Kind::TooLittleEvidence | Kind::StillRunning => match case {
            Case::NothingRecorded => TURN_RECORDER_ON,
            Case::Standstill => "Read the stacks, or look again with a longer --interval.",
            Case::Logged(Logged::Nothing) => "If the job hangs now, use --live.",
            Case::TooFewDumps => {
                "Collect the missing dumps from their hosts. If there are none, read those ranks' logs."
            }
            _ => "",
        },
    }
}

fn what_would_decide(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::Tie => "The evidence fits either side being wrong, so the code must decide.",
        Doubt::MostAreIdle => {
            "So many ranks are idle that they may have finished, while the others made a call too many. Their stacks or logs would decide."
        }
        Doubt::UnseenWait => {
            "A rank that looks idle may be waiting in a call that is not recorded, such as a Gloo message or a group's set-up. Stacks would decide."
        }
        Doubt::MissingDumps => {
            "A rank without a dump may be the cause, or only waiting. The missing dumps or logs would decide."
        }
        Doubt::Unreadable => {
            "A rank that left a damaged file lived to write it. A readable copy, or its log, would decide."
        }
        Doubt::OtherFault => {
            "It may only be a victim of another rank. The times of the first errors in the logs would decide."
        }
        Doubt::UnknownPeer => {
            "The dumps do not show whom each rank waits for. Check that every rank left one. If so, stacks would decide."
        }
        Doubt::EarlyDump => {
            "The dumps may be from different moments of a running job. A second set, a minute later, would decide."
        }
        Doubt::UsualPause => {
            "The job may only be in a long step. Looks further apart, by --interval, would decide."
        }
        Doubt::OldDump => {
            "Some dumps end long before the others begin. Check whether they are left from an earlier run, or a host's clock is wrong."
        }
        Doubt::Clocks => {
            "A rank that is always late looks like one whose clock is ahead. Dumps with TORCH_NCCL_ENABLE_TIMING=1, or of more steps, would decide."
        }
        Doubt::AnyMember => "A fault of any one member would look the same.",
        Doubt::Silence => {
            "A launcher can stop an innocent rank before it prints, so silence is no proof."
        }
        Doubt::UnseenMembers => {
            "The members whose calls are not in the log could overturn the majority."
        }
        Doubt::LateFailure => {
            "It may have been stuck until then, or only have been the next to fail."
        }
        Doubt::UnprovenFailure => {
            "The log does not show that this was the first failure, and not a caught error or a victim's end. Every rank's output would decide."
        }
        Doubt::UnknownRank => {
            "The log does not say which rank this is. `srun --label` or `torchrun --tee 3` marks each line."
        }
        Doubt::PortDown => {
            "A port can come back in time, so check when it went down, and the host's `ibstat`."
        }
        Doubt::TimedOutToo => {
            "By the log it timed out too, so it came late, or waited in a call that the dumps lack."
        }
        Doubt::SourcesDisagree => {
            "The log and the dumps name different ranks. Check that they are from the same run."
        }
        Doubt::Threads => {
            "These waits belong to different threads, so they are no deadlock. All threads' stacks would decide."
        }
    }
}

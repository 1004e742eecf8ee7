//! Whether an error is a rank's own, or follows from another rank's.

use super::prefix::Piece;
use super::text::{after, is_host, rank, ranks};
use crate::event::{Class, Fact};
use crate::{Cause, Symptom};

/// A fault of the hardware is in the words of one of these.
const DEVICES: [&str; 7] = ["CUDA", "cuda", "HIP", "GPU", "NPU", "ACL", "Xid"];

/// The peers of a device that has failed report this, so it does not say whose is at fault.
pub(crate) const OF_A_PEER: &str = "peer GPU memory";

/// The first class with a phrase in the message is the message's.
const CLASSES: [(Class, &[&str]); 9] = [
    (
        Class::Stopped,
        &[
            "KeyboardInterrupt",
            "SignalException",
            "ChildFailedError",
            "elastic.rendezvous",
            "CalledProcessError: Command '['/",
            "killed by signal: Terminated",
            "killed by signal: Interrupt",
            "ProcessRaisedException",
            "ProcessExitedException",
            "TrainingFailedError",
            "ActorDiedError",
        ],
    ),
    (
        Class::Symptom(Symptom::Mismatch),
        &[
            "op.preamble.length",
            "Detected mismatch between collectives",
            "DDP expects same model",
            "appears not to match",
            "Message truncated",
            // A size that came from a collective which failed.
            "more than 1EB",
        ],
    ),
    (Class::Own(Cause::Exception), &["invalid device ordinal"]),
    (Class::Own(Cause::DeviceError), &[OF_A_PEER]),
    (
        Class::Own(Cause::DeviceFault),
        &[
            "ECC error",
            "uncorrectable",
            "fallen off the bus",
            "launch timed out",
            "CUDA error: unknown error",
            "hardware error",
            "busy or unavailable",
            "GPU Hang",
            "HBM MULTI BIT",
            "UCE ERROR",
        ],
    ),
    (
        Class::Own(Cause::OutOfMemory),
        &[
            "out of memory",
            "MemoryError",
            "can't allocate memory",
            "Cannot allocate memory",
            "bad_alloc",
            "ALLOC_FAILED",
        ],
    ),
    (
        Class::Symptom(Symptom::TimedOut),
        &[
            "ms for recv operation",
            "ms for send operation",
            "collective operation timeout",
            "timed out in blocking wait",
            "monitoredBarrier",
            "DistStoreError",
            "Socket Timeout",
            "store based barrier",
            "waiting for clients",
            "DeepEP error: CPU recv timeout",
            "DeepEP error: timeout",
            // HCCL's time-outs come from whatever waits for the device next.
            "507048",
            "107020",
            "Notify register times out",
        ],
    ),
    (
        Class::Own(Cause::DeviceError),
        &[
            "CUDA error",
            "HIP error",
            "CUBLAS_STATUS",
            "CUDNN_STATUS",
            "cuda error",
            "AcceleratorError",
            "aicore exception",
            "vector core exception",
        ],
    ),
    (
        Class::Symptom(Symptom::LostPeer),
        &[
            "gloo/transport",
            "gloo::",
            "Gloo connectFullMesh",
            "Connection closed by peer",
            "Read error [",
            "DistBackendError",
            "DistNetworkError",
            "NCCL error",
            "NCCL Error",
            "NCCL communicator",
            "HCCL error",
            "HCCL function error",
            "RuntimeError: Connection reset by peer",
            "RuntimeError: Broken pipe",
        ],
    ),
];

/// `rank` is the one that raised it.
pub(super) fn class(message: &str, rank: Option<u32>) -> Class {
    // A checkpoint that fails on some ranks raises on all.
    if let Some(list) = after(message, "CheckpointException ranks:dict_keys([") {
        let failed = list.split(']').next().and_then(ranks).unwrap_or_default();
        let is_own = rank.is_none_or(|rank| failed.contains(&rank));
        return if is_own {
            Class::Own(Cause::Exception)
        } else {
            Class::Symptom(Symptom::LostPeer)
        };
    }
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    let fits = |(class, phrases): &&(Class, &[&str])| {
        has(phrases) && (*class != Class::Own(Cause::DeviceFault) || has(&DEVICES))
    };
    CLASSES.iter().find(fits).map_or(Class::Own(Cause::Exception), |(class, _)| *class)
}

/// An error with no traceback before it: one of C++, or of a log that was cut short.
pub(super) fn lone_error(piece: &Piece) -> Option<Fact> {
    if let Some(message) = after(piece.text, "what():") {
        return Some(Fact::Error {
            class: class(message, piece.rank),
            is_fatal: false,
            is_chained: false,
        });
    }
    // A kernel that gives up its wait prints this, and its rank then meets an error of the device.
    if piece.text.starts_with("DeepEP timeout") {
        let class = Class::Symptom(Symptom::TimedOut);
        return Some(Fact::Error { class, is_fatal: false, is_chained: false });
    }
    let (kind, _) = piece.text.split_once(": ").filter(|_| piece.rank.is_some())?;
    let class = class(piece.text, piece.rank);
    let is_pytorchs = kind.ends_with("Error") && class != Class::Own(Cause::Exception);
    is_pytorchs.then_some(Fact::Error { class, is_fatal: true, is_chained: false })
}

/// `gpu012:4102:4500 [2] transport/net_ib.cc:202 NCCL WARN NET/IB : mlx5_2:1 Got async event : port error`.
pub(super) fn port_down(text: &str) -> Option<Fact> {
    let (process, _) = text.split_once(" NET/IB").filter(|it| it.1.contains(": port error"))?;
    let words = Vec::from_iter(process.split_whitespace());
    let device = words.iter().rposition(|word| word.starts_with('[') && word.ends_with(']'))?;
    let host = words[..device].last()?.split(':').next().filter(|it| is_host(it))?;
    Some(Fact::PortDown(host.to_owned()))
}

/// From `Ranks 1, 2 failed to pass monitoredBarrier`, or `3/4 clients joined`.
pub(super) fn about_others(message: &str) -> Option<Fact> {
    if let Some((before, _)) = message.split_once(" clients joined") {
        return Some(Fact::WorldSize(rank(before.rsplit_once('/')?.1)?.0));
    }
    let (before, _) = message.split_once(" failed to pass monitoredBarrier")?;
    let (_, list) = before.rsplit_once("Ranks ").or_else(|| before.rsplit_once("Rank "))?;
    Some(Fact::Absent(ranks(list)?))
}

//! Whether an error is a rank's own, or follows from another rank's.

use super::prefix::Piece;
use super::text::{after, ranks};
use crate::event::{Class, Fact};
use crate::{Cause, Symptom};

/// The first class with a phrase in the message is the message's.
const CLASSES: [(Class, &[&str]); 7] = [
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
            "RayTaskError",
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
    (
        Class::Own(Cause::DeviceFault),
        &[
            "ECC error",
            "uncorrectable",
            "fallen off the bus",
            "unspecified launch failure",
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
            "killed by signal: Killed",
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
            "Timed out after",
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
            "NPU function error",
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

pub(super) fn class(message: &str) -> Class {
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    let known = CLASSES.iter().find(|(_, phrases)| has(phrases));
    known.map_or(Class::Own(Cause::Exception), |(class, _)| *class)
}

/// An error with no traceback before it: one of C++, or of a log that was cut short.
pub(super) fn lone_error(piece: &Piece) -> Option<Fact> {
    if let Some(message) = after(piece.text, "what():") {
        return Some(Fact::Error { class: class(message), is_fatal: false });
    }
    let (kind, _) = piece.text.split_once(": ").filter(|_| piece.rank.is_some())?;
    let class = class(piece.text);
    let is_pytorchs = kind.ends_with("Error") && class != Class::Own(Cause::Exception);
    is_pytorchs.then_some(Fact::Error { class, is_fatal: true })
}

/// The ranks in `Ranks 1, 2 failed to pass monitoredBarrier`.
pub(super) fn absent_from_barrier(message: &str) -> Option<Vec<u32>> {
    let (before, _) = message.split_once(" failed to pass monitoredBarrier")?;
    let (_, list) = before.rsplit_once("Ranks ").or_else(|| before.rsplit_once("Rank "))?;
    ranks(list)
}

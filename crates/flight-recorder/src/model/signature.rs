//! What every member of a collective must agree on.

use std::hash::{BuildHasher, Hash};
use std::num::NonZeroU64;

use rustc_hash::FxBuildHasher;

use super::call::{Tensors, elements};

/// `None` agrees with anything.
type Digest = Option<NonZeroU64>;

/// Sizes and types each have a digest for the inputs, and one for the outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub(crate) operation: Digest,
    pub(crate) sizes: [Digest; 2],
    pub(crate) dtypes: [Digest; 2],
}

/// The first thing that two calls disagree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Difference {
    Operation,
    Size,
    Dtype,
}

impl Signature {
    pub(super) fn new(family: &str, inputs: &Tensors, outputs: &Tensors) -> Self {
        let operation = if family.is_empty() { None } else { digest(family) };
        let (sizes, dtypes) = match family {
            "allreduce" | "broadcast" | "reduce" | "allgatherbase" | "reducescatterbase"
            | "broadcastoop" | "reduceoop" => {
                ([each_size(inputs), each_size(outputs)], [types(inputs), types(outputs)])
            }
            // The parts may differ by rank, and the whole still agrees.
            "allgather" => ([None, total_size(outputs)], [types(inputs), types(outputs)]),
            "reducescatter" => ([total_size(inputs), None], [types(inputs), types(outputs)]),
            // Only the root has outputs.
            "gather" => ([total_size(inputs), None], [used_type(inputs), None]),
            "scatter" => scattered_part(inputs, outputs),
            "alltoall" => ([None, None], [used_type(inputs), used_type(outputs)]),
            _ => Default::default(),
        };
        Self { operation, sizes, dtypes }
    }

    /// What all calls from a site whose sizes vary have in common. An empty buffer has no type.
    pub(crate) fn of_any_size(self) -> Self {
        Self { operation: self.operation, ..Self::default() }
    }

    pub(crate) fn difference(&self, other: &Self) -> Option<Difference> {
        let differ =
            |ours: Digest, theirs: Digest| ours.is_some() && theirs.is_some() && ours != theirs;
        if differ(self.operation, other.operation) {
            Some(Difference::Operation)
        } else if (0..2).any(|side| differ(self.sizes[side], other.sizes[side])) {
            Some(Difference::Size)
        } else if (0..2).any(|side| differ(self.dtypes[side], other.dtypes[side])) {
            Some(Difference::Dtype)
        } else {
            None
        }
    }
}

/// One spelling for the names that backends and Python's functions give the same operation.
pub(super) fn family(word: &str) -> String {
    let plain = word.to_ascii_lowercase().replace('_', "");
    let plain = plain.strip_suffix("coalesced").filter(|rest| !rest.is_empty()).unwrap_or(&plain);
    let same = match plain {
        "allgatherintotensor" | "allgathersingle" => "allgatherbase",
        "reducescattertensor" | "reducescattersingle" => "reducescatterbase",
        "alltoallsingle" | "alltoallbase" => "alltoall",
        "allreducebarrier" => "barrier",
        other => other,
    };
    same.to_owned()
}

/// The part that each rank receives. Backends differ in which side they record it on, and the
/// other side has the root's list or a placeholder, so it is the smallest tensor that holds anything.
fn scattered_part(inputs: &Tensors, outputs: &Tensors) -> ([Digest; 2], [Digest; 2]) {
    let mut parts = Vec::new();
    for side in [outputs, inputs] {
        for (index, shape) in side.sizes.iter().enumerate() {
            if !shape.is_empty() {
                parts.push((elements(shape), side.dtypes.get(index)));
            }
        }
    }
    match parts.into_iter().filter(|(size, _)| *size > 0).min_by_key(|(size, _)| *size) {
        Some((size, dtype)) => ([None, digest(size)], [None, dtype.and_then(digest)]),
        None => Default::default(),
    }
}

fn each_size(tensors: &Tensors) -> Digest {
    digest_of_all(tensors.sizes.iter().map(|shape| elements(shape)))
}

fn total_size(tensors: &Tensors) -> Digest {
    if tensors.sizes.is_empty() { None } else { digest(tensors.elements()) }
}

fn types(tensors: &Tensors) -> Digest {
    digest_of_all(tensors.distinct_dtypes())
}

/// A buffer that holds nothing may have any type.
fn used_type(tensors: &Tensors) -> Digest {
    if tensors.elements() > 0 { tensors.dtypes.first().and_then(digest) } else { None }
}

/// `None` for no values.
fn digest_of_all(values: impl Iterator<Item: Hash>) -> Digest {
    values.fold(None, |earlier, value| digest((earlier, value)))
}

fn digest(value: impl Hash) -> Digest {
    NonZeroU64::new(FxBuildHasher.hash_one(value)).or(Some(NonZeroU64::MIN))
}

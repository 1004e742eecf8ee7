use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::num::NonZeroU64;

use rustc_hash::FxBuildHasher;

/// An operation and the tensors that it was given.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Call {
    backend: String,
    operation: String,
    inputs: Tensors,
    outputs: Tensors,
    pub(crate) signature: Signature,
    /// Whether no member can finish it before all have joined it.
    pub(crate) synchronises: bool,

    /// For a send or a receive.
    pub(crate) direction: Option<Direction>,
    /// The places in the group of this rank and its peer, where the name gives them.
    pub(crate) places: Option<(usize, usize)>,
}

/// The shapes and element types of some tensors.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Tensors {
    /// A shape for each. An empty shape is a scalar.
    pub sizes: Vec<Vec<i64>>,
    /// A type for each. PyTorch 2.3 records none.
    pub dtypes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Direction {
    Send,
    Receive,
}

/// Digests of what every member of a collective must agree on. `None` agrees with anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub(crate) operation: Option<NonZeroU64>,
    pub(crate) sizes: Option<NonZeroU64>,
    pub(crate) dtypes: Option<NonZeroU64>,
}

impl Signature {
    pub(crate) fn parts(self) -> [Option<NonZeroU64>; 3] {
        [self.operation, self.sizes, self.dtypes]
    }
}

impl Call {
    /// `name` is as in `nccl:send 3->0`. With an empty one, the operation is `function`.
    pub(crate) fn new(name: &str, function: &str, inputs: Tensors, outputs: Tensors) -> Self {
        let (backend, operation) = name.split_once(':').unwrap_or(("", name));
        let operation = if operation.is_empty() { function } else { operation };
        let (word, route) = operation.split_once(' ').unwrap_or((operation, ""));
        let family = family(word);

        let (ins, outs) = (inputs.elements(), outputs.elements());
        let each = || digest(inputs.sizes.iter().map(|shape| elements(shape)).collect::<Vec<_>>());
        // Where a part may differ by rank, the whole still agrees.
        let sizes = match family.as_str() {
            "allreduce" | "broadcast" | "reduce" | "allgatherbase" | "reducescatterbase" => each(),
            "allgather" => digest(outs),
            "reducescatter" => digest(ins),
            _ => None,
        };
        // Buffers that a rank does not use may have any type.
        let dtypes = match family.as_str() {
            "scatter" if outs > 0 => outputs.dtypes.first().and_then(digest),
            "gather" | "alltoall" if ins > 0 => inputs.dtypes.first().and_then(digest),
            _ if sizes.is_some() => {
                inputs.dtypes.first().and_then(|_| digest(Vec::from_iter(inputs.distinct_dtypes())))
            }
            _ => None,
        };
        let is_known = !family.is_empty();
        let direction = match family.as_str() {
            "send" | "isend" => Some(Direction::Send),
            "recv" | "irecv" | "recvanysource" => Some(Direction::Receive),
            _ => None,
        };
        let places = route.split_once("->").or(route.split_once("<-"));
        Self {
            backend: backend.to_owned(),
            operation: operation.to_owned(),
            signature: Signature {
                operation: digest(&family).filter(|_| is_known),
                sizes: sizes.filter(|_| !inputs.sizes.is_empty()),
                dtypes,
            },
            synchronises: ["allreduce", "allgather", "reducescatter", "alltoall", "barrier"]
                .iter()
                .any(|kind| family.contains(kind)),

            direction,
            places: places.and_then(|(own, peer)| Some((own.parse().ok()?, peer.parse().ok()?))),
            inputs,
            outputs,
        }
    }

    /// The backend, such as `nccl`. It may be empty.
    pub fn backend(&self) -> &str {
        &self.backend
    }

    /// The operation, such as `all_reduce` or `send 3->0`. It is empty if the dump does not say.
    pub fn operation(&self) -> &str {
        &self.operation
    }

    /// What it reads.
    pub fn inputs(&self) -> &Tensors {
        &self.inputs
    }

    /// What it writes.
    pub fn outputs(&self) -> &Tensors {
        &self.outputs
    }

    /// Whether every member must give it inputs of the same size.
    pub fn has_uniform_sizes(&self) -> bool {
        self.signature.sizes.is_some()
    }

    /// Whether it runs on the calling process, and not on a device that the process runs ahead of.
    pub(crate) fn is_on_host(&self) -> bool {
        matches!(self.backend.as_str(), "gloo" | "mpi")
    }

    /// The number of elements that a send or a receive carries, where that is recorded.
    pub(crate) fn message_size(&self) -> Option<i64> {
        [&self.inputs, &self.outputs]
            .into_iter()
            .find(|side| !side.sizes.is_empty())
            .map(Tensors::elements)
    }
}

/// One spelling for the names that backends and Python's functions give the same operation.
fn family(word: &str) -> String {
    let plain = word.to_ascii_lowercase().replace('_', "");
    let plain = plain.strip_suffix("coalesced").filter(|rest| !rest.is_empty()).unwrap_or(&plain);
    let same = match plain {
        "allgatherintotensor" => "allgatherbase",
        "reducescattertensor" => "reducescatterbase",
        "alltoallsingle" | "alltoallbase" => "alltoall",
        "allreducebarrier" => "barrier",
        other => other,
    };
    same.to_owned()
}

fn digest(value: impl Hash) -> Option<NonZeroU64> {
    NonZeroU64::new(FxBuildHasher.hash_one(value)).or(Some(NonZeroU64::MIN))
}

fn elements(shape: &[i64]) -> i64 {
    shape.iter().fold(1, |product, &length| product.saturating_mul(length))
}

impl Tensors {
    fn elements(&self) -> i64 {
        self.sizes.iter().fold(0, |sum, shape| sum.saturating_add(elements(shape)))
    }

    fn distinct_dtypes(&self) -> impl Iterator<Item = &str> {
        self.dtypes.chunk_by(|a, b| a == b).map(|run| run[0].as_str())
    }
}

/// As in `all_reduce([64] Float)`.
impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 4;
        let tensors = if self.inputs.sizes.is_empty() { &self.outputs } else { &self.inputs };
        let mut parts: Vec<String> =
            tensors.sizes.iter().take(SHOWN).map(|shape| format!("{shape:?}")).collect();
        if tensors.sizes.len() > SHOWN {
            parts.push(format!(
                "and {} more, {} elements in all",
                tensors.sizes.len() - SHOWN,
                tensors.elements()
            ));
        }
        parts.extend(tensors.distinct_dtypes().take(SHOWN).map(str::to_owned));
        let operation =
            if self.operation.is_empty() { "an unnamed operation" } else { &self.operation };
        if parts.is_empty() {
            formatter.write_str(operation)
        } else {
            write!(formatter, "{operation}({})", parts.join(" "))
        }
    }
}

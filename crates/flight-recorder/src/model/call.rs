use std::fmt;

use super::signature::{Signature, family};

/// An operation and the tensors that it was given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    backend: String,
    operation: String,
    family: String,
    inputs: Tensors,
    outputs: Tensors,
    pub(crate) signature: Signature,
    /// Whether no member can finish it before all have joined it.
    pub(crate) synchronises: bool,
    pub(crate) is_all_to_all: bool,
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

impl Call {
    /// `name` is as in `nccl:send 3->0`. With an empty one, the operation is `function`.
    pub(crate) fn new(name: &str, function: &str, inputs: Tensors, outputs: Tensors) -> Self {
        let (backend, operation) = name.split_once(':').unwrap_or(("", name));
        let operation = if operation.is_empty() { function } else { operation };
        let (word, route) = operation.split_once(' ').unwrap_or((operation, ""));
        let family = family(word);

        let direction = match family.as_str() {
            "send" | "isend" => Some(Direction::Send),
            "recv" | "irecv" | "recvanysource" => Some(Direction::Receive),
            _ => None,
        };
        let places = route.split_once("->").or(route.split_once("<-"));
        Self {
            backend: backend.to_owned(),
            operation: operation.to_owned(),
            signature: Signature::new(&family, &inputs, &outputs),
            // An all-to-all is messages, and those of no size need no partner.
            synchronises: ["allreduce", "allgather", "reducescatter", "barrier"]
                .iter()
                .any(|kind| family.contains(kind)),
            is_all_to_all: family == "alltoall",
            direction,
            places: places.and_then(|(own, peer)| Some((own.parse().ok()?, peer.parse().ok()?))),
            family,
            inputs,
            outputs,
        }
    }

    /// Gives its tensors these lengths, the inputs' first.
    pub(crate) fn resize(&mut self, lengths: impl Iterator<Item = i64>) {
        let own = self.inputs.sizes.iter_mut().chain(&mut self.outputs.sizes).flatten();
        own.zip(lengths).for_each(|(own, length)| *own = length);
        self.signature = Signature::new(&self.family, &self.inputs, &self.outputs);
    }

    /// Whether members or the two ends must agree on any of its sizes.
    pub(crate) fn has_shared_sizes(&self) -> bool {
        self.signature.sizes.iter().any(Option::is_some) || self.direction.is_some()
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
        self.signature.sizes[0].is_some()
    }

    /// Whether it runs on the calling process, and not on a device that the process runs ahead of.
    pub(crate) fn is_on_host(&self) -> bool {
        matches!(self.backend.as_str(), "gloo" | "mpi")
    }

    /// Whether its writer marks every finished call `completed`.
    pub(crate) fn reports_completion(&self) -> bool {
        matches!(self.backend.as_str(), "nccl" | "hccl")
    }

    /// Whether it names a root, which the dump does not record.
    pub(crate) fn has_root(&self) -> bool {
        matches!(family(&self.operation).as_str(), "broadcast" | "reduce" | "gather" | "scatter")
    }

    /// Whether it closes a batch. Lower-case `allreduce_coalesced` is an ordinary call.
    pub(crate) fn closes_a_batch(&self) -> bool {
        match self.operation.strip_suffix("coalesced") {
            Some(start) => !start.contains(|letter: char| letter.is_ascii_lowercase()),
            None => false,
        }
    }

    /// What a send or a receive carries.
    pub(crate) fn payload(&self) -> &Tensors {
        if self.inputs.sizes.is_empty() { &self.outputs } else { &self.inputs }
    }
}

pub(super) fn elements(shape: &[i64]) -> i64 {
    shape.iter().fold(1, |product, &length| product.saturating_mul(length))
}

impl Tensors {
    pub(crate) fn elements(&self) -> i64 {
        self.sizes.iter().fold(0, |sum, shape| sum.saturating_add(elements(shape)))
    }

    pub(crate) fn distinct_dtypes(&self) -> impl Iterator<Item = &str> {
        self.dtypes.chunk_by(|a, b| a == b).map(|run| run[0].as_str())
    }
}

/// As in `[64] Float`.
impl fmt::Display for Tensors {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 4;
        let mut parts: Vec<String> =
            self.sizes.iter().take(SHOWN).map(|shape| format!("{shape:?}")).collect();
        if self.sizes.len() > SHOWN {
            let more = self.sizes.len() - SHOWN;
            parts.push(format!("and {more} more, {} elements in all", self.elements()));
        }
        parts.extend(self.distinct_dtypes().take(SHOWN).map(str::to_owned));
        formatter.write_str(&parts.join(" "))
    }
}

/// As in `all_reduce([64] Float)`.
impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let operation =
            if self.operation.is_empty() { "an unnamed operation" } else { &self.operation };
        match self.payload().to_string().as_str() {
            "" => formatter.write_str(operation),
            tensors => write!(formatter, "{operation}({tensors})"),
        }
    }
}

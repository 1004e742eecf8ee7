//! What a program takes and gives, by which it is known again after a rewrite.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use flate2::bufread::GzDecoder;
use serde::Deserialize;

use crate::neff::HEADER_SIZE;

const TENSOR_MAP: &str = "sg00/tensor_map.json";
const LARGEST_MAP: u64 = 64 << 20;
/// A NEFF is mostly code and constants, which shrink far less.
const LARGEST_GROWTH: u64 = 200;

/// The types and shapes of a program's inputs and outputs, sorted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Signature(Vec<Tensor>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Tensor {
    kind: Option<String>,
    dtype: Option<String>,
    tf_shape: Option<Vec<u64>>,
}

impl Signature {
    /// It is nothing if the NEFF does not say, in a way that we know.
    pub(crate) fn of(neff: &Path) -> Option<Self> {
        let map: HashMap<String, Tensor> = serde_json::from_slice(&tensor_map(neff).ok()??).ok()?;
        let mut tensors = Vec::from_iter(map.into_values());
        tensors.retain(|tensor| matches!(tensor.kind.as_deref(), Some("input" | "output")));
        tensors.sort();
        let is_known =
            tensors.iter().all(|tensor| tensor.dtype.is_some() && tensor.tf_shape.is_some());
        (is_known && !tensors.is_empty()).then_some(Self(tensors))
    }
}

fn tensor_map(neff: &Path) -> io::Result<Option<Vec<u8>>> {
    let mut file = File::open(neff)?;
    let most = file.metadata()?.len().saturating_mul(LARGEST_GROWTH);
    file.seek(SeekFrom::Start(HEADER_SIZE as u64))?;
    let mut archive = tar::Archive::new(GzDecoder::new(BufReader::new(file)).take(most));
    for entry in archive.entries()?.raw(true) {
        let entry = entry?;
        if entry.path()?.ends_with(TENSOR_MAP) {
            let mut map = Vec::new();
            entry.take(LARGEST_MAP).read_to_end(&mut map)?;
            return Ok(Some(map));
        }
    }
    Ok(None)
}

//! Each file's bytes to a raw dump, or to the reason that it is unreadable.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::names;
use crate::model::{Rank, Unreadable};
use crate::read::{self, Pools, RawDump};

const MAX_FILE_BYTES: u64 = u32::MAX as u64;

/// A file that was read, with the rank that its name gives.
pub(crate) struct Loaded {
    pub(crate) rank: Rank,
    pub(crate) path: PathBuf,
    pub(crate) raw: RawDump,
    /// Which copy of the job it belongs to, where each copy has a default group of its own.
    pub(crate) replica: u32,
}

/// A file that could not be used.
pub(crate) struct Refused {
    pub(crate) rank: Option<Rank>,
    pub(crate) file: Unreadable,
}

pub(crate) type Tried = Result<Loaded, Refused>;

/// Reads one rank's pickle and its JSON. The pickle says more, so the JSON counts only if the
/// pickle is damaged or the two are not of the same moment.
pub(crate) fn from_paths(
    rank: Rank,
    paths: &[PathBuf],
    buffer: &mut Vec<u8>,
    pools: &Pools,
) -> Vec<Tried> {
    let mut tried = Vec::new();
    for path in paths {
        let raw = read_file(path, buffer).and_then(|bytes| read::read(&bytes, pools));
        tried.push(named(rank, path.clone(), raw));
    }
    let spans = match &tried[..] {
        [Ok(pickle), json] => {
            pickle.raw.span().zip(json.as_ref().ok().and_then(|it| it.raw.span()))
        }
        _ => return tried,
    };
    match spans {
        // These may be two attempts, which a later step separates.
        Some((pickle, json)) if json.0 > pickle.1 || pickle.0 > json.1 => {}
        Some((pickle, json)) if json.1 > pickle.1 => drop(tried.remove(0)),
        _ => tried.truncate(1),
    }
    tried
}

pub(crate) fn from_bytes(rank: Rank, bytes: &[u8], pools: &Pools) -> Tried {
    let is_too_large = bytes.len() as u64 > MAX_FILE_BYTES;
    let raw = if is_too_large { Err(too_large()) } else { read::read(bytes, pools) };
    named(rank, format!("rank {rank}").into(), raw)
}

fn named(rank: Rank, path: PathBuf, raw: Result<RawDump, String>) -> Tried {
    if rank.0 >= Rank::LIMIT {
        return Err(Refused {
            rank: None,
            file: Unreadable { path, reason: names::absurd_rank() },
        });
    }
    match raw {
        Ok(raw) => Ok(Loaded { rank, path, raw, replica: 0 }),
        Err(reason) => Err(Refused { rank: Some(rank), file: Unreadable { path, reason } }),
    }
}

fn too_large() -> String {
    "it is larger than the limit of 4 GiB".to_owned()
}

/// Dumps are read and not mapped, since a file can shrink while it is mapped.
fn read_file<'a>(path: &Path, buffer: &'a mut Vec<u8>) -> Result<Cow<'a, [u8]>, String> {
    let file = File::open(path).map_err(|cause| cause.to_string())?;
    let length = file.metadata().map_err(|cause| cause.to_string())?.len();
    if length > MAX_FILE_BYTES {
        return Err(too_large());
    }
    buffer.clear();
    // Look before taking much: a core file may be named like a dump.
    let mut file = file.take(length);
    file.by_ref().take(4096).read_to_end(buffer).map_err(|cause| cause.to_string())?;
    let is_pickle = buffer.starts_with(&[0x80]);
    if is_pickle || text_file::decode(buffer).trim_start().starts_with('{') {
        buffer.try_reserve(length as usize).map_err(|cause| cause.to_string())?;
        file.read_to_end(buffer).map_err(|cause| cause.to_string())?;
    }
    if is_pickle {
        return Ok(Cow::Borrowed(buffer));
    }
    Ok(match text_file::decode(buffer) {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    })
}

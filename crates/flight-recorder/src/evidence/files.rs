//! Each file's raw dump with its rank, or the reason that it is unreadable.

use std::path::PathBuf;

use super::{inputs, names};
use crate::model::{Rank, Unreadable};
use crate::read::{Pools, RawDump};

/// A file that was read, with the rank that its path gives.
pub(crate) struct Loaded {
    pub(crate) rank: Rank,
    pub(crate) path: PathBuf,
    pub(crate) raw: RawDump,
    pub(crate) digest: u64,
    /// Which copy of the job it belongs to, where each copy has a default group of its own.
    pub(crate) replica: u32,
}

/// A file that could not be used.
pub(crate) struct Refused {
    pub(crate) rank: Option<Rank>,
    pub(crate) file: Unreadable,
}

pub(crate) type Tried = Result<Loaded, Refused>;

/// Takes one rank's pickle and its JSON. The pickle says more, so the JSON counts only if the
/// pickle is damaged or the two are not of the same moment.
pub(super) fn better_form(mut tried: Vec<Tried>) -> Vec<Tried> {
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
    named(rank, format!("rank {rank}").into(), inputs::parse(bytes, pools).map(|raw| (raw, 0)))
}

/// `raw` comes with its digest.
pub(super) fn named(rank: Rank, path: PathBuf, raw: Result<(RawDump, u64), String>) -> Tried {
    if rank.0 >= Rank::LIMIT {
        return Err(Refused {
            rank: None,
            file: Unreadable { path, reason: names::absurd_rank() },
        });
    }
    match raw {
        Ok((raw, digest)) => Ok(Loaded { rank, path, raw, digest, replica: 0 }),
        Err(reason) => Err(Refused { rank: Some(rank), file: Unreadable { path, reason } }),
    }
}

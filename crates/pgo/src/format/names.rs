//! Function names: blocks that may be compressed, with a byte of 1 between two names.

use md5::{Digest, Md5};
use rustc_hash::FxHashMap;

use super::Flaw;
use super::cursor::Cursor;

const MAX_BYTES: u64 = 2 << 30;
/// Each function gets a copy of its name, so a small file could otherwise fill the memory.
pub(crate) const REPEATED: Flaw =
    Flaw::Damaged("repeats its names beyond the limit, in too many functions");

/// What stands for a name in records and tables.
pub(crate) fn digest(name: &[u8]) -> u64 {
    super::word(&Md5::digest(name), 0)
}

pub(crate) fn by_digest(section: &[u8]) -> Result<FxHashMap<u64, Box<[u8]>>, Flaw> {
    const BAD: Flaw = Flaw::Damaged("has function names that do not unpack");
    const TOO_LARGE: Flaw = Flaw::Damaged("has more than the limit of 2 GiB of function names");
    let (mut names, mut cursor, mut room) = (FxHashMap::default(), Cursor(section), MAX_BYTES);
    cursor.skip_zeros();
    while !cursor.0.is_empty() {
        let (size, packed_size) = (cursor.leb128()?, cursor.leb128()?);
        room = room.checked_sub(size).ok_or(TOO_LARGE)?;
        let block = match packed_size {
            0 => cursor.take(size)?.to_vec(),
            _ => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(
                cursor.take(packed_size)?,
                size as usize,
            )
            .map_err(|_| BAD)?,
        };
        names.extend(block.split(|&byte| byte == 1).map(|name| (digest(name), name.into())));
        cursor.skip_zeros();
    }
    Ok(names)
}

//! What GCC's runtime writes for one object file: a header, and then tagged records.

use super::Flaw;
use super::cursor::{Cursor, word};

const MAGIC: u32 = u32::from_be_bytes(*b"gcda");
const FUNCTION: u32 = 0x0100_0000;
const ARCS: u32 = 0x01a1_0000;

/// The file has no names, only digests.
#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub(crate) id: u32,
    pub(crate) flow_digest: u32,
    pub(crate) counts: u128,
    pub(crate) greatest: u64,
}

pub(crate) fn read(bytes: &[u8]) -> Result<Vec<Function>, Flaw> {
    let mut cursor = Cursor(bytes);
    if cursor.u32()? != MAGIC {
        return Err(Flaw::Damaged("is not one of GCC's profiles"));
    }
    // GCC 12.2 is `B22*`. It added a checksum, and began to give lengths in bytes.
    let is_since_12 = cursor.u32()?.to_be_bytes() >= *b"B2\0\0";
    let (rest_of_header, unit) = if is_since_12 { (8, 1) } else { (4, 4) };
    cursor.take(rest_of_header)?;

    let mut functions: Vec<Function> = Vec::new();
    // Since GCC 12, a tag of zero ends every file.
    while is_since_12 || !cursor.0.is_empty() {
        let tag = cursor.u32()?;
        if tag == 0 {
            break;
        }
        // A negative length stands for counters that are all zero.
        let length = u64::try_from(cursor.u32()?.cast_signed()).unwrap_or(0);
        let mut body = Cursor(cursor.items(length, unit)?);
        if tag == FUNCTION && length > 0 {
            let id = body.u32()?;
            let _place_digest = body.u32()?;
            functions.push(Function { id, flow_digest: body.u32()?, counts: 0, greatest: 0 });
        } else if let (ARCS, Some(function)) = (tag, functions.last_mut()) {
            for count in body.0.chunks_exact(8).map(|count| word(count, 0)) {
                function.counts += u128::from(count);
                function.greatest = function.greatest.max(count);
            }
        }
    }
    Ok(functions)
}

//! Reads what a compiler takes: a header, a summary, and a hash table from names to functions.

use super::cursor::{CUT_SHORT, Cursor, word};
use super::{Flaw, Format, names, values};
use crate::{Function, Profile};

/// Also says whether that is all of it: bitmaps and virtual tables are passed over.
pub(crate) fn read(bytes: &[u8]) -> Result<(Profile, bool), Flaw> {
    let format = Format::of_header(bytes)?;
    if !format.is_known() {
        return Err(Flaw::Unsupported(format));
    }
    let from = |offset: u64| {
        let mut cursor = Cursor(bytes);
        cursor.take(offset).map(|_| cursor)
    };
    let mut table = from(from(32)?.u64()?)?;
    let (buckets, expected) = (table.u64()?, table.u64()?);
    let offsets = table.items(buckets, 8)?.chunks_exact(8).map(|offset| word(offset, 0));

    let (mut functions, mut is_whole, mut names, mut read_to) = (Vec::new(), true, 0, 0);
    let mut room = 64 * bytes.len() as u64;
    for offset in offsets.filter(|&offset| offset != 0) {
        // Buckets that overlapped could make a small file take any amount of memory.
        let mut bucket = from(offset).ok().filter(|_| offset >= read_to).ok_or(CUT_SHORT)?;
        for _ in 0..u16::from_le_bytes(bucket.array()?) {
            let (digest, name_size, data_size) = (bucket.u64()?, bucket.u64()?, bucket.u64()?);
            let (name, mut data) = (bucket.take(name_size)?, Cursor(bucket.take(data_size)?));
            if names::digest(name) != digest {
                return Err(Flaw::Damaged("has a name that does not match its digest"));
            }
            while !data.0.is_empty() {
                room = room.checked_sub(name_size).ok_or(names::REPEATED)?;
                functions.push(function(name, format, &mut data, &mut is_whole)?);
            }
            names += 1;
        }
        read_to = (bytes.len() - bucket.0.len()) as u64;
    }
    if names != expected {
        return Err(Flaw::Damaged("has fewer or more functions than it says"));
    }
    functions.sort_by(|a: &Function, b| (&a.name, a.hash).cmp(&(&b.name, b.hash)));
    Ok((Profile { format, functions }, is_whole))
}

fn function(
    name: &[u8],
    format: Format,
    data: &mut Cursor,
    is_whole: &mut bool,
) -> Result<Function, Flaw> {
    let (hash, count) = (data.u64()?, data.u64()?);
    let counts = data.items(count, 8)?.chunks_exact(8).map(|count| word(count, 0)).collect();
    let bitmap = if format.version() >= 11 { data.u64()? } else { 0 };
    data.items(bitmap, 8)?;
    let [calls, sizes, tables] = values::read(data)?;
    *is_whole &= bitmap == 0 && tables.lengths.is_empty();
    let sites = [calls, sizes].map(|sites| sites.iter().map(Iterator::collect).collect());
    Ok(Function { name: name.into(), hash, counts, sites })
}

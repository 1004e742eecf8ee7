//! Reads what a compiler takes: a header, a summary, and a hash table from names to functions.

use super::cursor::{CUT_SHORT, Cursor, word};
use super::{Flaw, Format, names, values};
use crate::profile::Marker;
use crate::{Function, Profile};

/// The bit of a function's hash that puts it in the second half of a context-sensitive profile.
const AFTER_INLINING: u64 = 1 << 60;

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
    Ok((into_halves(format, functions), is_whole))
}

fn into_halves(format: Format, functions: Vec<Function>) -> Profile {
    let (late, early): (Vec<_>, Vec<_>) = functions
        .into_iter()
        .partition(|function| format.is_context_sensitive() && function.hash & AFTER_INLINING != 0);
    if early.is_empty() {
        return Profile::new(format, late);
    }
    let mut profile = Profile::new(format, early);
    profile.context_sensitive = (!late.is_empty()).then(|| Box::new(Profile::new(format, late)));
    profile
}

fn function(
    name: &[u8],
    format: Format,
    data: &mut Cursor,
    is_whole: &mut bool,
) -> Result<Function, Flaw> {
    let (hash, count) = (data.u64()?, data.u64()?);
    let mut counts = Vec::from_iter(data.items(count, 8)?.chunks_exact(8).map(|it| word(it, 0)));
    let marker = counts.first().and_then(|&first| Marker::of_count(first));
    if marker.is_some() {
        counts.fill(0);
    }
    let bitmap = if format.version() >= 11 { data.u64()? } else { 0 };
    data.items(bitmap, 8)?;
    let [calls, sizes, tables] = values::read(data)?;
    *is_whole &= bitmap == 0 && tables.lengths.is_empty();
    let sites = [calls, sizes].map(|sites| sites.iter().map(Iterator::collect).collect());
    Ok(Function { name: name.into(), hash, counts, sites, marker })
}

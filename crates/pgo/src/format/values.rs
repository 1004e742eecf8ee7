//! A function's value profile, which raw and indexed files lay out alike: its size and number of
//! kinds, and for each kind its number of sites, each site's number of values, and then the values.

use super::Flaw;
use super::cursor::{Cursor, word};
use crate::profile::Site;

/// The values of all sites of one kind.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sites<'a> {
    pub(crate) lengths: &'a [u8],
    pairs: &'a [u8],
}

/// Indirect calls, sizes, and virtual tables.
pub(super) fn read<'a>(cursor: &mut Cursor<'a>) -> Result<[Sites<'a>; 3], Flaw> {
    const BAD: Flaw = Flaw::Damaged("has a value profile that makes no sense");
    let (size, kinds) = (cursor.u32()?, cursor.u32()?);
    let mut body = Cursor(cursor.take(u64::from(size).checked_sub(8).ok_or(BAD)?)?);
    let mut all = [Sites::default(); 3];
    for _ in 0..kinds {
        let (kind, sites) = (body.u32()?, body.u32()?);
        let lengths = body.padded(sites.into())?;
        let pairs = body.items(lengths.iter().copied().map(u64::from).sum(), 16)?;
        *all.get_mut(kind as usize).filter(|own| own.lengths.is_empty()).ok_or(BAD)? =
            Sites { lengths, pairs };
    }
    if body.0.is_empty() { Ok(all) } else { Err(BAD) }
}

impl<'a> Sites<'a> {
    pub(crate) fn are_empty(self) -> bool {
        self.pairs.is_empty()
    }

    /// For each site, its values and their counts.
    pub(crate) fn iter(self) -> impl Iterator<Item = impl Iterator<Item = (u64, u64)>> {
        let mut rest = self.pairs.as_chunks::<16>().0;
        self.lengths.iter().map(move |&length| {
            let pairs = rest.split_off(..usize::from(length)).unwrap_or_default();
            pairs.iter().map(|pair| (word(pair, 0), word(pair, 8)))
        })
    }
}

/// No site may have more than 255 values.
pub(super) fn write(all: &[Vec<Site>; 2], out: &mut Vec<u8>) {
    let kinds = || (0_u32..).zip(all).filter(|(_, sites)| !sites.is_empty());
    let mut body = Vec::new();
    for (kind, sites) in kinds() {
        body.extend([kind, sites.len() as u32].map(u32::to_le_bytes).as_flattened());
        body.extend(sites.iter().map(|site| site.len() as u8));
        body.resize(body.len().next_multiple_of(8), 0);
        body.extend(
            sites
                .iter()
                .flatten()
                .flat_map(|&(value, count)| [value, count])
                .flat_map(u64::to_le_bytes),
        );
    }
    out.extend(
        [body.len() as u32 + 8, kinds().count() as u32].map(u32::to_le_bytes).as_flattened(),
    );
    out.extend(body);
}

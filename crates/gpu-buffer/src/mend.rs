//! Makes a chain of a copy of a half in which some writes never ended.

use crate::item::{self, Stamp, WORD, Word};

pub(crate) struct Mended {
    /// Where the last whole item ends.
    pub(crate) len: usize,
    /// How many stretches before that held no whole item.
    pub(crate) holes: u64,
    /// How many records did not match their checksums.
    pub(crate) damaged: u64,
}

enum Found {
    Whole {
        stride: usize,
    },
    /// A record that does not match its checksum.
    Damaged {
        stride: usize,
    },
}

/// Covers each hole with a gap. A hole's length was never written, so the next stamp shows its end.
pub(crate) fn mend(half: &mut [u8], stamp: Stamp, is_checked: bool) -> Mended {
    let mut mended = Mended { len: 0, holes: 0, damaged: 0 };
    let mut offset = 0;
    while offset < half.len() {
        let Some(found) = item_at(&half[offset..], stamp, is_checked) else {
            offset += WORD;
            continue;
        };
        if offset > mended.len {
            cover(&mut half[mended.len..offset], stamp);
            mended.holes += 1;
        }
        let (Found::Whole { stride } | Found::Damaged { stride }) = found;
        if let Found::Damaged { .. } = found {
            cover(&mut half[offset..][..stride], stamp);
            mended.damaged += 1;
        }
        offset += stride;
        mended.len = offset;
    }
    mended
}

fn cover(bytes: &mut [u8], stamp: Stamp) {
    let gap = Word::gap(bytes.len(), stamp);
    bytes[..WORD].copy_from_slice(&gap.0.to_ne_bytes());
}

fn item_at(bytes: &[u8], stamp: Stamp, is_checked: bool) -> Option<Found> {
    let word = Word::at_start_of(bytes).filter(|word| word.stamp() == stamp)?;
    let stride = word.stride();
    if stride == 0 || !stride.is_multiple_of(WORD) {
        return None;
    }
    let (item, rest) = bytes.split_at_checked(stride)?;
    if !word.is_record() {
        return (word == Word::gap(stride, stamp)).then_some(Found::Whole { stride });
    }
    let (_, tag) = item::header_of(item)?;
    let payload = word.payload_in(item)?;
    if !is_checked {
        return Some(Found::Whole { stride });
    }
    let check = Word::at_start_of(rest)?;
    if check != Word::gap(WORD, check.stamp()) {
        None
    } else if check == word.check(tag, payload) {
        Some(Found::Whole { stride: stride + WORD })
    } else {
        Some(Found::Damaged { stride: stride + WORD })
    }
}

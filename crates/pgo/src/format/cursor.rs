use super::Flaw;

pub(super) const CUT_SHORT: Flaw = Flaw::Damaged("is cut short, or has a size that is wrong");

/// The bytes that are yet to be read. No size from a file is trusted before they are known to hold it.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a>(pub(crate) &'a [u8]);

impl<'a> Cursor<'a> {
    pub(super) fn take(&mut self, bytes: u64) -> Result<&'a [u8], Flaw> {
        usize::try_from(bytes).ok().and_then(|bytes| self.0.split_off(..bytes)).ok_or(CUT_SHORT)
    }

    pub(super) fn items(&mut self, count: u64, size: usize) -> Result<&'a [u8], Flaw> {
        self.take(count.saturating_mul(size as u64))
    }

    /// Takes `bytes`, and passes over what pads them to a multiple of eight.
    pub(super) fn padded(&mut self, bytes: u64) -> Result<&'a [u8], Flaw> {
        let taken = self.take(bytes)?;
        self.take(bytes.wrapping_neg() % 8).map(|_| taken)
    }

    pub(super) fn u64(&mut self) -> Result<u64, Flaw> {
        self.array().map(u64::from_le_bytes)
    }

    pub(super) fn u32(&mut self) -> Result<u32, Flaw> {
        self.array().map(u32::from_le_bytes)
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N], Flaw> {
        let (array, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
        self.0 = rest;
        Ok(*array)
    }

    pub(super) fn leb128(&mut self) -> Result<u64, Flaw> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = self.array()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(CUT_SHORT)
    }

    pub(super) fn skip_zeros(&mut self) {
        self.0 = &self.0[self.0.iter().take_while(|&&byte| byte == 0).count()..];
    }
}

/// The caller has checked that it is there.
#[inline]
pub(crate) fn word(bytes: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(*bytes[offset..].first_chunk().expect("the length was checked"))
}

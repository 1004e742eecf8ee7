use std::borrow::Cow;

use crate::read::Fault;
use crate::read::tree::Value;

/// A place in a pickle. A declared length is only ever compared with what is there.
pub(super) struct Cursor<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) offset: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    fn take(&mut self, length: usize) -> Result<&'a [u8], Fault> {
        let taken = self.bytes[self.offset..].get(..length).ok_or_else(|| self.cut_short())?;
        self.offset += length;
        Ok(taken)
    }

    #[cold]
    fn cut_short(&self) -> Fault {
        format!("it is cut short after {} bytes, or declares more than it holds", self.bytes.len())
    }

    /// An unsigned little-endian number of `width` bytes.
    #[inline]
    pub(super) fn number(&mut self, width: usize) -> Result<usize, Fault> {
        let number =
            self.take(width)?.iter().rfold(0_u64, |number, &byte| number << 8 | u64::from(byte));
        Ok(usize::try_from(number).unwrap_or(usize::MAX))
    }

    pub(super) fn text(&mut self, width: usize) -> Result<Cow<'a, str>, Fault> {
        let length = self.number(width)?;
        let bytes = self.take(length)?;
        Ok(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed))
    }

    pub(super) fn skip_bytes(&mut self, width: usize) -> Result<Value, Fault> {
        let length = self.number(width)?;
        self.take(length).map(|_| Value::Other { at: 0 })
    }

    pub(super) fn line(&mut self) -> Result<Cow<'a, str>, Fault> {
        let length =
            memchr::memchr(b'\n', &self.bytes[self.offset..]).ok_or_else(|| self.cut_short())?;
        self.take(length + 1).map(|line| String::from_utf8_lossy(&line[..length]))
    }

    /// Reads the scalar whose opcode is at `at`.
    pub(super) fn scalar_at(&mut self, at: usize) -> Result<Value, Fault> {
        let (value, length) =
            scalar(&self.bytes[at..], at as u32).ok_or_else(|| self.cut_short())?;
        self.offset = at + length;
        Ok(value)
    }
}

/// Reads the number or `None` that `bytes` start with, and says how long it is.
#[inline(always)]
pub(crate) fn scalar(bytes: &[u8], at: u32) -> Option<(Value, usize)> {
    let (value, length) = match *bytes {
        [b'K', low, ..] => (low.into(), 2),
        [b'M', low, high, ..] => (u16::from_le_bytes([low, high]).into(), 3),
        [b'J', a, b, c, d, ..] => (i32::from_le_bytes([a, b, c, d]).into(), 5),
        [0x8a, 8, ref rest @ ..] => (i64::from_le_bytes(*rest.first_chunk()?), 10),
        [0x8a, length, ref rest @ ..] => {
            let digits = rest.get(..length.into())?;
            let sign = digits.last().map_or(0, |&top| i64::from(top.cast_signed()) >> 8);
            let add_byte =
                |number: i64, &byte: &u8| Some(number.checked_mul(256)? | i64::from(byte));
            match digits.iter().try_rfold(sign, add_byte) {
                Some(value) => (value, 2 + digits.len()),
                None => return Some((Value::Other { at }, 2 + digits.len())),
            }
        }
        [b'N', ..] => return Some((Value::None { at }, 1)),
        [b'G', ref rest @ ..] => {
            return Some((Value::Float { at, value: f64::from_be_bytes(*rest.first_chunk()?) }, 9));
        }
        _ => return None,
    };
    Some((Value::Int { at, value }, length))
}

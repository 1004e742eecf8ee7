//! An NTFF's header. AWS does not document it, so what does not look as expected is not trusted.

use std::io;

use crate::neff::as_c_string;
use crate::{Neff, ProfileFile};

const VERSIONS: std::ops::RangeInclusive<u8> = 4..=6;
const MESSAGE_START: usize = 128;
/// The two fields come first, and a name is a path.
const ENOUGH: usize = 8192;
/// Fewer bytes of a UUID could match by chance.
const TELLING: usize = 8;

/// What a trace says of its NEFF.
#[derive(Debug, Default)]
pub(crate) struct Header {
    name: Vec<u8>,
    /// The UUID up to its first zero byte, since it was copied as a C string.
    pub(crate) uuid: Vec<u8>,
}

impl Header {
    pub(crate) fn read(file: &ProfileFile) -> io::Result<Option<Self>> {
        Ok(Self::parse(&file.head(ENOUGH)?, file.size))
    }

    fn parse(bytes: &[u8], file_size: u64) -> Option<Self> {
        let length = u64::from_le_bytes(*bytes.first_chunk()?) >> 8;
        if !VERSIONS.contains(&bytes[0]) || length > file_size.checked_sub(MESSAGE_START as u64)? {
            return None;
        }
        let rest = bytes.get(MESSAGE_START..)?;
        let mut message = &rest[..length.min(rest.len() as u64) as usize];
        let name = field(&mut message, 1).unwrap_or_default().to_vec();
        let uuid = as_c_string(field(&mut message, 2).unwrap_or_default());
        (name.len() + uuid.len() > 0)
            .then(|| Self { name, uuid: uuid[..uuid.len().min(16)].to_vec() })
    }

    /// Whether it is this NEFF's trace, if the headers can tell.
    pub(crate) fn is_of(&self, neff: &Neff) -> Option<bool> {
        let (uuid, name) = (as_c_string(neff.uuid()?), &neff.header.as_ref()?.name);
        if uuid != self.uuid {
            // An empty field may also mean that this writer gives none.
            return (!self.uuid.is_empty()).then_some(false);
        }
        // The NEFF's header has room for only the start of a long name.
        Some(uuid.len() >= TELLING || self.name.starts_with(name))
    }
}

/// Takes a protobuf field of bytes, if that comes next.
fn field<'a>(message: &mut &'a [u8], number: u8) -> Option<&'a [u8]> {
    let rest = message.strip_prefix(&[number << 3 | 2])?;
    let digits = rest.iter().take(3).position(|byte| byte & 0x80 == 0)? + 1;
    let length = rest[..digits].iter().rfold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f));
    let (value, rest) = rest[digits..].split_at_checked(length)?;
    *message = rest;
    Some(value)
}

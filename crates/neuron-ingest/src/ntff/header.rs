//! The start of an NTFF: its version, and which NEFF it is of.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use super::layout::{self, Start};
use crate::neff::as_c_string;
use crate::{Neff, ProfileFile};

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
    /// It is nothing if the file does not start as expected, and an error if it is cut short.
    pub(crate) fn read(file: &ProfileFile) -> io::Result<Option<Self>> {
        let Some(start) = Start::read(&mut file.open()?)? else { return Ok(None) };
        if let Some(expected) = start.file_size() {
            layout::check_size(unpacked_size(file, expected)?, expected)?;
        }
        Ok(Self::parse(&start.message))
    }

    /// What a file that is cut short still says.
    pub(crate) fn read_unchecked(file: &ProfileFile) -> Option<Self> {
        Self::parse(file.head(8192).ok()?.get(layout::MESSAGE_START as usize..)?)
    }

    fn parse(mut message: &[u8]) -> Option<Self> {
        let name = field(&mut message, 1).unwrap_or_default().to_vec();
        let uuid = as_c_string(field(&mut message, 2).unwrap_or_default());
        let uuid = uuid[..uuid.len().min(16)].to_vec();
        (name.len() + uuid.len() > 0).then_some(Self { name, uuid })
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

/// A gzip file ends with the low 32 bits of its size, which saves unpacking a sound one.
fn unpacked_size(file: &ProfileFile, expected: u64) -> io::Result<u64> {
    if !file.is_packed() {
        return Ok(file.size);
    }
    let (mut packed, mut trailer) = (File::open(&file.path)?, [0; 4]);
    packed.seek(SeekFrom::End(-4))?;
    packed.read_exact(&mut trailer)?;
    if u32::from_le_bytes(trailer) == expected as u32 {
        return Ok(expected);
    }
    io::copy(&mut file.open()?.take(expected), &mut io::sink())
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

//! A NEFF is a header of 1,024 bytes with no magic number, and then an archive.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::OnceLock;

use sha2::{Digest, Sha256};

use crate::ProfileFile;

pub(crate) const HEADER_SIZE: usize = 1024;
const PACKAGE_VERSION: u64 = 2;
const UUID: std::ops::Range<usize> = 204..220;
const NAME: std::ops::Range<usize> = 220..476;
const MARK: &[u8] = b"MODULE_";
/// No name can be longer and still be a folder's.
const LONGEST_MODULE: usize = 256;
const PIECE: u64 = 1 << 16;

/// A compiled program.
#[derive(Clone, Debug)]
pub struct Neff {
    pub(crate) file: ProfileFile,
    pub(crate) header: Option<Header>,
    program: OnceLock<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Header {
    /// The size of the whole file.
    pub(crate) size: u64,
    pub(crate) uuid: Option<[u8; 16]>,
    pub(crate) name: Vec<u8>,
}

impl Header {
    /// `bytes` may end early.
    fn parse(bytes: &[u8]) -> Option<Self> {
        let number = |at: usize| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        if number(0)? != PACKAGE_VERSION || number(8)? != HEADER_SIZE as u64 {
            return None;
        }
        let uuid = bytes.get(UUID).and_then(|uuid| uuid.try_into().ok());
        Some(Self {
            size: number(16)?.checked_add(HEADER_SIZE as u64)?,
            uuid: uuid.filter(|uuid| *uuid != [0; 16]),
            name: as_c_string(bytes.get(NAME).unwrap_or_default()).to_vec(),
        })
    }
}

impl Neff {
    pub(crate) fn read(file: ProfileFile) -> io::Result<Self> {
        let header = Header::parse(&file.head(HEADER_SIZE)?);
        Ok(Self { file, header, program: OnceLock::new() })
    }

    /// Its file.
    pub fn file(&self) -> &ProfileFile {
        &self.file
    }

    /// The name of its program: from `MODULE_`, or else the header's name, or else the file's. Where
    /// the header does not parse, the first call searches the file.
    pub fn program(&self) -> &str {
        self.program.get_or_init(|| {
            let found = match &self.header {
                Some(Header { name, .. }) => program_named(name),
                None => search(&self.file.path).ok().flatten(),
            };
            found.filter(|name| !name.is_empty()).unwrap_or_else(|| self.file.stem().into_owned())
        })
    }

    pub(crate) fn uuid(&self) -> Option<&[u8; 16]> {
        self.header.as_ref()?.uuid.as_ref()
    }

    /// A digest of all its bytes.
    pub(crate) fn contents(&self) -> io::Result<Vec<u8>> {
        let (mut file, mut hash, mut piece) =
            (File::open(&self.file.path)?, Sha256::new(), Vec::new());
        while file.by_ref().take(PIECE).read_to_end(&mut piece)? > 0 {
            hash.update(&piece);
            piece.clear();
        }
        Ok(hash.finalize().to_vec())
    }
}

pub(crate) fn as_c_string(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// The program's name, by the path that it was compiled to.
pub(crate) fn program_named(path: &[u8]) -> Option<String> {
    module_in(path).or_else(|| stem_of(path)).filter(|name| !name.is_empty())
}

fn stem_of(name: &[u8]) -> Option<String> {
    let name = String::from_utf8_lossy(name);
    let last = name.rsplit('/').next()?;
    Some(last.strip_suffix(".neff").unwrap_or(last).to_owned())
}

fn module_in(bytes: &[u8]) -> Option<String> {
    first_module(bytes).map(|(_, name)| name)
}

/// Where the first `MODULE_<word>` is, and that word less one trailing `_<digits>`.
fn first_module(bytes: &[u8]) -> Option<(usize, String)> {
    memchr::memmem::find_iter(bytes, MARK).find_map(|at| {
        let rest =
            bytes[at + MARK.len()..].iter().take(LONGEST_MODULE).map(|&byte| char::from(byte));
        let word: String = rest.take_while(|it| it.is_ascii_alphanumeric() || *it == '_').collect();
        let name = crate::trace_name::split_digits(&word, "_").map_or(&*word, |(name, _)| name);
        (!word.is_empty()).then(|| (at, name.to_owned()))
    })
}

fn search(path: &Path) -> io::Result<Option<String>> {
    const OVERLAP: usize = MARK.len() + LONGEST_MODULE;
    let (mut file, mut window) = (File::open(path)?, Vec::new());
    loop {
        let is_last = file.by_ref().take(PIECE).read_to_end(&mut window)? == 0;
        let settled = window.len().saturating_sub(OVERLAP);
        let found = first_module(&window).filter(|&(at, _)| is_last || at < settled);
        if is_last || found.is_some() {
            return Ok(found.map(|(_, name)| name));
        }
        window.drain(..settled);
    }
}

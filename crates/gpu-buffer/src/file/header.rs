//! A file is this header, the two halves, and then whatever the buffer's owner has appended.
//! Numbers are in the byte order of the machine that wrote them.

use xxhash_rust::xxh3::xxh3_64;

use crate::error::FileProblem;
use crate::head::MAX_SIZE;

pub(crate) const LEN: usize = 4096;
const MAGIC: u64 = u64::from_ne_bytes(*b"GPUBUFFR");
const VERSION: u64 = 1;

/// The words that never change: the magic, the version, and the first four fields of a `Header`.
/// Their checksum is the next word.
const FIXED_WORDS: usize = 6;
/// The index of the word with the first half's generation. The second half's is next.
pub(crate) const GENERATIONS: usize = 8;
/// The index of the word that counts drops.
pub(crate) const DROPPED: usize = 16;

pub(crate) struct Header {
    /// The bytes of each half.
    pub(crate) capacity: usize,
    pub(crate) salt: u64,
    pub(crate) process_id: u32,
    pub(crate) context_id: u64,
    /// Each goes up by two when its half is delivered or overwritten, which changes the stamp and so
    /// empties the half in one store. The lower is the older half.
    pub(crate) generations: [u64; 2],
    pub(crate) dropped: u64,
}

impl Header {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut words = [0; LEN / 8];
        let process_id = self.process_id.into();
        let fixed = [MAGIC, VERSION, self.capacity as u64, self.salt, process_id, self.context_id];
        words[..FIXED_WORDS].copy_from_slice(&fixed);
        words[FIXED_WORDS] = checksum(&fixed);
        words[GENERATIONS..][..2].copy_from_slice(&self.generations);
        words[DROPPED] = self.dropped;
        bytes_of(&words)
    }

    /// `start` is as much of the header as a file of `len` bytes has.
    pub(crate) fn parse(start: &[u8], len: u64) -> Result<Self, FileProblem> {
        let words = Vec::from_iter(start.as_chunks().0.iter().copied().map(u64::from_ne_bytes));
        match words[..] {
            [MAGIC, VERSION, ..] if start.len() == LEN => {}
            [MAGIC] | [MAGIC, VERSION, ..] => {
                return Err(FileProblem::CutShort { len, expected: LEN as u64 });
            }
            [MAGIC, version, ..] => return Err(FileProblem::Version(version)),
            _ => return Err(FileProblem::Foreign),
        }
        let generations = [words[GENERATIONS], words[GENERATIONS + 1]];
        let is_sound = words[FIXED_WORDS] == checksum(&words[..FIXED_WORDS])
            && (1..2 * MAX_SIZE as u64).contains(&words[2])
            && words[2].is_multiple_of(8)
            && generations[0].is_multiple_of(2)
            && generations[0].abs_diff(generations[1]) == 1;
        if !is_sound {
            return Err(FileProblem::Damaged);
        }
        let header = Self {
            capacity: words[2] as usize,
            salt: words[3],
            process_id: words[4] as u32,
            context_id: words[5],
            generations,
            dropped: words[DROPPED],
        };
        let expected = header.file_len();
        if len < expected { Err(FileProblem::CutShort { len, expected }) } else { Ok(header) }
    }

    pub(crate) fn file_len(&self) -> u64 {
        LEN as u64 + 2 * self.capacity as u64
    }
}

fn checksum(words: &[u64]) -> u64 {
    xxh3_64(&bytes_of(words))
}

fn bytes_of(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

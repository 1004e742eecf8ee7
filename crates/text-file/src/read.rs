use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Why a file could not be read as text.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum ReadError {
    /// The system refused.
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// The file has more bytes than the caller allows.
    #[error("{} is larger than the limit of {limit} bytes", path.display())]
    TooLarge { path: PathBuf, limit: u64 },
    /// The bytes are not Unicode. Legacy code pages cannot be told apart, so none is guessed.
    #[error(
        "{}:{line}:{column}: this is not valid {encoding}; save the file as UTF-8",
        path.display()
    )]
    Encoding { path: PathBuf, encoding: &'static str, line: usize, column: usize },
}

/// Reads a file of at most `limit` bytes in UTF-8, UTF-16 or UTF-32, with or without a byte-order
/// mark. The text has no mark, and `\n` for each CRLF or lone CR.
pub fn read(path: &Path, limit: u64) -> Result<String, ReadError> {
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() > limit) {
        return Err(ReadError::TooLarge { path: path.to_owned(), limit });
    }
    let mut bytes = Vec::new();
    // `take` also bounds a pipe or a device, which has no size to ask for.
    File::open(path)
        .and_then(|file| file.take(limit.saturating_add(1)).read_to_end(&mut bytes))
        .map_err(|cause| ReadError::Io { path: path.to_owned(), cause })?;
    if bytes.len() as u64 > limit {
        return Err(ReadError::TooLarge { path: path.to_owned(), limit });
    }

    let (encoding, decoded) = match bytes[..] {
        [0xff, 0xfe, 0, 0, ..] | [1..=0x7f, 0, 0, 0, ..] => {
            ("UTF-32", utf32(&bytes, u32::from_le_bytes))
        }
        [0, 0, 0xfe, 0xff, ..] | [0, 0, 0, 1..=0x7f, ..] => {
            ("UTF-32", utf32(&bytes, u32::from_be_bytes))
        }
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => ("UTF-16", utf16(&bytes, u16::from_le_bytes)),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => ("UTF-16", utf16(&bytes, u16::from_be_bytes)),
        _ => ("UTF-8", utf8(bytes)),
    };
    decoded.map(tidy).map_err(|ValidStart(start)| {
        let start = tidy(start);
        let line = start.matches('\n').count() + 1;
        let column = start.chars().rev().take_while(|&character| character != '\n').count() + 1;
        ReadError::Encoding { path: path.to_owned(), encoding, line, column }
    })
}

/// The text before the first fault.
struct ValidStart(String);

fn utf8(bytes: Vec<u8>) -> Result<String, ValidStart> {
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        ValidStart(String::from_utf8_lossy(valid).into_owned())
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, ValidStart> {
    let (units, rest) = bytes.as_chunks();
    collect(char::decode_utf16(units.iter().copied().map(unit)).map(Result::ok), rest)
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String, ValidStart> {
    let (units, rest) = bytes.as_chunks();
    collect(units.iter().copied().map(unit).map(char::from_u32), rest)
}

fn collect(
    characters: impl Iterator<Item = Option<char>>,
    left_over: &[u8],
) -> Result<String, ValidStart> {
    let mut text = String::new();
    for character in characters {
        match character {
            Some(character) => text.push(character),
            None => return Err(ValidStart(text)),
        }
    }
    if left_over.is_empty() { Ok(text) } else { Err(ValidStart(text)) }
}

fn tidy(mut text: String) -> String {
    // A file that was converted twice has two marks.
    let marks = text.len() - text.trim_start_matches('\u{feff}').len();
    text.drain(..marks);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

use std::borrow::Cow;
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
    /// The bytes are not text. Legacy code pages cannot be told apart, so none is guessed.
    #[error(
        "{}:{line}:{column}: this is not valid {encoding} text; save the file as UTF-8",
        path.display()
    )]
    Encoding { path: PathBuf, encoding: &'static str, line: usize, column: usize },
}

/// Reads a file of at most `limit` bytes as [`decode`] does, but refuses what is not text.
pub fn read(path: &Path, limit: u64) -> Result<String, ReadError> {
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() > limit) {
        return Err(ReadError::TooLarge { path: path.to_owned(), limit });
    }
    read_through(path, limit, |file| file)
}

/// As [`read`], with the bytes that `unpack` makes of the file.
pub fn read_through<R: Read>(
    path: &Path,
    limit: u64,
    unpack: impl FnOnce(File) -> R,
) -> Result<String, ReadError> {
    let mut bytes = Vec::new();
    // `take` also bounds a pipe or a device, which has no size to ask for.
    File::open(path)
        .and_then(|file| unpack(file).take(limit.saturating_add(1)).read_to_end(&mut bytes))
        .map_err(|cause| ReadError::Io { path: path.to_owned(), cause })?;
    if bytes.len() as u64 > limit {
        return Err(ReadError::TooLarge { path: path.to_owned(), limit });
    }

    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let text = with_unix_line_ends(text);
    let fault = if is_malformed { text.find('\u{fffd}') } else { text.find('\0') };
    let Some(fault) = fault else { return Ok(text.into_owned()) };
    let before = &text[..fault];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
    Err(ReadError::Encoding { path: path.to_owned(), encoding: encoding.name(), line, column })
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark. The text has no mark, `\n` for each CRLF or
/// lone CR, and U+FFFD for what is malformed.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    with_unix_line_ends(encoding_rs::UTF_8.decode(bytes).0)
}

fn with_unix_line_ends(text: Cow<str>) -> Cow<str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

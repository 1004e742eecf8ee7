const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();
const SUBSTITUTE: u8 = 0x1a;
const MAX_GROWTH: usize = 8 << 20;

/// Turns a program's output into text, with U+FFFD for each sequence that is not UTF-8.
///
/// It works in place, since output can be most of the process's memory. If the replacements would
/// add over 8 MiB, each bad byte becomes U+001A, which is no digit, letter or space either.
///
/// ```
/// assert_eq!(trace_extract::decode(b"\xb5s: 5".to_vec()), "\u{fffd}s: 5");
/// ```
pub fn decode(bytes: Vec<u8>) -> String {
    let mut bytes = match String::from_utf8(bytes) {
        Ok(text) => return text,
        Err(error) => error.into_bytes(),
    };
    let needed: usize = (bytes.utf8_chunks().map(|chunk| chunk.invalid().len()))
        .filter(|&length| length > 0)
        .map(|length| REPLACEMENT.len() - length)
        .sum();
    let substitute = needed > MAX_GROWTH;
    let growth = if substitute { 0 } else { needed };

    // With the input moved to the far end, writing never overtakes reading.
    let length = bytes.len();
    bytes.resize(length + growth, 0);
    bytes.copy_within(..length, growth);
    let (mut read, mut written) = (growth, 0);
    while let Some(chunk) = bytes[read..].utf8_chunks().next() {
        let (valid, invalid) = (chunk.valid().len(), chunk.invalid().len());
        bytes.copy_within(read..read + valid, written);
        read += valid + invalid;
        written += valid;
        if substitute {
            bytes[written..read].fill(SUBSTITUTE);
            written = read;
        } else if invalid > 0 {
            bytes[written..][..REPLACEMENT.len()].copy_from_slice(REPLACEMENT);
            written += REPLACEMENT.len();
        }
    }
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

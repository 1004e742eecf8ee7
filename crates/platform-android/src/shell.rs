//! Text for the device's shell, which is mksh there and may be any POSIX shell in a test.

use std::ffi::OsStr;

/// adb joins its arguments with spaces, and quotes nothing.
pub(crate) fn quoted(word: impl AsRef<OsStr>) -> String {
    format!("'{}'", word.as_ref().to_string_lossy().replace('\'', r"'\''"))
}

/// What is between the lines `<mark>:begin:<pid>:` and `<mark>:end:<code>:`.
///
/// adb's exit code says nothing: it is 0 on an old device, and when a device vanishes.
pub(crate) struct Framed {
    /// The shell's id, which is also its process group's.
    pub(crate) shell: u32,
    /// Its line ends are as the command wrote them.
    pub(crate) body: Vec<u8>,
    /// Nothing, if the end never came.
    pub(crate) code: Option<i32>,
}

pub(crate) fn begin(mark: &str) -> String {
    format!("echo {mark}:begin:$$:")
}

pub(crate) fn end(mark: &str) -> String {
    format!("c=$?; echo; echo {mark}:end:$c:")
}

/// Where a marker starts, its number, and where its line's end starts.
pub(crate) fn find(bytes: &[u8], mark: &str, which: &str) -> Option<(usize, u32, usize)> {
    let marker = format!("{mark}:{which}:");
    let at = memchr::memmem::find(bytes, marker.as_bytes())?;
    let rest = &bytes[at + marker.len()..];
    let digits = &rest[..memchr::memchr(b':', rest)?];
    Some((at, str::from_utf8(digits).ok()?.parse().ok()?, at + marker.len() + digits.len() + 1))
}

pub(crate) fn unframe(mut bytes: Vec<u8>, mark: &str) -> Option<Framed> {
    let (_, shell, line_end) = find(&bytes, mark, "begin")?;
    // An old device's terminal puts a CR or two before each LF, and this line shows how many.
    let returns = bytes[line_end..].iter().take_while(|&&byte| byte == b'\r').count();
    bytes.drain(..(line_end + returns + 1).min(bytes.len()));
    let end = find(&bytes, mark, "end");
    end.inspect(|(at, ..)| bytes.truncate(at.saturating_sub(returns + 1)));
    if returns > 0 {
        let ending = [&vec![b'\r'; returns][..], b"\n"].concat();
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        bytes = lines
            .flat_map(|line| line.strip_suffix(&*ending).map_or([line, b""], |it| [it, b"\n"]))
            .collect::<Vec<_>>()
            .concat();
    }
    Some(Framed { shell, body: bytes, code: end.map(|(_, code, _)| code as i32) })
}

#[cfg(test)]
#[test]
fn the_body_is_what_the_command_wrote_whatever_the_terminal_added() {
    for ending in ["\n", "\r\n", "\r\r\n"] {
        for body in ["", "a", "a\n", "a\r\nb\rc\n\n"] {
            let sent =
                format!("noise\nM:begin:7:\n{body}\nM:end:3:\nKilled\n").replace('\n', ending);
            let framed = unframe(sent.into(), "M").unwrap();
            assert_eq!((framed.shell, &*framed.body, framed.code), (7, body.as_bytes(), Some(3)));
        }
    }
    assert_eq!(unframe(b"M:begin:7:\nA: 1\nM:end:1".into(), "M").unwrap().code, None);
}

use crate::{Activity, CancelToken, Error, Invocation, Output, run_watched};

/// A longer line is passed on in pieces.
const MAX_LINE_BYTES: usize = 1 << 16;

/// Like [`run_watched`], with the output in whole lines, each with its ending if it had one.
pub fn run_by_lines(
    invocation: &Invocation,
    cancel: &CancelToken,
    mut on_line: impl FnMut(Activity),
) -> Result<Output, Error> {
    let mut partial = [Vec::new(), Vec::new()];
    let output = run_watched(invocation, cancel, |activity| {
        let (stream, bytes) = match activity {
            Activity::Stdout(bytes) => (0, bytes),
            Activity::Stderr(bytes) => (1, bytes),
            other => return on_line(other),
        };
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            partial[stream].extend(piece);
            if piece.ends_with(b"\n") || partial[stream].len() >= MAX_LINE_BYTES {
                on_line(Activity::of_stream(stream, &partial[stream]));
                partial[stream].clear();
            }
        }
    });
    partial
        .iter()
        .enumerate()
        .filter(|(_, rest)| !rest.is_empty())
        .for_each(|(stream, rest)| on_line(Activity::of_stream(stream, rest)));
    output
}

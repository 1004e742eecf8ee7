use supervise::{Activity, CancelToken, Invocation, Output};

/// A longer line is passed on in pieces.
const MAX_LINE_BYTES: usize = 1 << 16;

/// What a running program has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Line<'a> {
    /// A line of its stdout, with its ending if it had one.
    Stdout(&'a [u8]),
    /// Likewise of its stderr.
    Stderr(&'a [u8]),
    /// It has exited, and its children are being waited for.
    Outlived,
    /// Time has passed.
    Tick,
}

/// Like [`supervise::run_watched`], with the output in whole lines.
pub fn run_by_lines(
    invocation: &Invocation,
    cancel: &CancelToken,
    mut on_line: impl FnMut(Line),
) -> Result<Output, supervise::Error> {
    let mut partial = [Vec::new(), Vec::new()];
    let output = supervise::run_watched(invocation, cancel, |activity| {
        let (stream, bytes) = match activity {
            Activity::Stdout(bytes) => (0, bytes),
            Activity::Stderr(bytes) => (1, bytes),
            Activity::Outlived => return on_line(Line::Outlived),
            _ => return on_line(Line::Tick),
        };
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            partial[stream].extend(piece);
            if piece.ends_with(b"\n") || partial[stream].len() >= MAX_LINE_BYTES {
                on_line(of_stream(stream, &partial[stream]));
                partial[stream].clear();
            }
        }
    });
    partial
        .iter()
        .enumerate()
        .filter(|(_, rest)| !rest.is_empty())
        .for_each(|(stream, rest)| on_line(of_stream(stream, rest)));
    output
}

fn of_stream(stream: usize, bytes: &[u8]) -> Line<'_> {
    if stream == 0 { Line::Stdout(bytes) } else { Line::Stderr(bytes) }
}

//! The `py_traceback` files that Ascend writes beside its dumps, and that a running job gives.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;

use crate::model::{Frame, Job, Rank};

const MAX_BYTES: u64 = 1 << 20;

/// A traceback has no time or counter, so it counts only beside a dump of the chosen attempt.
pub(crate) fn of_ranks(
    job: &Job,
    files: Vec<(Rank, PathBuf, Vec<Frame>)>,
) -> BTreeMap<Rank, Vec<Frame>> {
    let mut tracebacks = BTreeMap::new();
    for (rank, path, frames) in files {
        let has_other_attempt = job.set_aside.iter().any(|other| other.ranks.contains(&rank));
        let is_beside_dump = job.dump(rank).is_some_and(|dump| dump.path.parent() == path.parent());
        if is_beside_dump || !has_other_attempt {
            tracebacks.insert(rank, frames);
        }
    }
    tracebacks
}

/// The main thread's stack, innermost first. These files are optional, so a bad one is passed over.
pub(super) fn read(file: &mut dyn Read) -> Option<Vec<Frame>> {
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    let text = text_file::decode(&bytes);

    let mut threads: Vec<Vec<Frame>> = vec![Vec::new()];
    for line in text.lines() {
        match frame(line) {
            Some(frame) => threads.last_mut()?.push(frame),
            // Python indents frames and source lines, and nothing else.
            None if !line.starts_with(' ') => threads.push(Vec::new()),
            None => {}
        }
    }
    threads.retain(|frames| !frames.is_empty());
    // `faulthandler` lists the main thread last. Other writers may not.
    let is_main = |frames: &Vec<Frame>| {
        !frames
            .iter()
            .any(|frame| frame.name == "_bootstrap" && frame.filename.ends_with("threading.py"))
    };
    let mut main =
        threads.swap_remove(threads.iter().rposition(is_main).or(threads.len().checked_sub(1))?);
    if text.contains("most recent call last")
        || (main.len() > 1
            && main[0].name == "<module>"
            && !text.contains("most recent call first"))
    {
        main.reverse();
    }
    Some(main)
}

/// Reads `File "train.py", line 9 in main`, with or without a comma before `in`.
fn frame(line: &str) -> Option<Frame> {
    let (filename, rest) = line.trim().strip_prefix("File \"")?.split_once("\", line ")?;
    let (number, name) = rest.split_once(" in ")?;
    Some(Frame {
        name: name.to_owned(),
        filename: filename.to_owned(),
        line: number.trim_end_matches(',').parse().ok()?,
    })
}

use display_text::printable;
use flight_recorder::{Dump, Job, user_frame};

use crate::Selection;

/// One dump's selected entries as text, a line for each.
pub fn listing(job: &Job, dump: &Dump, selection: &Selection) -> String {
    let mut text = format!("Rank {}: {}\n", dump.rank(), printable(&dump.path().to_string_lossy()));
    for entry in selection.entries(job, dump) {
        let mut line = format!("{:>8}  {:9}  {entry}", entry.record_id(), entry.state().name());
        if !selection.has_stacks
            && let Some(frame) = user_frame(entry.stack())
        {
            line += &format!(", from {frame}");
        }
        text += &(printable(&line) + "\n");
        for frame in entry.stack().filter(|_| selection.has_stacks) {
            text += &format!("{:23}{}\n", "", printable(&frame.to_string()));
        }
    }
    text
}

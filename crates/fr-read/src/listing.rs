//! `-j`: the entries themselves.

use std::io;

use cli_support::print;
use display_text::printable;
use flight_recorder::{Job, user_frame};

use crate::flags::Flags;

pub(crate) fn show(job: &Job, flags: &Flags) -> io::Result<()> {
    for dump in flags.selected_dumps(job) {
        let mut text =
            format!("Rank {}: {}\n", dump.rank(), printable(&dump.path().to_string_lossy()));
        for entry in flags.selected_entries(job, dump) {
            let place = user_frame(entry.stack())
                .filter(|_| !flags.print_stack_trace)
                .map(|frame| format!(", from {frame}"));
            let line = format!(
                "{:>8}  {:9}  {entry}{}",
                entry.record_id(),
                entry.state().name(),
                place.unwrap_or_default()
            );
            text += &(printable(&line) + "\n");
            for frame in entry.stack().filter(|_| flags.print_stack_trace) {
                text += &format!("{:23}{}\n", "", printable(&frame.to_string()));
            }
        }
        print(&text)?;
    }
    Ok(())
}

//! Shows output that explains a missing value, or casts doubt on a good one.

use display_text::printable;
use trace_extract::{Pattern, Trace};

use super::Runner;
use crate::{Attempt, Job, Side};

/// One fault, such as colour in the output, often spoils every trace.
const MOST_SHOWN: usize = 3;

impl Runner<'_> {
    /// A line such as `sort absent; true` exits 0, and only its stderr shows that it did no work.
    pub(super) fn show_lone_complaint(&mut self, job: &Job, side: Side, line: &str) {
        if job.commands.len() > 1 && self.explained.insert((job.name(), side)) {
            let line = self.schedule.secrets.mask(line);
            let side = self.schedule.name_of(side);
            self.ledger.warn(&format!("only {side} wrote to stderr: {}", printable(&line)));
        }
    }

    /// `missed` are the traces that got no value, each with the text that it searched.
    /// It speaks once for each job and side.
    pub(super) fn show_near_misses(
        &mut self,
        attempt: Attempt,
        missed: &[(&Trace, &str)],
        stderr: &str,
    ) {
        if missed.is_empty() || !self.explained.insert((attempt.runnable.name(), attempt.side)) {
            return;
        }
        let side = if attempt.runnable.commands.len() > 1 {
            format!(" on {}", self.schedule.name_of(attempt.side))
        } else {
            String::new()
        };
        let with_patterns =
            missed.iter().filter_map(|(trace, text)| Some((trace, trace.rule()?, text)));
        for (trace, rule, text) in with_patterns.take(MOST_SHOWN) {
            let met = self.schedule.secrets.mask(&what_it_met(&rule.value, text, stderr));
            let skipped = match rule.skip {
                0 => String::new(),
                count => format!(", after `results_skip` left out {count}"),
            };
            self.ledger
                .warn(&format!("{} got no value{side}{skipped}. {met}", printable(&trace.name())));
        }
    }
}

fn what_it_met(pattern: &Pattern, text: &str, stderr: &str) -> String {
    let rank = |miss: &trace_extract::NearMiss| (miss.likeness, miss.has_digit);
    match (pattern.nearest_line(text), pattern.nearest_line(stderr)) {
        (read, Some(unread)) if read.as_ref().map(rank) < Some(rank(&unread)) => {
            format!("Patterns read only stdout, and stderr has: {}", printable(&unread.line))
        }
        (Some(read), _) if read.line.contains('\x1b') => {
            format!("The nearest line has colour codes: {}", printable(&read.line))
        }
        (Some(read), _) => format!("The nearest line is: {}", printable(&read.line)),
        (None, _) => "Nothing was printed.".to_owned(),
    }
}

//! Whether each send carries what its receive expects.

use super::agreement::{Disagreement, Subject, stopped_at};
use crate::model::{Counterpart, Difference, Direction, Entry, Job};

/// The first disagreement on each route. Sides are the sender, then the receiver.
pub(super) fn disagreements(job: &Job) -> Vec<Disagreement<'_>> {
    let mut found = Vec::new();
    for dump in job.dumps.iter().filter(|dump| dump.sites.iter().any(|site| site.peer.is_some())) {
        for (&(_, _, direction), indexes) in &dump.messages().by_route {
            if direction == Direction::Send {
                let sends = indexes.iter().map(|&index| job.entry(dump, index));
                found.extend(first_on_route(sends));
            }
        }
    }
    found.sort_by_key(|found| (found.sides[0][0].rank(), found.sides[0][0].index));
    found
}

fn first_on_route<'a>(sends: impl Iterator<Item = Entry<'a>>) -> Option<Disagreement<'a>> {
    for send in sends {
        let (receive, is_last) = match send.counterpart() {
            Counterpart::Counted(receive) => (receive, false),
            // Without a count, only those at which two devices have stopped are known to pair.
            Counterpart::Likely(receive) if is_at_rest(send) && is_at_rest(receive) => {
                (receive, true)
            }
            Counterpart::NotIssued => return None,
            _ => continue,
        };
        if let Some(difference) = difference(send, receive) {
            return Some(Disagreement {
                subject: Subject::Message(difference),
                sides: vec![vec![send], vec![receive]],
                is_live: stopped_at(send) || stopped_at(receive),
            });
        } else if is_last {
            return None;
        }
    }
    None
}

fn is_at_rest(entry: Entry) -> bool {
    entry.is_running()
        && !entry.site().call.is_on_host()
        && !entry.job.dumps.iter().any(|dump| dump.is_fresh)
}

fn difference(send: Entry, receive: Entry) -> Option<Difference> {
    let (send, receive) = (send.call(), receive.call());
    let (sent, expected) = (send.payload(), receive.payload());
    if sent.sizes.is_empty() || expected.sizes.is_empty() {
        None
    } else if sent.elements() != expected.elements() {
        Some(Difference::Size)
    } else {
        let are_recorded = !sent.dtypes.is_empty() && !expected.dtypes.is_empty();
        (are_recorded && sent.dtypes[0] != expected.dtypes[0]).then_some(Difference::Dtype)
    }
}

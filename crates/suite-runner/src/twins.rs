//! Sides that run the same thing, which is often a slip.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::Schedule;
use crate::setup::{BLOBS, digest_of_file};

/// A note, if some candidate runs the baseline's bytes with the baseline's flags in every job.
pub(crate) fn note(schedule: &Schedule) -> Option<String> {
    schedule.jobs().next()?;
    let mut known: HashMap<[&PathBuf; 2], bool> = HashMap::new();
    let twin = (1..schedule.options.sides.len()).find(|&place| {
        schedule.jobs().all(|job| {
            let programs = [&job.programs[0][0], &job.programs[place][0]];
            job.commands[0].args == job.commands[place].args
                && job.commands[0].env == job.commands[place].env
                && job.commands[0].folder == job.commands[place].folder
                && job.preparations[0] == job.preparations[place]
                && *known.entry(programs).or_insert_with(|| are_same_build(programs))
        })
    })?;
    let paths = [0, twin].map(|place| &schedule.options.sides[place].path);
    let sides = match schedule.options.engines().nth(twin) {
        Some((side, _)) if schedule.options.sides.len() > 2 => {
            format!("the baseline and {}", schedule.name_of(side))
        }
        _ => "both sides".to_owned(),
    };
    Some(if paths[0] == paths[1] {
        format!("{sides} run the same file with the same flags")
    } else {
        format!(
            "{sides} run the same bytes with the same flags, so only the files that they load can differ"
        )
    })
}

fn are_same_build([old, new]: [&PathBuf; 2]) -> bool {
    let has_same_blob =
        |blob: &&str| are_same_bytes(&old.with_file_name(blob), &new.with_file_name(blob));
    old == new || (are_same_bytes(old, new) && BLOBS.iter().all(has_same_blob))
}

/// Two files that do not exist are the same too.
fn are_same_bytes(old: &Path, new: &Path) -> bool {
    let size = |path: &Path| path.metadata().ok().map(|facts| facts.len());
    size(old) == size(new) && digest_of_file(old).ok() == digest_of_file(new).ok()
}

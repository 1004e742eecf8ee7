//! Which inputs are dumps, and whose.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::LoadError;
use super::files::{self, Refused, Tried};
use super::inputs::{Contents, Input};
use super::names::{self, Name};
use super::ranks::{self, Place, Rule};
use crate::model::{Frame, Rank, Unreadable};

#[derive(Default)]
pub(crate) struct Found {
    /// A rank may have several.
    pub(crate) dumps: Vec<Tried>,
    pub(crate) tracebacks: Vec<(Rank, PathBuf, Vec<Frame>)>,
}

struct Candidate {
    name: Name,
    input: Input,
}

/// With `guesses_damage`, files that are named like dumps count as damaged ones even if none is sound.
pub(crate) fn discover(
    inputs: Vec<Input>,
    prefix: Option<&str>,
    guesses_damage: bool,
) -> Result<Found, LoadError> {
    let named = inputs.into_iter().map(|input| Candidate { name: Name::of(&input.path), input });
    let mut files =
        Vec::from_iter(named.filter(|file| file.name.stem.starts_with(prefix.unwrap_or_default())));
    if files.iter().any(|file| file.is_dump() && !file.name.is_hidden()) {
        files.retain(|file| !file.name.is_hidden());
    }
    let tracebacks = Vec::from_iter(
        files.extract_if(.., |file| matches!(file.input.contents, Contents::Traceback(_))),
    );

    let top = ranks::common_folder(
        files.iter().filter(|file| file.is_dump()).map(|file| &*file.input.path),
    );
    let place = |file: &Candidate| Place::new(&file.input.path, &file.name.stem, &top);
    let by_prefix = prefix.map(Rule::AfterPrefix);
    let rule =
        match by_prefix.filter(|&rule| files.iter().any(|file| place(file).rank(rule).is_some())) {
            Some(rule) => {
                files.retain(|file| place(file).rank(rule).is_some());
                rule
            }
            None => {
                let sound =
                    Vec::from_iter(files.iter().filter_map(|file| match &file.input.contents {
                        Contents::Dump(raw, _) => Some((&*file.input.path, place(file), &**raw)),
                        _ => None,
                    }));
                let rule = if sound.is_empty() { Rule::Usual } else { ranks::choose_rule(&sound)? };
                keep_dump_families(&mut files, guesses_damage, |file| place(file).rank(rule));
                rule
            }
        };

    let mut found = Found::default();
    let mut by_rank: BTreeMap<Rank, Vec<Candidate>> = BTreeMap::new();
    for file in files {
        let reason = match (place(&file).rank(rule).map(Rank::checked), &file.input.contents) {
            (Some(Some(rank)), _) => {
                by_rank.entry(rank).or_default().push(file);
                continue;
            }
            (Some(None), _) => names::absurd_rank(),
            (None, Contents::Dump(..)) => "it has no rank in its path".to_owned(),
            (None, _) => continue,
        };
        found
            .dumps
            .push(Err(Refused { rank: None, file: Unreadable { path: file.input.path, reason } }));
    }
    for (rank, files) in by_rank {
        found.dumps.extend(of_one_rank(rank, files));
    }
    found.tracebacks.extend(tracebacks.into_iter().filter_map(|file| traceback(file, rule, &top)));
    Ok(found)
}

impl Candidate {
    fn is_dump(&self) -> bool {
        matches!(self.input.contents, Contents::Dump(..) | Contents::Damaged(_))
    }
}

fn traceback(file: Candidate, rule: Rule, top: &Path) -> Option<(Rank, PathBuf, Vec<Frame>)> {
    let Contents::Traceback(frames) = file.input.contents else { return None };
    let place = Place::new(&file.input.path, &names::dump_of_traceback(&file.name.stem)?, top);
    Some((Rank::checked(place.rank(rule)?)?, file.input.path, frames))
}

fn of_one_rank(rank: Rank, mut files: Vec<Candidate>) -> Vec<Tried> {
    files.sort_by_key(|file| file.name.is_json);
    let mut digests = HashSet::new();
    files.retain(|file| match file.input.contents {
        Contents::Dump(_, digest) => digests.insert(digest),
        _ => true,
    });
    let is_one_dump = matches!(&files[..], [pickle, json] if pickle.name.stem == json.name.stem && pickle.name.is_json != json.name.is_json);
    let tried = files.into_iter().filter_map(|Candidate { input, .. }| match input.contents {
        Contents::Dump(raw, digest) => Some(files::named(rank, input.path, Ok((*raw, digest)))),
        Contents::Damaged(reason) | Contents::Other(reason) => {
            Some(files::named(rank, input.path, Err(reason)))
        }
        _ => None,
    });
    if is_one_dump { files::better_form(tried.collect()) } else { tried.collect() }
}

/// Keeps the files that are named like one that is a dump, so that a damaged one is still counted.
fn keep_dump_families(
    files: &mut Vec<Candidate>,
    guesses_damage: bool,
    rank: impl Fn(&Candidate) -> Option<u64>,
) {
    let dumps = || files.iter().filter(|file| file.is_dump());
    let families: HashSet<String> = dumps().map(|file| file.name.family()).collect();
    let taken: HashSet<Option<u64>> = dumps().map(&rank).collect();
    // Where each host has a prefix of its own, one host's files may all be damaged.
    let shared: String = match (families.iter().min(), families.iter().max()) {
        (Some(first), Some(last)) if first != last => {
            first.chars().zip(last.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect()
        }
        _ => String::new(),
    };
    files.retain(|file| {
        let family = file.name.family();
        let is_of_another_host = shared.len() > 2
            && family.starts_with(&shared)
            && file.name.ends_in_a_number()
            && !taken.contains(&rank(file));
        // If all are damaged, the user should hear how.
        let is_guessed = guesses_damage && families.is_empty() && file.name.is_numbered_dump();
        families.contains(&family) || is_of_another_host || is_guessed
    });
}

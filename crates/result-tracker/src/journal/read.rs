//! What a journal holds, up to where a kill or a power cut tore it.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde_json::Value;

use super::line::{Line, VERSION};
use super::{FOUND_PROGRAM, FinishedRun, JournalError, Setup};
use crate::secrets::MASK;
use crate::{Origin, Secrets};

const START: &str = r#"{"perfwright_journal":"#;
const DIFFERENCES_SHOWN: usize = 5;

#[derive(Default)]
pub(super) struct Contents {
    pub(super) origins: Vec<Origin>,
    pub(super) runs: HashMap<usize, Vec<FinishedRun>>,
    pub(super) steps: Vec<Value>,
    /// The bytes up to the end of the last whole line.
    pub(super) length: usize,
}

pub(super) fn contents(
    journal: &str,
    path: &Path,
    setup: &Setup,
) -> Result<Contents, JournalError> {
    let invalid = |line, cause: &str| JournalError::Invalid {
        path: path.to_owned(),
        line,
        cause: cause.to_owned(),
    };
    let mut contents = Contents::default();
    let mut offset = 0;
    let mut torn = None;
    for (line, number) in journal.split_inclusive('\n').zip(1..) {
        offset += line.len();
        let text = line.trim();
        if text.is_empty() {
            continue;
        } else if let Some(torn) = torn {
            return Err(invalid(torn, "is damaged, and is not the last"));
        }
        match (serde_json::from_str(text), contents.length == 0) {
            (Ok(Line::PerfwrightJournal { version: VERSION, setup: theirs }), true) => {
                let differences = differences(&theirs, setup);
                if !differences.is_empty() {
                    return Err(JournalError::OtherSetup { path: path.to_owned(), differences });
                }
            }
            (_, true) => {
                torn = Some(number);
                why_not_torn_header(text, line.ends_with('\n'))
                    .map_or(Ok(()), |cause| Err(invalid(number, &cause)))?;
            }
            (Ok(Line::Origin(origin)), _) => contents.origins.push(*origin),
            (Ok(Line::Step(step)), _) => contents.steps.push(step),
            (Ok(Line::Run(run)), _) => {
                let runs = contents.runs.entry(run.job).or_default();
                if run.run != runs.len() as u64 {
                    return Err(invalid(number, "is out of turn: a line was repeated or removed"));
                }
                runs.push(run);
            }
            (Ok(Line::PerfwrightJournal { .. }), _) => {
                return Err(invalid(number, "starts a second journal"));
            }
            (Err(_), _) => torn = Some(number),
        }
        if torn.is_none() {
            contents.length = offset;
        }
    }
    Ok(contents)
}

/// What is taken for a torn first line gets overwritten, so it must be nobody else's file.
fn why_not_torn_header(text: &str, is_ended: bool) -> Option<String> {
    let header: Value = serde_json::from_str(text).unwrap_or_default();
    // After a power cut, blocks that were never written read as zeros.
    let written = text.trim_end_matches('\0');
    match header["perfwright_journal"]["version"].as_u64() {
        Some(later) if later > VERSION => {
            Some(format!("has format version {later}, which needs a later Perfwright"))
        }
        _ if !is_ended && (written.starts_with(START) || START.starts_with(written)) => None,
        _ => Some("is not how a journal starts".to_owned()),
    }
}

fn differences(theirs: &Setup, ours: &Setup) -> Vec<String> {
    let shown = |value: Option<&String>| match value {
        Some(value) => format!("`{}`", Secrets::default().mask(value)),
        None => "not given".to_owned(),
    };
    let mut differences = Vec::new();
    for name in BTreeSet::from_iter(theirs.keys().chain(ours.keys())) {
        let (before, now) = (theirs.get(name), ours.get(name));
        let is_same = match (before, now) {
            (Some(before), Some(now)) => is_same_but_for_secrets(before, now),
            (None, _) => name.starts_with(FOUND_PROGRAM),
            (_, None) => false,
        };
        if !is_same {
            differences.push(format!("{name} was {}, and is now {}", shown(before), shown(now)));
        }
    }
    display_text::first_few(differences.iter(), DIFFERENCES_SHOWN)
}

/// A journal may hold a secret in plain text where `masked` has a mask.
fn is_same_but_for_secrets(text: &str, masked: &str) -> bool {
    let mut pattern = "^".to_owned();
    for piece in masked.split_inclusive(MASK) {
        let plain = piece.strip_suffix(MASK).unwrap_or(piece);
        pattern += &regex_lite::escape(plain);
        if plain != piece {
            // Only a quoted secret can have spaces.
            pattern += if plain.ends_with(['"', '\'']) { r#"[^"]+"# } else { r#"[^\s"]+"# };
        }
    }
    text == masked || regex_lite::Regex::new(&(pattern + "$")).is_ok_and(|own| own.is_match(text))
}

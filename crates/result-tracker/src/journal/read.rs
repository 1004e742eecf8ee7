//! What a journal holds, up to where a kill or a power cut tore it.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde_json::Value;

use super::line::{Line, VERSION};
use super::{FinishedRun, JournalError, Setup};
use crate::Origin;

const MAX_LINE_BYTES: u64 = 512 << 20;
const START: &[u8] = br#"{"perfwright_journal":"#;
const DIFFERENCES_SHOWN: usize = 5;

#[derive(Default)]
pub(super) struct Contents {
    pub(super) origins: Vec<Origin>,
    pub(super) runs: HashMap<usize, Vec<FinishedRun>>,
    /// The bytes up to the end of the last whole line.
    pub(super) length: u64,
    pub(super) lacks_line_end: bool,
}

pub(super) fn contents(file: &File, path: &Path, setup: &Setup) -> Result<Contents, JournalError> {
    let invalid = |line, cause: &str| JournalError::Invalid {
        path: path.to_owned(),
        line,
        cause: cause.to_owned(),
    };
    let (mut reader, mut contents) = (BufReader::new(file), Contents::default());
    let (mut bytes, mut offset, mut torn) = (Vec::new(), 0, None);
    for number in 1.. {
        bytes.clear();
        let read = reader.by_ref().take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut bytes);
        match read.map_err(|cause| JournalError::Io { path: path.to_owned(), cause })? as u64 {
            0 => break,
            length if length > MAX_LINE_BYTES => {
                return Err(invalid(number, "is longer than 512 MiB"));
            }
            length => offset += length,
        }
        let text = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes).trim_ascii();
        if text.is_empty() {
            continue;
        } else if let Some(torn) = torn {
            return Err(invalid(torn, "is damaged, and is not the last"));
        }
        match (serde_json::from_slice(text), contents.length == 0) {
            (Ok(Line::PerfwrightJournal { version: VERSION, setup: theirs }), true) => {
                let differences = differences(&theirs, setup);
                if !differences.is_empty() {
                    return Err(JournalError::OtherSetup { path: path.to_owned(), differences });
                }
            }
            (_, true) => {
                torn = Some(number);
                why_not_torn_header(text, bytes.ends_with(b"\n"))
                    .map_or(Ok(()), |cause| Err(invalid(number, &cause)))?;
            }
            (Ok(Line::Origin(origin)), _) => contents.origins.push(origin),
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
            (contents.length, contents.lacks_line_end) = (offset, !bytes.ends_with(b"\n"));
        }
    }
    Ok(contents)
}

/// What is taken for a torn first line gets overwritten, so it must be nobody else's file.
fn why_not_torn_header(text: &[u8], is_ended: bool) -> Option<String> {
    let header: Value = serde_json::from_slice(text).unwrap_or_default();
    // After a power cut, blocks that were never written read as zeros.
    let written = &text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    match header["perfwright_journal"]["version"].as_u64() {
        Some(later) if later > VERSION => {
            Some(format!("has format version {later}, which needs a later Perfwright"))
        }
        _ if matches!(
            text,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, b'"', ..] | [0, b'{', ..]
        ) =>
        {
            Some("is in UTF-16; save the file as UTF-8".to_owned())
        }
        _ if text.contains(&b'\r') => Some("ends in a lone CR; save the file with LF".to_owned()),
        _ if !is_ended && (written.starts_with(START) || START.starts_with(written)) => None,
        _ => Some("is not how a journal starts".to_owned()),
    }
}

fn differences(theirs: &Setup, ours: &Setup) -> Vec<String> {
    let shown =
        |value: Option<&String>| value.map_or("not given".to_owned(), |value| format!("`{value}`"));
    let names = BTreeSet::from_iter(theirs.keys().chain(ours.keys())).into_iter();
    let differences: Vec<String> = (names.filter(|&name| theirs.get(name) != ours.get(name)))
        .map(|name| {
            format!("{name} was {}, and is now {}", shown(theirs.get(name)), shown(ours.get(name)))
        })
        .collect();
    display_text::first_few(differences.iter(), DIFFERENCES_SHOWN)
}

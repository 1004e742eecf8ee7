//! What has been ingested into a data path. It is a log of JSON lines, so saving costs one write.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use text_file::LockFile;

use crate::error::failed_to;
use crate::{Error, Kind, naming};

const FORMAT_VERSION: u64 = 1;
const OWN_FOLDER: &str = ".neuron-ingest";
const STATE_FILE: &str = "state.jsonl";
/// Room for the lines of about two million profiles.
const LARGEST: u64 = 1 << 30;

/// What a data path holds, by the record of earlier ingests.
#[derive(Clone, Debug)]
pub struct State {
    pub(crate) data_path: PathBuf,
    pub(crate) profiles: BTreeMap<(Kind, String), Entry>,
    /// The targets of captures that did not finish, whose traces are not to be trusted.
    pub(crate) captures: BTreeSet<String>,
    /// Whether the file should be written anew before it is added to.
    is_untidy: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) kind: Kind,
    /// The real path of the trace or the folder.
    pub(crate) source: String,
    pub(crate) name: String,
    pub(crate) run: String,
    pub(crate) program: Option<String>,
    /// The stamp of its files, if it is known to be in.
    pub(crate) inputs: Option<String>,
    pub(crate) explorer: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Line {
    NeuronIngest {
        version: u64,
    },
    Profile(Entry),
    /// The profile is recorded under another source.
    Moved {
        kind: Kind,
        source: String,
    },
    Capturing(String),
    Captured(String),
}

impl State {
    /// Reads the state without locking or changing anything. A data path that has none is empty.
    pub fn read(data_path: &Path) -> Result<Self, Error> {
        let path = data_path.join(OWN_FOLDER).join(STATE_FILE);
        let damage = |line, cause: String| Error::State { path: path.clone(), line, cause };
        let bytes = match fs::metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            // A pipe or a device has no size, and may never end.
            Ok(file) if !file.is_file() => {
                return Err(damage(1, "it is not a regular file".into()));
            }
            Ok(file) if file.len() > LARGEST => return Err(damage(1, "it is over 1 GiB".into())),
            _ => fs::read(&path).map_err(failed_to("read", &path))?,
        };
        let contents = text_file::decode(&bytes);
        let (profiles, captures) = Default::default();
        let mut state =
            Self { data_path: data_path.to_owned(), profiles, captures, is_untidy: false };
        let mut lines = 0;
        for (text, number) in contents.split_inclusive('\n').zip(1..) {
            lines = number;
            match serde_json::from_str(text) {
                Ok(Line::NeuronIngest { version }) if version != FORMAT_VERSION => {
                    return Err(damage(
                        number,
                        format!(
                            "it is of version {version}, and this release reads {FORMAT_VERSION}"
                        ),
                    ));
                }
                // It becomes part of the paths that an ingest writes to.
                Ok(Line::Profile(Entry { name, .. })) if !naming::is_possible(&name) => {
                    let cause = format!("the state is damaged (no profile can be named {name:?})");
                    return Err(damage(number, cause));
                }
                Ok(line) => state.apply(line),
                // A kill or a full disk has cut the last line short.
                Err(_) if !text.ends_with('\n') || text.trim().is_empty() => {}
                Err(cause) => {
                    return Err(damage(number, format!("the state is damaged ({cause})")));
                }
            }
        }
        let can_be_added_to = contents.ends_with('\n') && contents.as_bytes() == bytes;
        let has_spent_lines = lines > 1 + state.profiles.len() + state.captures.len();
        state.is_untidy = !can_be_added_to || has_spent_lines;
        Ok(state)
    }

    /// Whether it knows of no profile.
    pub fn is_empty(&self) -> bool {
        self.profiles.is_empty()
    }

    fn apply(&mut self, line: Line) {
        match line {
            Line::NeuronIngest { .. } => {}
            Line::Profile(entry) => {
                _ = self.profiles.insert((entry.kind, entry.source.clone()), entry)
            }
            Line::Moved { kind, source } => _ = self.profiles.remove(&(kind, source)),
            Line::Capturing(target) => _ = self.captures.insert(target),
            Line::Captured(target) => _ = self.captures.remove(&target),
        }
    }

    fn text(&self) -> String {
        let profiles = self.profiles.values().cloned().map(Line::Profile);
        let lines = profiles.chain(self.captures.iter().cloned().map(Line::Capturing));
        std::iter::once(Line::NeuronIngest { version: FORMAT_VERSION })
            .chain(lines)
            .map(|it| it.text())
            .collect()
    }
}

impl Line {
    fn text(&self) -> String {
        format!("{}\n", serde_json::json!(self))
    }
}

/// A data path that this process has to itself, until the value is dropped.
#[derive(Debug)]
pub struct Store {
    state: State,
    log: File,
    _lock: LockFile,
}

impl Store {
    /// Makes the data path if need be, locks it, and clears what a killed ingest left.
    pub fn open(data_path: &Path) -> Result<Self, Error> {
        let own = data_path.join(OWN_FOLDER);
        let [lock_path, path, logs] = ["lock", STATE_FILE, "logs"].map(|name| own.join(name));
        fs::create_dir_all(&logs).map_err(failed_to("make", &logs))?;
        let lock = File::create(&lock_path).map_err(failed_to("write", &lock_path))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Locked { data_path: data_path.to_owned() },
            TryLockError::Error(cause) => failed_to("lock", &lock_path)(cause),
        })?;
        let _ = fs::remove_dir_all(staging_folder(data_path));

        let state = State::read(data_path)?;
        if state.is_untidy {
            text_file::write(&path, state.text().as_bytes())
                .map_err(|it| failed_to("write", &path)(it.cause))?;
        }
        let log = File::options().append(true).open(&path).map_err(failed_to("write", &path))?;
        Ok(Self { state, log, _lock: lock.into() })
    }

    /// What it holds.
    pub fn state(&self) -> &State {
        &self.state
    }

    pub(crate) fn record(&mut self, line: Line) -> Result<(), String> {
        let mut append = || {
            let length = self.log.metadata()?.len();
            // Half a line would spoil the next.
            self.log.write_all(line.text().as_bytes()).inspect_err(|_| _ = self.log.set_len(length))
        };
        append().map_err(|cause| {
            failed_to("write", &self.state.data_path.join(OWN_FOLDER).join(STATE_FILE))(cause)
                .to_string()
        })?;
        self.state.apply(line);
        Ok(())
    }
}

pub(crate) fn staging_folder(data_path: &Path) -> PathBuf {
    data_path.join(OWN_FOLDER).join("staging")
}

pub(crate) fn log_file(data_path: &Path, name: &str, extension: &str) -> PathBuf {
    data_path.join(OWN_FOLDER).join("logs").join(format!("{name}.{extension}"))
}

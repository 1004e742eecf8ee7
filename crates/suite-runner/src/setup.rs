//! What a schedule's runs depend on, so that a journal or a shard of other runs is not mixed in.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use result_tracker::Setup;
use sha2::{Digest, Sha256};
use suite_model::Runnable;

use crate::{Order, Schedule, Side};

/// d8 reads these from beside itself, and they hold much of its code.
const BLOBS: [&str; 2] = ["snapshot_blob.bin", "natives_blob.bin"];

/// A file that the runs depend on could not be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}, to tell later whether it has changed: {cause}", path.display())]
#[non_exhaustive]
pub struct SetupError {
    /// The file.
    pub path: PathBuf,
    /// What the system said.
    pub cause: io::Error,
}

impl Schedule {
    /// The options, and a digest of each suite, binary, script and listed resource. It reads those
    /// files, and leaves out where they are, so that a checkout can move.
    pub fn setup(&self) -> Result<Setup, SetupError> {
        let mut setup = self.shared_setup();
        setup.extend(self.options.shard.map(|shard| ("the shard".to_owned(), shard.to_string())));
        let names = self.jobs().map(|job| job.runnable.name());
        setup.insert("the list of runnables".to_owned(), digest_of_texts(names));

        let programs = self.programs.iter().map(|(side, program)| (*side, program));
        setup.extend(self.digests_of_files(programs, self.jobs().map(|job| job.runnable))?);
        Ok(setup)
    }

    /// A digest of what all shards must have in common: the options, the suites and their files, and the engines.
    pub fn shard_set(&self) -> Result<String, SetupError> {
        let engines = self.options.sides().map(|(side, engine)| (side, &engine.path));
        let files = self.digests_of_files(
            engines,
            self.entries.iter().flat_map(|entry| entry.suite.runnables()),
        )?;
        let all = self.shared_setup().into_iter().chain(files);
        Ok(digest_of_texts(all.flat_map(<[String; 2]>::from)))
    }

    fn digests_of_files<'a>(
        &self,
        programs: impl Iterator<Item = (Side, &'a PathBuf)>,
        runnables: impl Iterator<Item = &'a Runnable>,
    ) -> Result<Setup, SetupError> {
        let mut files: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
        for (side, program) in programs {
            let is_engine =
                self.options.sides().any(|(own, engine)| (own, &engine.path) == (side, program));
            let name = if is_engine {
                "engine".into()
            } else {
                program.file_name().unwrap_or_default().to_string_lossy()
            };
            let blobs = BLOBS.map(|blob| program.with_file_name(blob));
            files
                .entry(format!("the {side} side's {name}"))
                .or_default()
                .extend([program.clone()].into_iter().chain(blobs));
        }
        for runnable in runnables {
            let main = runnable.main.iter().map(|main| runnable.folder.value.join(main));
            let processors =
                runnable.processors.iter().map(|processor| processor.script.value.clone());
            files
                .entry(format!("a file of {}", runnable.name()))
                .or_default()
                .extend(main.chain(processors).chain(runnable.resources.iter().cloned()));
        }
        // Variants share their files.
        let mut digests = BTreeMap::new();
        for path in files.values().flatten().filter(|path| path.is_file()) {
            if !digests.contains_key(path) {
                digests.insert(
                    path,
                    digest_of_file(path)
                        .map_err(|cause| SetupError { path: path.clone(), cause })?,
                );
            }
        }
        let digest =
            |paths: &[PathBuf]| digest_of_texts(paths.iter().filter_map(|path| digests.get(path)));
        Ok(files.iter().map(|(name, paths)| (name.clone(), digest(paths))).collect())
    }

    fn shared_setup(&self) -> Setup {
        let options = &self.options;
        let on = |is_on: bool| is_on.then(|| "on".to_owned());
        let order = match options.order {
            Order::Balanced { seed } => format!("balanced, with seed {seed}"),
            Order::Fixed => "fixed".to_owned(),
        };
        let settings = [
            ("the order", options.secondary.as_ref().map(|_| order)),
            ("the filter", options.filter.as_ref().map(|filter| filter.as_str().to_owned())),
            ("the run count", options.run_count.map(|count| count.to_string())),
            ("the confidence level", options.confidence.map(|rule| rule.level().to_string())),
            (
                "the precision",
                options.precision.map(|rule| format!("{} in {} runs", rule.reach, rule.max_runs)),
            ),
            ("measuring", on(options.measure)),
            ("ignoring exit codes", on(options.ignore_exit_code)),
            ("d8 compatibility", on(options.d8_compat)),
        ];
        let mut setup: Setup = settings
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value?)))
            .collect();
        for (side, engine) in options.sides().filter(|(_, engine)| !engine.extra_flags.is_empty()) {
            setup.insert(
                format!("the {side} side's flags"),
                serde_json::json!(engine.extra_flags).to_string(),
            );
        }
        for (number, entry) in (1..).zip(&self.entries) {
            // The names and flags are those of the architecture, and of the file's own name.
            let runnables = entry.suite.runnables();
            let text =
                runnables.first().map(|first| first.location.file_text().trim_end().to_owned());
            let chosen = runnables
                .iter()
                .map(|runnable| format!("{} {}", runnable.name(), runnable.run_count));
            setup
                .insert(format!("suite {number}"), digest_of_texts(text.into_iter().chain(chosen)));
        }
        setup
    }
}

fn digest_of_texts(texts: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut digest = Sha256::new();
    for text in texts {
        digest.update(text.as_ref());
        digest.update([0xff]);
    }
    short(digest)
}

fn digest_of_file(path: &Path) -> io::Result<String> {
    let (mut file, mut digest, mut buffer) = (File::open(path)?, Sha256::new(), Vec::new());
    while file.by_ref().take(1 << 20).read_to_end(&mut buffer)? > 0 {
        digest.update(&buffer);
        buffer.clear();
    }
    Ok(short(digest))
}

/// 64 bits tell accidents apart, and fit in a message.
fn short(digest: Sha256) -> String {
    digest.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

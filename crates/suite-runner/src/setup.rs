//! What a schedule's runs depend on, so that a journal or a shard of other runs is not mixed in.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use result_tracker::{FOUND_PROGRAM, Setup};
use sha2::{Digest, Sha256};
use suite_model::Runnable;

use crate::schedule::Entry;
use crate::{Job, Order, Schedule, Side, command_line};

/// d8 reads these from beside itself, and they hold much of its code.
pub(crate) const BLOBS: [&str; 2] = ["snapshot_blob.bin", "natives_blob.bin"];

/// The files behind each entry of a setup.
type Files = BTreeMap<String, Vec<PathBuf>>;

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
        setup.insert(
            "the list of runnables".to_owned(),
            digest_of_texts(self.jobs().map(Job::name)),
        );

        let mut files = Files::new();
        let mut programs = BTreeSet::new();
        for job in self.jobs() {
            programs.extend(job.sides().map(|side| (side, job.programs[side.place()][0].clone())));
            match &job.runnable {
                Some(runnable) => add_files_of(runnable, &mut files),
                None => self.add_files_of_lines(job, &mut programs, &mut files),
            }
        }
        programs.iter().for_each(|(side, program)| self.add_program(*side, program, &mut files));
        setup.extend(digests(&files)?);
        Ok(setup)
    }

    /// A digest of what all shards must have in common: the options, the suites and their files, and the engines.
    pub fn shard_set(&self) -> Result<String, SetupError> {
        let mut files = Files::new();
        for (side, engine) in self.options.engines() {
            self.add_program(side, &engine.path, &mut files);
        }
        for runnable in self.entries.iter().flat_map(Entry::all_runnables) {
            add_files_of(runnable, &mut files);
        }
        let all = self.shared_setup().into_iter().chain(digests(&files)?);
        Ok(digest_of_texts(all.flat_map(<[String; 2]>::from)))
    }

    fn add_program(&self, side: Side, program: &Path, files: &mut Files) {
        let name = if program == self.options.sides[side.place()].path {
            "engine".into()
        } else {
            program.file_name().unwrap_or_default().to_string_lossy()
        };
        let paths = files.entry(format!("the {} side's {name}", stored_name(side))).or_default();
        paths.push(program.to_owned());
        paths.extend(BLOBS.map(|blob| program.with_file_name(blob)));
    }

    fn add_files_of_lines(
        &self,
        job: &Job,
        programs: &mut BTreeSet<(Side, PathBuf)>,
        files: &mut Files,
    ) {
        // Like every job it has this entry, though a line lists no files.
        files.insert(format!("a file of {}", job.name()), Vec::new());
        for (side, engine) in self.options.engines() {
            let folder = job.commands[side.place()].folder.clone().unwrap_or_default();
            let mentioned = &job.programs[side.place()][1..];
            let mut scripts = command_line::scripts(engine, &folder);
            scripts.retain(|script| mentioned.contains(&text_file::normal_path(script)));
            for program in mentioned.iter().filter(|own| !scripts.contains(*own)) {
                let name = program.file_name().unwrap_or_default().display();
                let paths = files.entry(format!("{FOUND_PROGRAM}{name} of {side}")).or_default();
                paths.push(program.clone());
            }
            programs.extend(scripts.into_iter().map(|script| (side, script)));
        }
    }

    fn shared_setup(&self) -> Setup {
        let options = &self.options;
        let on = |is_on: bool| is_on.then(|| "on".to_owned());
        let order = match options.order {
            Order::Balanced { seed } => format!("balanced, with seed {seed}"),
            Order::Fixed => "fixed".to_owned(),
        };
        let settings = [
            ("the order", (options.sides.len() > 1).then_some(order)),
            ("the filter", options.filter.as_ref().map(|filter| filter.as_str().to_owned())),
            ("the run count", options.run_count.map(|count| count.to_string())),
            ("the confidence level", options.confidence.map(|rule| rule.level().to_string())),
            (
                "the precision",
                options.precision.map(|rule| format!("{} in {} runs", rule.reach, rule.max_runs)),
            ),
            ("running together", on(options.together)),
            ("measuring", on(options.measure)),
            ("the harness", self.jobs().find_map(|job| job.read).map(|it| it.to_string())),
            ("the counter", options.counter.as_ref().map(ToString::to_string)),
            ("ignoring exit codes", on(options.ignore_exit_code)),
            ("d8 compatibility", on(options.d8_compat)),
        ];
        let mut setup: Setup = settings
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value?)))
            .collect();
        for (side, engine) in options.engines().filter(|(_, engine)| !engine.extra_flags.is_empty())
        {
            let flags = serde_json::json!(self.secrets.mask_arguments(&engine.extra_flags));
            setup.insert(format!("the {} side's flags", stored_name(side)), flags.to_string());
        }
        for (side, engine) in options.engines() {
            let variables = engine.env.iter().filter_map(|(name, value)| {
                Some(format!("{}={}", name.display(), value.as_ref()?.display()))
            });
            let variables = self.secrets.mask_arguments(&Vec::from_iter(variables));
            let own = [
                ("variables", (!variables.is_empty()).then(|| variables.join(" "))),
                ("folder", engine.folder.as_ref().map(|folder| folder.display().to_string())),
                ("preparation", engine.prepare.as_ref().map(|line| self.secrets.mask(line))),
            ];
            for (what, value) in own {
                setup.extend(
                    value.map(|it| (format!("the {} side's {what}", stored_name(side)), it)),
                );
            }
        }
        for (number, entry) in (1..).zip(&self.entries) {
            setup.insert(format!("suite {number}"), digest_of_suite(entry));
        }
        setup
    }
}

/// Journals call the sides as V8's runner does.
fn stored_name(side: Side) -> String {
    side.v8_suffix().unwrap_or("primary".to_owned())
}

fn digest_of_suite(entry: &Entry) -> String {
    if entry.suite.is_none() {
        let job = format!("{} {}", command_line::NAME, command_line::RUN_COUNT);
        return digest_of_texts(["", &job]);
    }
    // The names and flags are those of the architecture, and of the file's own name.
    let runnables = entry.all_runnables();
    let text = runnables.first().map(|first| first.location.file_text().trim_end().to_owned());
    let chosen =
        runnables.iter().map(|runnable| format!("{} {}", runnable.name(), runnable.run_count));
    digest_of_texts(text.into_iter().chain(chosen))
}

fn add_files_of(runnable: &Runnable, files: &mut Files) {
    let paths = files.entry(format!("a file of {}", runnable.name())).or_default();
    paths.extend(runnable.main.iter().map(|main| runnable.folder.value.join(main)));
    paths.extend(runnable.processors.iter().map(|processor| processor.script.value.clone()));
    paths.extend(runnable.resources.iter().cloned());
}

fn digests(files: &Files) -> Result<Setup, SetupError> {
    // Variants share their files.
    let mut digests = BTreeMap::new();
    for path in files.values().flatten().filter(|path| path.is_file()) {
        if !digests.contains_key(path) {
            let digest =
                digest_of_file(path).map_err(|cause| SetupError { path: path.clone(), cause })?;
            digests.insert(path, digest);
        }
    }
    let digest =
        |paths: &[PathBuf]| digest_of_texts(paths.iter().filter_map(|path| digests.get(path)));
    Ok(files.iter().map(|(name, paths)| (name.clone(), digest(paths))).collect())
}

fn digest_of_texts(texts: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut digest = Sha256::new();
    for text in texts {
        digest.update(text.as_ref());
        digest.update([0xff]);
    }
    short(digest)
}

pub(crate) fn digest_of_file(path: &Path) -> io::Result<String> {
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

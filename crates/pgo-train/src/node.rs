//! Node's flow. The five lines on stdout, and the errors that its script has, keep that script's words.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use cli_support::{Level, Stream};
use display_text::shell_word;
use pgo::{
    Binary, BinaryError, Fault, Format, Input, MergeOptions, Recording, TrainError, TrainEvent,
    Workload,
};
use supervise::{CancelToken, Invocation};

use crate::console::Console;
use crate::flags::NodeFlags;
use crate::{settings, shares};

const SCRIPT: &str = "tools/pgo/pgo-run-all.js";
const WORKLOADS: [&str; 11] = [
    "http-server",
    "json",
    "crypto",
    "streams-buffers",
    "fs",
    "async-patterns",
    "url-string",
    "compression",
    "net",
    "module-loading",
    "child-workers",
];
/// The script itself ends a workload that is 30 s late, and gives it 5 s more.
const SLACK: Duration = Duration::from_secs(60);

/// The binary, and the commands that build it with instrumentation and with the profile.
const BUILD: (&str, &str, &str) = match cfg!(windows) {
    true => (r"Release\node.exe", "vcbuild.bat pgo-generate", "vcbuild.bat pgo-use"),
    false => (
        "out/Release/node",
        "./configure --ninja --enable-pgo-generate && make",
        "./configure --ninja --enable-pgo-use && make",
    ),
};

struct Node<'a> {
    flags: &'a NodeFlags,
    root: PathBuf,
    merging: MergeOptions,
    cancel: CancelToken,
    console: Console,
}

pub(crate) fn train(flags: &NodeFlags) -> Result<()> {
    let root = find_root(flags.root.as_deref())?;
    let (binary, output) = (root.join(BUILD.0), root.join("node.profdata"));
    if !binary.is_file() {
        bail!("Instrumented binary not found: {}\nBuild with: {}", binary.display(), BUILD.1);
    }
    let (merging, cancel) =
        (settings::merging(flags.training.lenient)?, settings::cancel_on_signal()?);
    let mut node =
        Node { flags, root, merging, cancel, console: Console::new(Some(Stream::Stdout)) };
    node.check(&binary)?;
    cli_support::check_outputs([], [(&*output, cli_support::OutputKind::Profile)])?;

    let folder = pgo::raw_folder(&node.root, "pgo-profiles.")?;
    node.print(&format!("Training {} for {}s per workload", binary.display(), flags.duration));
    node.print(&format!("Profile directory: {}", folder.display()));
    let made = node.train_and_merge(&binary, &folder, &output);
    node.console.end();
    made.inspect_err(|_| {
        node.console.write(
            Stream::Stderr,
            &format!("PGO failed. Collected profiles are in: {}\n", folder.display()),
        )
    })?;
    if let Err(cause) = fs::remove_dir_all(&folder) {
        node.console.warn(&format!("cannot remove {}: {cause}", folder.display()));
    }
    Ok(cli_support::print(&format!(
        "Profile data: {}\nNext step: {}\n",
        output.display(),
        BUILD.2
    ))?)
}

fn find_root(given: Option<&Path>) -> Result<PathBuf> {
    let start = given.unwrap_or(".".as_ref());
    // Windows' canonical paths have a prefix that Node does not take.
    let start = if cfg!(windows) { std::path::absolute(start) } else { start.canonicalize() }
        .with_context(|| format!("cannot find {}", start.display()))?;
    let root = start.ancestors().find(|folder| given.is_some() || folder.join(SCRIPT).is_file());
    root.map(Path::to_owned).ok_or_else(|| {
        anyhow!("no folder from {} up has {SCRIPT}; give Node's tree with --root, or for another project see `pgo-train --help`", start.display())
    })
}

impl Node<'_> {
    fn print(&self, line: &str) {
        self.console.write(Stream::Stdout, &format!("{line}\n"));
    }

    /// Refuses now what would fail only after the training.
    fn check(&mut self, binary: &Path) -> Result<()> {
        let checked =
            Binary::read(binary).and_then(|binary| Ok((binary.check_trainable()?, binary.clang())));
        let (format, clang) = match checked {
            Ok(known) => known,
            Err(_) if self.flags.no_binary_check => (None, None),
            Err(error @ (BinaryError::Plain { .. } | BinaryError::NotAProgram { .. })) => {
                bail!(
                    "{error}\nBuild with Clang: {}\nFor a wrapper, or code in a shared library, give --no-binary-check.",
                    BUILD.1
                )
            }
            Err(error) => bail!(error),
        };
        if !self.root.join(SCRIPT).is_file() {
            bail!(
                "{} has no {SCRIPT}, so it is not a tree of Node that can be trained",
                self.root.display()
            );
        }
        self.merging.clang = clang;
        self.merging.tools.needed_for(format.as_slice(), clang, &self.cancel)?;
        Ok(())
    }

    fn train_and_merge(&mut self, binary: &Path, folder: &Path, output: &Path) -> Result<()> {
        let (mut inputs, mut formats, mut files, mut tolerated) =
            (Vec::new(), Vec::<Format>::new(), 0, 0);
        for (workload, expected) in self.workloads(binary, folder) {
            self.console.begin(workload.name.clone(), Some(expected));
            let trained = pgo::train(
                &workload,
                &settings::training(&self.flags.training),
                &self.cancel,
                |event| match event {
                    TrainEvent::Running(line) => self.console.running(line),
                    TrainEvent::Warning(message) => self.console.warn(message),
                    _ => {}
                },
            );
            let trained = match trained {
                Err(TrainError::Fault { fault: Fault::NoProfile, .. }) => {
                    return Err(no_profiles(&workload.folder));
                }
                Err(error @ TrainError::Fault { .. }) => bail!(
                    "{error}\nTo use what there is: pgo-train merge --lenient -o {} {}",
                    shell_word(output),
                    shell_word(folder)
                ),
                other => other?,
            };
            files += trained.files;
            tolerated += trained.tolerated;
            formats.extend(trained.formats);
            self.merging.tools.needed_for(&formats, self.merging.clang, &self.cancel)?;
            inputs.extend((trained.files > 0).then(|| Input::new(workload.folder)));
        }
        self.console.end();
        if inputs.is_empty() {
            return Err(no_profiles(folder));
        }
        self.merge(&inputs, &formats, files, output)?;
        self.console.warn_of_tolerated(tolerated);
        Ok(())
    }

    /// Each call of the script, and how long it should take.
    fn workloads(&self, binary: &Path, folder: &Path) -> Vec<(Workload, Duration)> {
        let mut names = if self.flags.scripts.is_empty() {
            WORKLOADS.to_vec()
        } else {
            self.flags.scripts.iter().map(String::as_str).collect()
        };
        let call = |names: &[&str], is_all: bool, name: String, folder: PathBuf| {
            let mut command = Invocation::new(binary, [self.root.join(SCRIPT)]);
            command
                .args
                .extend([format!("--duration={}", self.flags.duration).into(), "--verbose".into()]);
            command.args.extend((!is_all).then(|| format!("--scripts={}", names.join(",")).into()));
            let (each, count) =
                (Duration::from_secs(self.flags.duration.get().into()), names.len() as u32);
            command.folder = Some(self.root.clone());
            command.timeout = self.flags.timeout.or(Some((each + SLACK) * count));
            let mut workload = Workload::new(name, vec![command], folder);
            workload.recording = Recording::AsNode;
            (workload, each * count)
        };
        if !self.flags.training.balance {
            return vec![call(
                &names,
                self.flags.scripts.is_empty(),
                "Node's training script".to_owned(),
                folder.to_owned(),
            )];
        }
        let mut seen = std::collections::HashSet::new();
        names.retain(|name| seen.insert(*name));
        names
            .iter()
            .map(|name| call(&[name], false, format!("the workload `{name}`"), folder.join(name)))
            .collect()
    }

    fn merge(
        &mut self,
        inputs: &[Input],
        formats: &[Format],
        files: usize,
        output: &Path,
    ) -> Result<()> {
        let tool = self.merging.tools.needed_for(formats, self.merging.clang, &self.cancel)?;
        self.print(&format!(
            "Merging {files} profiles with {}",
            tool.as_deref().unwrap_or("pgo-train".as_ref()).display()
        ));
        self.console.begin("Merging".to_owned(), None);
        let mix =
            pgo::mix(inputs, self.flags.training.balance, &self.merging, &self.cancel, |done| {
                self.console.count(done as u64, None)
            })?;
        self.console.end();
        if let (None, Some(used)) = (tool, &mix.merged.tool) {
            self.console.say(
                Level::Note,
                &format!("the profiles hold more than we merge, so {} did it", used.display()),
            );
        }
        let names = inputs
            .iter()
            .map(|input| input.path.file_name().and_then(|name| name.to_str()).unwrap_or_default());
        self.console.write(Stream::Stderr, &shares::table(names.zip(mix.shares)));
        self.console.warn_of(&mix.merged);
        Ok(mix.merged.save(output)?)
    }
}

fn no_profiles(folder: &Path) -> anyhow::Error {
    anyhow!(
        "No .profraw files found in {}. Build Node with PGO instrumentation using Clang.",
        folder.display()
    )
}

//! Whole command lines, with no suite.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use supervise::{Invocation, find_tool, is_executable};

use crate::command::{check_folder, check_program};
use crate::preflight::Findings;
use crate::{Engine, Job, Options, pipeline};

pub(crate) const NAME: &str = "commands";
pub(crate) const RUN_COUNT: u32 = 20;

const SCRIPTS: &str = "js mjs cjs ts py sh rb pl lua wasm jar";
const OTHER_CODE: &str = "awk sed jq sql php R r jl tcl bash zsh java class so exs scm";

/// Each side's engine and flags are its line.
pub(crate) fn job(
    options: &Options,
    folder: &Path,
    timeout: Option<Duration>,
    findings: &mut Findings,
) -> Job {
    let mut commands = Vec::new();
    for engine in &options.sides {
        check_program(&engine.path, false, None, findings);
        let mut command = Invocation::new(&engine.path, &engine.extra_flags);
        let folder = options.folder_for(engine, folder);
        check_folder(&folder, findings);
        command.folder = Some(folder);
        command.env = [&options.env[..], &engine.env].concat();
        command.timeout = timeout.or(options.line_timeout);
        command.measure_memory = options.measure;
        command.keep_only_tail = options.read.is_none();
        command.counts_leftovers = true;
        commands.push(command);
    }
    let mut job = Job::new(vec![NAME.to_owned()], None, commands, RUN_COUNT, options);
    pipeline::check_stages(&mut job.launches, options, findings);
    for (programs, engine) in job.programs.iter_mut().zip(&options.sides) {
        programs.extend(mentioned_programs(engine, &options.folder_for(engine, folder), options));
    }
    job
}

/// The arguments that are scripts in `folder`.
pub(crate) fn scripts(engine: &Engine, folder: &Path) -> BTreeSet<PathBuf> {
    let words =
        engine.extra_flags.iter().flat_map(|arg| arg.split_whitespace().chain([arg.as_str()]));
    let paths = words.map(|word| folder.join(word.trim_matches(['"', '\'', ';'])));
    paths.filter(|path| has_suffix(path, &[SCRIPTS]) && path.is_file()).collect()
}

/// The programs and scripts that the arguments name, however deep in a shell's line.
/// Any other file may be one that the command writes.
fn mentioned_programs(engine: &Engine, folder: &Path, options: &Options) -> BTreeSet<PathBuf> {
    let words = words_of(engine);
    let text = |name: &str| options.variable(name).map(|value| value.to_string_lossy());
    let mut search_path = options.variable("PATH").unwrap_or_default().to_owned();
    let mut folder = folder.to_owned();
    let (mut programs, mut outputs) = (BTreeSet::new(), BTreeSet::new());
    for (place, word) in words.iter().enumerate() {
        let word = shellexpand::full_with_context_no_errors(word, || text("HOME"), text);
        if let Some(folders) = word.strip_prefix("PATH=").filter(|rest| !rest.contains(' ')) {
            let folders = env::split_paths(folders).map(|own| folder.join(own));
            search_path = env::join_paths(folders).unwrap_or_default();
        }
        let path = text_file::normal_path(&folder.join(&*word));
        match words[..place].last().map(String::as_str) {
            Some("cd") => folder = path,
            Some(">" | "-o" | "--output") => drop(outputs.insert(path)),
            Some("-m") => {
                let module = folder.join(word.replace('.', "/"));
                programs.extend([module.with_extension("py"), module.join("__main__.py")]);
            }
            _ if has_suffix(&path, &[SCRIPTS, OTHER_CODE]) || is_executable(&path) => {
                programs.insert(path);
            }
            _ => {
                // node needs no suffix.
                programs.insert(path.with_added_extension("js"));
                programs.extend(
                    find_tool(Path::new(&*word), &search_path).filter(|_| !word.contains('/')),
                );
            }
        }
    }
    programs.retain(|path| path.is_file() && !outputs.contains(path));
    programs
}

/// Each argument, and then its pieces as if a shell read it. A `>` is a word of its own.
fn words_of(engine: &Engine) -> Vec<String> {
    let mut words = Vec::new();
    for argument in &engine.extra_flags {
        if !argument.contains([' ', '\n', ';', '|', '&', '>', '(', '`']) {
            words.push(argument.clone());
            continue;
        }
        let spaced = argument.replace('>', " > ").replace([';', '|', '&', '<', '(', ')', '`'], " ");
        let split = |text: &str| Vec::from_iter(text.split_whitespace().map(str::to_owned));
        words.push(argument.clone());
        for word in shlex::split(&spaced).unwrap_or_else(|| split(&spaced)) {
            // A quoted word may be a path with a space, or the line of another shell.
            let pieces = if word.contains(' ') { split(&word) } else { Vec::new() };
            words.push(word);
            words.extend(pieces);
        }
    }
    words
}

fn has_suffix(path: &Path, lists: &[&str]) -> bool {
    let mut suffixes = lists.iter().flat_map(|list| list.split(' '));
    path.extension().is_some_and(|suffix| suffixes.any(|known| suffix == known))
}

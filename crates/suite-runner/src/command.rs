//! A runnable and an engine to a command line.

use std::collections::BTreeSet;
use std::env::consts::EXE_EXTENSION;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use suite_model::{Located, Location, Runnable};
use supervise::{Invocation, is_executable};

use crate::d8_compat::{self, Shim};
use crate::preflight::Findings;
use crate::{Engine, Options, Side};

pub(crate) struct Commands<'a> {
    options: &'a Options,
    compat: d8_compat::Adapter,
    /// What each side runs, scripts included.
    programs: Programs,
}

pub(crate) type Programs = BTreeSet<(Side, PathBuf)>;

impl<'a> Commands<'a> {
    pub(crate) fn new(options: &'a Options) -> Self {
        Self { options, compat: d8_compat::Adapter::default(), programs: Programs::new() }
    }

    pub(crate) fn for_each_side(
        &mut self,
        runnable: &Runnable,
        findings: &mut Findings,
    ) -> Vec<(Side, Invocation)> {
        let options = self.options;
        let commands: Vec<_> = options
            .sides()
            .map(|(side, engine)| (side, self.build(runnable, side, engine, findings)))
            .collect();
        if let (Some(baseline), Some(binary)) = (&options.secondary, self.own_binary(runnable))
            && beside(&options.primary.path, &binary.value) == beside(&baseline.path, &binary.value)
            && options.primary.path != baseline.path
        {
            let (first, second) = (options.primary.path.display(), baseline.path.display());
            let message =
                format!("this `binary` turns {first} and {second} into one and the same program");
            findings.error(message, Some(&binary.location));
        }
        commands
    }

    /// Each engine as a whole command line, with nothing added or left out.
    pub(crate) fn verbatim(
        &mut self,
        runnable: &Runnable,
        timeout: Option<Duration>,
        findings: &mut Findings,
    ) -> Vec<(Side, Invocation)> {
        let options = self.options;
        let commands = options.sides().map(|(side, engine)| {
            check_program(&engine.path, false, None, findings);
            let words = engine
                .extra_flags
                .iter()
                .flat_map(|arg| arg.split_whitespace().chain([arg.as_str()]));
            let scripts = words
                .map(|word| runnable.folder.value.join(word.trim_matches(['"', '\'', ';'])))
                .filter(|path| is_code(path));
            self.programs.extend(scripts.chain([engine.path.clone()]).map(|path| (side, path)));
            let mut invocation = Invocation::new(&engine.path, &engine.extra_flags);
            invocation.folder = Some(runnable.folder.value.clone());
            invocation.env.clone_from(&options.env);
            (invocation.timeout, invocation.measure_memory, invocation.keep_only_tail) =
                (timeout, true, true);
            (side, invocation)
        });
        commands.collect()
    }

    pub(crate) fn finish(self) -> (Programs, Option<Shim>) {
        (self.programs, self.compat.into_shim())
    }

    fn own_binary<'r>(&self, runnable: &'r Runnable) -> Option<&'r Located<String>> {
        runnable.binary.as_ref().filter(|binary| !(self.options.d8_compat && binary.value == "d8"))
    }

    fn build(
        &mut self,
        runnable: &Runnable,
        side: Side,
        engine: &Engine,
        findings: &mut Findings,
    ) -> Invocation {
        let named = self.own_binary(runnable);
        let location = named.map(|binary| &binary.location);
        let program =
            named.map_or_else(|| engine.path.clone(), |binary| beside(&engine.path, &binary.value));
        let is_script = program.extension().is_some_and(|extension| extension == "py");
        let is_usable = check_program(&program, is_script, location, findings);
        self.programs.insert((side, program.clone()));

        let is_node =
            program == engine.path || program.file_stem().is_some_and(|stem| stem == "node");
        let mut args: Vec<OsString> = if self.options.d8_compat && is_node && is_usable {
            self.compat.leading_args(&program, runnable, &engine.extra_flags, findings)
        } else {
            runnable.flags.iter().chain(&engine.extra_flags).map(Into::into).collect()
        };
        args.extend(runnable.main.iter().map(Into::into));
        if !runnable.test_flags.is_empty() {
            args.push("--".into());
            args.extend(runnable.test_flags.iter().map(Into::into));
        }

        // V8's own suites write "flags": [""] for none, which its runner's shell made true.
        args.retain(|arg| !arg.is_empty());

        let mut invocation = Invocation::new(program, args);
        if is_script {
            findings.need_python(self.options, location);
            let python = self.options.python.clone().unwrap_or_default();
            invocation.args.insert(0, std::mem::replace(&mut invocation.program, python).into());
        }
        invocation.folder = Some(runnable.folder.value.clone());
        invocation.env.clone_from(&self.options.env);
        invocation.timeout = Some(runnable.time_limit());
        invocation.measure_memory = runnable.process_size || self.options.measure;
        invocation
    }
}

/// Whether a command's argument is something that it runs. Any other file may be one that it writes.
fn is_code(path: &Path) -> bool {
    let scripts = ["js", "mjs", "cjs", "ts", "py", "sh", "rb", "pl", "lua", "wasm", "jar"];
    path.is_file()
        && path.extension().is_some_and(|suffix| scripts.iter().any(|script| suffix == *script))
}

fn beside(engine: &Path, name: &str) -> PathBuf {
    let path = engine.with_file_name(name);
    if path.extension().is_none() { path.with_added_extension(EXE_EXTENSION) } else { path }
}

fn check_program(
    program: &Path,
    is_script: bool,
    location: Option<&Location>,
    findings: &mut Findings,
) -> bool {
    let fault = if !program.exists() {
        "does not exist"
    } else if !program.is_file() {
        "is not a file"
    } else if !is_script && !is_executable(program) {
        "is not executable"
    } else {
        return true;
    };
    findings.error(format!("the binary {} {fault}", program.display()), location);
    false
}

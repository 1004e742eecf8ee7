//! A runnable and an engine to a command line.

use std::env::consts::EXE_EXTENSION;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use suite_model::{Located, Location, Runnable};
use supervise::{Invocation, is_executable};

use crate::d8_compat::{self, Shim};
use crate::preflight::Findings;
use crate::{Engine, Job, Options};

pub(crate) struct Commands<'a> {
    options: &'a Options,
    compat: d8_compat::Adapter,
}

impl<'a> Commands<'a> {
    pub(crate) fn new(options: &'a Options) -> Self {
        Self { options, compat: d8_compat::Adapter::default() }
    }

    pub(crate) fn job(&mut self, runnable: &Runnable, findings: &mut Findings) -> Job {
        let (options, named) = (self.options, self.own_binary(runnable));
        let programs = Vec::from_iter(options.sides.iter().map(|engine| match named {
            Some(binary) => beside(&engine.path, &binary.value),
            None => engine.path.clone(),
        }));
        let mut commands = Vec::new();
        for (engine, program) in options.sides.iter().zip(&programs) {
            let baseline = &options.sides[0].path;
            if *program == programs[0] && engine.path != *baseline {
                let (first, second) = (engine.path.display(), baseline.display());
                let message = format!(
                    "this `binary` turns {first} and {second} into one and the same program"
                );
                findings.error(message, named.map(|binary| &binary.location));
            }
            commands.push(self.build(runnable, engine, program.clone(), findings));
        }
        let mut job = Job::new(
            runnable.graphs.clone(),
            Some(runnable),
            commands,
            runnable.run_count,
            options,
        );
        job.programs = programs.into_iter().map(|program| vec![program]).collect();
        job
    }

    pub(crate) fn into_shim(self) -> Option<Shim> {
        self.compat.into_shim()
    }

    fn own_binary<'r>(&self, runnable: &'r Runnable) -> Option<&'r Located<String>> {
        runnable.binary.as_ref().filter(|binary| !(self.options.d8_compat && binary.value == "d8"))
    }

    fn build(
        &mut self,
        runnable: &Runnable,
        engine: &Engine,
        program: PathBuf,
        findings: &mut Findings,
    ) -> Invocation {
        let location = self.own_binary(runnable).map(|binary| &binary.location);
        let is_script = program.extension().is_some_and(|extension| extension == "py");
        let is_usable = check_program(&program, is_script, location, findings);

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
        let folder = self.options.folder_for(engine, &runnable.folder.value);
        if runnable.folder.value.is_dir() {
            check_folder(&folder, findings);
        }
        invocation.folder = Some(folder);
        let own =
            runnable.env.iter().map(|(name, value)| (name.into(), value.as_ref().map(Into::into)));
        invocation.env = [&self.options.env[..], &Vec::from_iter(own), &engine.env].concat();
        invocation.timeout = Some(runnable.time_limit());
        invocation.measure_memory = runnable.process_size || self.options.measure;
        invocation
    }
}

/// A suite's `binary` is beside the engine, or else beside the file that the engine links to.
fn beside(engine: &Path, name: &str) -> PathBuf {
    let sibling = |engine: &Path| {
        let path = engine.with_file_name(name);
        if path.extension().is_none() { path.with_added_extension(EXE_EXTENSION) } else { path }
    };
    let Some(real) = engine.canonicalize().ok().filter(|_| engine.is_symlink()) else {
        return sibling(engine);
    };
    if sibling(&real) == real {
        engine.to_owned()
    } else if sibling(engine).exists() {
        sibling(engine)
    } else {
        sibling(&real)
    }
}

pub(crate) fn check_folder(folder: &Path, findings: &mut Findings) {
    if !folder.is_dir() {
        findings.error(format!("the folder {} does not exist", folder.display()), None);
    }
}

pub(crate) fn check_program(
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

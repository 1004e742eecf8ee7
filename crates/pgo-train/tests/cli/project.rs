use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
pub(crate) use test_rig::Finished;

/// A folder with `app.c`. Its name has a space and an accent, so that every test covers those.
pub(crate) struct Project {
    pub(crate) path: PathBuf,
    _folder: TempDir,
}

impl Project {
    pub(crate) fn named(prefix: &str) -> Self {
        let folder = tempfile::Builder::new().prefix(prefix).tempdir().unwrap();
        let project = Self { path: folder.path().canonicalize().unwrap(), _folder: folder };
        project.write("app.c", fs::read(test_rig::fixture("pgo/app.c")).unwrap());
        project
    }

    pub(crate) fn new() -> Self {
        Self::named("é project")
    }

    pub(crate) fn with_clang() -> Option<Self> {
        test_rig::tool("clang-19").map(|_| Self::new())
    }

    /// Node's tree, whose training script has these steps.
    pub(crate) fn node(steps: &[&str]) -> Option<Self> {
        Some(Self::with_clang()?.into_node("clang-19 -fprofile-generate", steps))
    }

    pub(crate) fn into_node(self, compiler: &str, steps: &[&str]) -> Self {
        self.shell(&format!("mkdir -p out/Release && {compiler} -O1 app.c -o out/Release/node"));
        self.set_steps(steps);
        self
    }

    pub(crate) fn set_steps(&self, steps: &[&str]) {
        self.write("tools/pgo/pgo-run-all.js", steps.join("\n"));
    }

    /// Every file is executable.
    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        test_rig::write_executable(&self.path.join(name), contents);
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path.join(name)).unwrap_or_default()).into_owned()
    }

    pub(crate) fn shell(&self, line: &str) -> String {
        Finished::of(Command::new("sh").args(["-c", line]).current_dir(&self.path)).worked().stdout
    }

    /// `line` is split as a shell would.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pgo-train"));
        command.args(shlex::split(line).unwrap()).current_dir(&self.path).stdin(Stdio::null());
        for name in [
            "LLVM_PROFDATA",
            "CFLAGS",
            "RUSTFLAGS",
            "CARGO_ENCODED_RUSTFLAGS",
            "CARGO_TARGET_DIR",
            "CLICOLOR_FORCE",
        ] {
            command.env_remove(name);
        }
        command
    }

    pub(crate) fn run(&self, line: &str) -> Finished {
        Finished::of(&mut self.command(line))
    }

    pub(crate) fn inspect(&self, args: &str) -> Value {
        serde_json::from_str(&self.run(&format!("inspect --format json {args}")).worked().stdout)
            .unwrap()
    }

    /// A function's share of a profile's counts.
    pub(crate) fn share(&self, profile: &str, name: &str) -> f64 {
        let report = self.inspect(profile);
        report["hottest"]
            .as_array()
            .unwrap()
            .iter()
            .find(|function| function["name"] == name)
            .map_or(0.0, |function| function["share"].as_f64().unwrap())
    }

    /// The folders of raw profiles that Node's flow has left.
    pub(crate) fn kept(&self) -> Vec<String> {
        let names = self
            .path
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name.starts_with("pgo-profiles.")).collect()
    }
}

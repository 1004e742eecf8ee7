use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
pub(crate) use test_rig::Finished;

/// A loop that takes about 4 ns a round, and makes a count or two in each.
pub(crate) const HEAVY: &str = "__attribute__((noinline)) unsigned heavy(unsigned n) { unsigned x = 1; for (unsigned i = 0; i < n; i++) x = x % 7 ? x * 31 + 1 : x + i; return x; }\n";
const HEADERS: &str = "#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <sys/wait.h>\n#include <time.h>\n#include <unistd.h>\nunsigned heavy(unsigned);\n";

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

    pub(crate) fn with_tools(names: &[&str]) -> Option<Self> {
        names.iter().all(|name| test_rig::tool(name).is_some()).then(Self::new)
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
            "CC",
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

    /// Writes `main.c`, whose `main` has this body, and `heavy.c`.
    pub(crate) fn write_program(&self, body: &str) {
        self.write(
            "main.c",
            format!("{HEADERS}int main(int count, char **arguments) {{ {body} return 0; }}\n"),
        );
        self.write("heavy.c", format!("{HEADERS}{HEAVY}"));
    }

    /// Writes a plan for `app.c`, with these changes. One pair of runs can give no verdict, so no
    /// test depends on a timing.
    pub(crate) fn write_plan(&self, changes: Value) {
        let mut plan = json!({
            "compiler": "clang", "build": "clang-19 -O2 {flags} app.c -o app", "binary": "app",
            "workloads": [{"command": "{binary} work=6000"}], "verify": {"command": ["{binary}", "work=7"], "runs": 1},
        });
        plan.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        self.write("pgo.json5", plan.to_string());
    }

    pub(crate) fn cycle(&self, changes: Value, flags: &str) -> Finished {
        self.write_plan(changes);
        self.run(&format!("cycle pgo.json5 {flags}"))
    }

    /// What a cycle that works prints as JSON.
    #[track_caller]
    pub(crate) fn outcome(&self, changes: Value, flags: &str) -> Value {
        serde_json::from_str(
            &self.cycle(changes, &format!("--format json {flags}")).worked().stdout,
        )
        .unwrap()
    }

    /// The share of a cycle's profile that `heavy` has.
    pub(crate) fn heavy_share(&self, outcome: &Value) -> f64 {
        self.share(&format!("'{}'", outcome["profile"].as_str().unwrap()), "heavy")
    }

    /// The programs, libraries and objects that are instrumented, with the work folder's.
    pub(crate) fn instrumented_files(&self) -> String {
        self.shell("grep -rlE '__llvm_prf_cnts|__gcov_init|GCOV_PREFIX' . || true")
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

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;
use test_rig::{Finished, built, tool};

pub(crate) static STATIC: LazyLock<PathBuf> =
    LazyLock::new(|| built("gpu-buffer-c", "libgpu_buffer_c.a"));
pub(crate) static SHARED: LazyLock<PathBuf> =
    LazyLock::new(|| built("gpu-buffer-c", "libgpu_buffer_c.so"));

/// A folder for programs and what they write.
pub(crate) struct Bench(TempDir);

impl Bench {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `flags` start with the compiler, and `libraries` come after the source.
    pub(crate) fn compile(
        &self,
        flags: &str,
        source: &str,
        libraries: &[&Path],
    ) -> Option<PathBuf> {
        let output = self.path(Path::new(source).file_stem()?.to_str()?);
        let mut flags = flags.split(' ');
        let mut compiler = Command::new(tool(flags.next()?)?);
        compiler.current_dir(env!("CARGO_MANIFEST_DIR"));
        compiler.args(["-Wall", "-Wextra", "-Werror", "-O1", "-pthread", "-Iinclude"]).args(flags);
        compiler.args([source, "-x", "none"]).args(libraries).arg("-o").arg(&output);
        compiler.arg(format!("-Wl,-rpath,{}", SHARED.parent()?.display()));
        Finished::of(&mut compiler).worked();
        Some(output)
    }

    pub(crate) fn command(&self, program: &Path, args: &str) -> Command {
        let mut command = Command::new(program);
        command.args(args.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub(crate) fn run(&self, program: &Path, args: &str) -> Finished {
        Finished::of(&mut self.command(program, args))
    }
}

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use mock_explorer::{DeviceTrace, Engine, Model, SystemTrace, put};
use serde_json::Value;
use test_rig::{Finished, mock_explorer, wait_for_text};

pub(crate) const WORKER: &str = "in/run/execution/i-1_pid_1/100";
pub(crate) const SYSTEM_FILES: [&str; 4] =
    ["cpu_util.pb", "host_mem.pb", "ntrace.pb", "trace_info.pb"];

/// Of its `microseconds`, the tensor engine is busy for 3, the vector engine for 1, and DMA for 6.
pub(crate) fn kernel(microseconds: u64) -> DeviceTrace {
    DeviceTrace::new(1000 * microseconds)
        .running(Engine::Tensor, 0x01, 1000..2500)
        .running(Engine::Tensor, 0x02, 2000..4000)
        .running(Engine::Vector, 0x46, 7000..8000)
        .moving(0, 4000, 0..5000)
        .moving(1, 2000, 3000..6000)
}

pub(crate) fn squeezed(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

/// A working folder, with profiles under `in` and the data path `data`.
pub(crate) struct Tree(tempfile::TempDir);

impl Tree {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub(crate) fn put(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        put(&self.path(path), contents);
        self
    }

    pub(crate) fn system(&self, folder: &str) -> &Self {
        SYSTEM_FILES.iter().fold(self, |tree, name| tree.put(&format!("{folder}/{name}"), name))
    }

    /// Writes the model's NEFF or a trace of it, as each name's extension says.
    pub(crate) fn files(&self, folder: &str, model: &Model, names: &str) -> &Self {
        names.split(' ').fold(self, |tree, name| {
            tree.put(
                &format!("{folder}/{name}"),
                if name.ends_with(".neff") { model.neff() } else { model.ntff("") },
            )
        })
    }

    /// `stem.neff`, of that shape, and its second execution.
    pub(crate) fn captured(
        &self,
        stem: &str,
        model: &Model,
        side: u64,
        trace: &DeviceTrace,
    ) -> &Self {
        self.put(&format!("{stem}.neff"), model.neff_of_shape(side))
            .put(&format!("{stem}_exec_2.ntff"), trace.of(model))
    }

    pub(crate) fn job(&self, folder: &str, trace: &SystemTrace) -> &Self {
        trace
            .files()
            .iter()
            .fold(self, |tree, (name, bytes)| tree.put(&format!("{folder}/{name}"), bytes))
    }

    /// The JSON of a command that works, and has only its own readers.
    pub(crate) fn read(&self, args: &str) -> Value {
        self.run(&format!("{args} --no-explorer --format json")).worked().report()
    }

    /// Three programs with traces, `a` to `c`.
    pub(crate) fn traced(&self) -> &Self {
        for (program, serial) in ["a", "b", "c"].into_iter().zip(1..) {
            let names = format!("neff_{serial}_vnc_0.neff {serial}_vnc_0.ntff");
            self.files(WORKER, &Model::new(program, serial), &names);
        }
        self
    }

    /// `args` are split at spaces.
    pub(crate) fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_neuron-ingest"));
        command.current_dir(self.0.path()).args(args.split_whitespace());
        command.env("NEURON_EXPLORER", mock_explorer()).env("MOCK_CALLS", self.path("calls"));
        command
    }

    pub(crate) fn run(&self, args: &str) -> Finished {
        Finished::of(&mut self.command(args))
    }

    pub(crate) fn ingest(&self, flags: &str) -> Finished {
        self.run(&format!("data in {flags}"))
    }

    pub(crate) fn ingest_with(&self, fault: &str, flags: &str) -> Finished {
        Finished::of(self.command(&format!("data in {flags}")).env("MOCK_FAULT", fault))
    }

    /// Starts an ingest, and returns once a call with `text` in it hangs.
    pub(crate) fn hang_at(&self, text: &str) -> Child {
        let mut command = self.command("data in");
        command
            .env("MOCK_FAULT", format!("hang:{text}"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let child = command.spawn().unwrap();
        wait_for_text(&self.path("calls"), "hung");
        child
    }

    /// Takes all that the mock has recorded.
    pub(crate) fn record(&self) -> Vec<Value> {
        let text = fs::read_to_string(self.path("calls")).unwrap_or_default();
        let _ = fs::remove_file(self.path("calls"));
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Takes the calls, as lines. A folder shows as the names in it.
    pub(crate) fn calls(&self) -> Vec<String> {
        let words = |value: &Value| serde_json::from_value::<Vec<String>>(value.clone()).ok();
        let line = |call: &Value| {
            let mut args = words(&call["args"])?;
            if let Some(names) = words(&call["folder"]) {
                let folder = args.iter().position(|arg| arg == "-d")? + 1;
                args[folder] = format!("[{}]", names.join(" "));
            }
            Some(args.join(" "))
        };
        self.record().iter().filter_map(line).collect()
    }

    /// Takes the calls, each as its profile's name, or as `capture` and its NEFF's.
    pub(crate) fn names(&self) -> Vec<String> {
        let name = |call: &Value| match call["args"][0].as_str()? {
            "capture" => Some(format!("capture {}", call["args"][2].as_str()?.rsplit('/').next()?)),
            _ => Some(call["args"][6].as_str()?.to_owned()),
        };
        self.record().iter().filter_map(name).collect()
    }
}

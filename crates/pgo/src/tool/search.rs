//! Where `llvm-profdata` may be.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use supervise::{CancelToken, Ending, Invocation, find_tool};

const NAME: &str = "llvm-profdata";

/// The variables that say where to look.
#[derive(Clone, Debug, Default)]
pub(super) struct Places {
    pub(super) path: OsString,
    pub(super) visual_cpp: Option<OsString>,
    pub(super) program_files: Option<OsString>,
}

impl Places {
    /// The system's own first, then each on PATH with or without a version in its name, then rustup's.
    pub(super) fn tools(&self, system: &str, cancel: &CancelToken) -> Vec<PathBuf> {
        let ask = |program: &str, args: &[&str]| {
            let output = supervise::run(
                &Invocation::new(find_tool(program.as_ref(), &self.path)?, args),
                cancel,
            )
            .ok()?;
            (output.ending == Ending::Exited(0))
                .then(|| PathBuf::from(String::from_utf8_lossy(&output.stdout).trim()))
        };
        let mut tools = match system {
            "macos" => Vec::from_iter(ask("xcrun", &["--find", NAME])),
            "windows" => self.in_visual_studio(),
            _ => Vec::new(),
        };
        let of_rustc = ask("rustc", &["--print", "target-libdir"])
            .map(|libraries| libraries.with_file_name("bin"));
        tools.extend(
            std::env::split_paths(&self.path).chain(of_rustc).flat_map(|folder| in_folder(&folder)),
        );
        tools.retain(|tool| supervise::is_executable(tool));
        tools
    }

    fn in_visual_studio(&self) -> Vec<PathBuf> {
        let editions = ["2026", "2022"].into_iter().flat_map(|year| {
            ["Enterprise", "Community", "Professional", "BuildTools"]
                .map(|edition| format!("Microsoft Visual Studio/{year}/{edition}/VC"))
        });
        let installed = editions
            .filter_map(|edition| Some(Path::new(self.program_files.as_ref()?).join(edition)));
        let roots = self.visual_cpp.iter().map(PathBuf::from).chain(installed);
        roots.map(|root| root.join("Tools/Llvm/x64/bin/llvm-profdata.exe")).collect()
    }
}

fn in_folder(folder: &Path) -> Vec<PathBuf> {
    let is_tool = |path: &PathBuf| {
        let suffix = path.file_name().and_then(|name| name.to_str()?.strip_prefix(NAME));
        suffix.is_some_and(|suffix| {
            suffix.trim_end_matches(".exe").chars().all(|c| c.is_ascii_digit() || "-.".contains(c))
        })
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut tools = Vec::from_iter(entries.map(|entry| entry.path()).filter(is_tool));
    tools.sort();
    tools
}

#[cfg(all(test, unix))]
#[test]
fn each_system_has_its_own_places_before_path() {
    let folder = tempfile::tempdir().unwrap();
    let add = |name: &str, text: &str| {
        let path = folder.path().join(name);
        test_rig::write_executable(&path, text);
        path
    };
    let (on_path, xcode) = (add("bin/llvm-profdata-19", ""), add("xcode/tool", ""));
    add("bin/llvm-profdata-wrapper", "");
    add("bin/xcrun", &format!("#!/bin/sh\necho {}", xcode.display()));
    let studio =
        add("Microsoft Visual Studio/2022/BuildTools/VC/Tools/Llvm/x64/bin/llvm-profdata.exe", "");
    let places = Places {
        path: folder.path().join("bin").into(),
        visual_cpp: None,
        program_files: Some(folder.path().into()),
    };
    let tools = |system| places.tools(system, &CancelToken::new());
    assert_eq!(tools("linux"), std::slice::from_ref(&on_path));
    assert_eq!(tools("macos"), [xcode, on_path.clone()]);
    assert_eq!(tools("windows"), [studio, on_path]);
}

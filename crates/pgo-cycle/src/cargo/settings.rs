//! Cargo's flags come from variables or from several keys of several files, and each source hides
//! the others. Only a build script is told what came of that, so a small package asks.

use std::fs;
use std::path::Path;

use supervise::CancelToken;

use super::ask;
use crate::error::temporary_folder;
use crate::{Error, Options};

const PROBE: [(&str, &str); 3] = [
    (
        "Cargo.toml",
        "[package]\nname = \"probe\"\nversion = \"0.0.0\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n",
    ),
    ("lib.rs", "//! Nothing.\n#![no_std]\n"),
    ("build.rs", include_str!("probe_script.rs.in")),
];

/// What Cargo would use without us.
pub(crate) struct Settings {
    pub(crate) triple: String,
    pub(crate) rustflags: Vec<String>,
    pub(crate) c_compiler: String,
    pub(crate) cpp_compiler: String,
    /// The major version of rustc's LLVM.
    pub(crate) llvm: Option<u32>,
}

impl Settings {
    /// `arguments` are those of the real build that bear on the settings.
    pub(crate) fn probe(
        folder: &Path,
        arguments: &[String],
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        let probe = temporary_folder()?;
        let at = |name: &str| probe.path().join(name);
        for (name, text) in PROBE {
            fs::write(at(name), text).map_err(Error::writing(probe.path()))?;
        }
        let check = [
            "check".to_owned(),
            format!("--manifest-path={}", at("Cargo.toml").display()),
            format!("--target-dir={}", at("target").display()),
        ];
        // The user's lints may fail the probe's library, but its build script has run by then.
        let checked = ask(&[&check, arguments].concat(), folder, options, cancel);
        let Ok(text) = fs::read_to_string(at("settings")) else {
            checked?;
            return Err(Error::Cargo("Cargo did not say which flags it uses".to_owned()));
        };
        let mut lines = text.lines();
        let mut next = || lines.next().unwrap_or_default().to_owned();
        Ok(Self {
            triple: next(),
            rustflags: next().split_terminator('\x1f').map(str::to_owned).collect(),
            c_compiler: next(),
            cpp_compiler: next(),
            llvm: lines
                .find_map(|it| it.strip_prefix("LLVM version: ")?.split('.').next()?.parse().ok()),
        })
    }
}

//! Runs d8's command lines on node: V8's flags go to node, and the rest to a script that plays d8.

mod v8_flags;

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use suite_model::Runnable;
use tempfile::TempPath;

use self::v8_flags::V8Flags;
use crate::preflight::Findings;

/// The script, in a file that is removed on drop.
pub(crate) type Shim = TempPath;

/// `import()` in a plain script needs the first, which warns on every start without the second.
const NODE_FLAGS: [&str; 2] = ["--experimental-vm-modules", "--no-warnings"];
/// d8's own options that the script acts on.
const SHELL_OPTIONS: [&str; 3] = ["--module", "--enable-inspector", "--ignore-unhandled-promises"];

#[derive(Default)]
pub(crate) struct Adapter {
    shim: Option<Shim>,
    flags_by_engine: HashMap<PathBuf, Option<V8Flags>>,
}

impl Adapter {
    /// The arguments that come before the main file.
    pub(crate) fn leading_args(
        &mut self,
        node: &Path,
        runnable: &Runnable,
        extra_flags: &[String],
        findings: &mut Findings,
    ) -> Vec<OsString> {
        if self.shim.is_none() {
            self.shim = write_shim()
                .map_err(|cause| {
                    let (folder, cause) = (tempfile::env::temp_dir(), cause.kind());
                    let message = format!(
                        "cannot write a script for node in {}: {cause}; set TMPDIR",
                        folder.display()
                    );
                    findings.error(message, None)
                })
                .ok();
        }
        let known = (self.flags_by_engine.entry(node.to_owned()))
            .or_insert_with(|| V8Flags::of(node).map_err(|cause| findings.error(cause, None)).ok());
        let (Some(shim), Some(known)) = (&self.shim, known) else { return Vec::new() };

        let mut for_node: Vec<OsString> = NODE_FLAGS.map(Into::into).to_vec();
        let mut for_shim: Vec<OsString> = vec![shim.into()];
        for (flags, is_extra) in [(&runnable.flags[..], false), (extra_flags, true)] {
            let mut flags = flags.iter();
            while let Some(flag) = flags.next() {
                if flag == "-e" {
                    for_shim.extend([flag].into_iter().chain(flags.next()).map(Into::into));
                } else if flag == "--" {
                    for_shim.extend([flag].into_iter().chain(&mut flags).map(Into::into));
                } else if !flag.starts_with('-') || SHELL_OPTIONS.contains(&flag.as_str()) {
                    for_shim.push(flag.into());
                } else if known.awaits_value(flag) {
                    // V8 takes a value as the next argument. node would take that for the script.
                    for_node
                        .push(format!("{flag}={}", flags.next().map_or("", String::as_str)).into());
                } else if known.contains(flag) || is_extra {
                    // The user's own flag may be one of node's. If it is a slip, node says so.
                    for_node.push(flag.into());
                } else {
                    // As d8 does, since old suites name features that have long been standard.
                    let message = format!(
                        "the V8 in {} has no flag {flag}, so it is left out",
                        node.display()
                    );
                    findings.warning(message, Some(&runnable.location));
                }
            }
        }
        [for_node, for_shim].concat()
    }

    pub(crate) fn into_shim(self) -> Option<Shim> {
        self.shim
    }
}

fn write_shim() -> std::io::Result<Shim> {
    let mut file = tempfile::Builder::new().prefix("d8-compat-").suffix(".cjs").tempfile()?;
    // node takes its arguments for UTF-8.
    file.path().to_str().ok_or(ErrorKind::InvalidFilename)?;
    file.write_all(include_bytes!("shell.cjs"))?;
    Ok(file.into_temp_path())
}

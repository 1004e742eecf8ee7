//! The archive for those who have no Rust: tools, C library, completions and man pages.

use std::env::consts::{ARCH, EXE_EXTENSION, OS};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::c_library;
use crate::workspace::{cargo, command, copy_into, metadata, printed, root, run};

/// Each tool's package, and its name.
pub(crate) const TOOLS: [(&str, &str); 5] = [
    ("run-perf", "run-perf"),
    ("pgo-train", "pgo-train"),
    ("neuron-ingest-cli", "neuron-ingest"),
    ("fr-read", "fr-read"),
    ("gpu-trace-cli", "gpu-trace"),
];
/// What `--generate` takes, and where that goes under `share`, with `*` for the tool.
const GENERATED: [(&str, &str); 4] = [
    ("man", "man/man1/*.1"),
    ("bash", "bash-completion/completions/*"),
    ("zsh", "zsh/site-functions/_*"),
    ("fish", "fish/vendor_completions.d/*.fish"),
];

/// Returns the archive's path. Its one folder can be copied over a prefix such as `/usr/local`.
pub(crate) fn archive(is_optimised: bool) -> Result<PathBuf> {
    let name = format!("perfwright-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let staging = tempfile::tempdir()?;
    let top = staging.path().join(&name);
    let made = build(&TOOLS, is_optimised)?;
    for (_, tool) in TOOLS {
        let built = made.join(tool).with_extension(EXE_EXTENSION);
        copy_into(&built, &top.join("bin"))?;
        for (kind, place) in GENERATED {
            let path = top.join("share").join(place.replace('*', tool));
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(path, printed(command(&built).args(["--generate", kind]))? + "\n")?;
        }
    }
    c_library::install(&made, &top)?;
    let manual = top.join("share/doc/perfwright");
    for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
        copy_into(&root().join(file), &manual)?;
    }
    for folder in ["docs", "docs/schemas"] {
        for page in fs::read_dir(root().join(folder))? {
            let page = page?.path();
            if page.is_file() {
                copy_into(&page, &manual.join(folder))?;
            }
        }
    }

    let archive = made.join(format!("{name}.tar.gz"));
    run(command("tar").arg("-czf").arg(&archive).arg("-C").arg(staging.path()).arg(name))?;
    Ok(archive)
}

pub(crate) fn install_c_library(prefix: &Path) -> Result<()> {
    c_library::install(&build(&[], true)?, prefix)
}

/// One build, so that what they share is compiled once. Returns the folder of what it made.
fn build(tools: &[(&str, &str)], is_optimised: bool) -> Result<PathBuf> {
    let mut build = cargo("build --locked --package gpu-buffer-c");
    build.args(is_optimised.then_some("--release"));
    run(build.args(tools.iter().flat_map(|(package, _)| ["--package", package])))?;
    Ok(Path::new(metadata()?["target_directory"].as_str().context("no target folder")?)
        .join(if is_optimised { "release" } else { "debug" }))
}

//! A slice from C, beside LTTng-UST and Perfetto's SDK.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Figure, Target};
use crate::workspace::{cargo, command, find_tool, printed, root, run};

/// `library` is our shared one.
pub(super) fn figures(library: &Path) -> Result<Vec<Figure>> {
    find_tool("lttng-sessiond").context("the benchmark needs lttng-tools and liblttng-ust-dev")?;
    let peers = root().join("fixtures/trace-peers");
    let sdk = perfetto_source(&peers)?;
    let folder = tempfile::tempdir()?;
    let program = folder.path().join("slices");

    let mut compile = command("cc");
    compile.args(["-O2", "-Icrates/gpu-buffer-c/include", "-I"]).arg(&peers).arg("-I").arg(&sdk);
    compile.arg(peers.join("slices.c")).arg(perfetto_object(&sdk)?).arg(library);
    compile.arg(format!("-Wl,-rpath,{}", library.with_file_name("").display()));
    run(compile.args(["-llttng-ust", "-lstdc++", "-lm", "-ldl", "-pthread", "-o"]).arg(&program))?;

    let mut slices = command(peers.join("with-lttng"));
    // Cargo's value would put a debug build of the library before ours.
    slices.env_remove("LD_LIBRARY_PATH");
    let lines = printed(slices.arg(program).current_dir(&folder))?;
    let cases = [("a slice from C, in a burst", 0.25), ("a slice from C, without pause", 1.0)];
    let mut figures = Vec::new();
    for (line, (what, most)) in lines.lines().zip(cases) {
        let [ours, lttng, perfetto]: [f64; 3] = serde_json::from_str(line)?;
        for (peer, theirs) in [("LTTng-UST", lttng), ("Perfetto's SDK", perfetto)] {
            let target = Target::RatioAtMost(most);
            figures.push(Figure { what, peer, unit: "ns", medians: [ours, theirs], target });
        }
    }
    Ok(figures)
}

fn perfetto_source(peers: &Path) -> Result<PathBuf> {
    let mut metadata = cargo("metadata --format-version 1");
    let metadata: Value = serde_json::from_str(&printed(metadata.current_dir(peers))?)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let sdk = packages.find(|package| package["name"] == "perfetto-sdk-sys");
    let manifest = sdk.and_then(|sdk| sdk["manifest_path"].as_str()).context("no Perfetto SDK")?;
    Ok(Path::new(manifest).with_file_name("libperfetto_c"))
}

/// It takes minutes to compile, so it is kept.
fn perfetto_object(sdk: &Path) -> Result<PathBuf> {
    let object = root().join("target/trace-peers/perfetto_c.o");
    if !object.exists() {
        fs::create_dir_all(object.with_file_name(""))?;
        let mut compile = command("c++");
        compile.args(["-std=c++17", "-O2", "-DNDEBUG", "-w", "-c"]).arg(sdk.join("perfetto_c.cc"));
        run(compile.arg("-o").arg(&object))?;
    }
    Ok(object)
}

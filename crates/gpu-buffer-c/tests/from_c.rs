//! Real C programs, linked to the libraries as a user would link them.
#![cfg(test)]
#![cfg(target_os = "linux")]
#![allow(clippy::disallowed_methods, reason = "it runs a compiler")]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use test_rig::{Finished, built, skip, tool};

const STATIC: &str = "libgpu_buffer_c.a";
const SHARED: &str = "libgpu_buffer_c.so";

/// `flags` come before the source, and `libraries` after it.
fn compile(flags: &str, source: &str, libraries: &[&Path], output: &Path) -> Option<PathBuf> {
    let mut flags = flags.split(' ');
    let mut compiler = Command::new(tool(flags.next()?)?);
    compiler.current_dir(env!("CARGO_MANIFEST_DIR"));
    compiler.args(["-Wall", "-Wextra", "-Werror", "-O1", "-pthread", "-Iinclude"]).args(flags);
    compiler.args([source, "-x", "none"]).args(libraries).arg("-o").arg(output);
    Finished::of(&mut compiler).worked();
    Some(output.to_owned())
}

#[test]
fn the_contract_holds_in_c_and_cxx_static_and_shared() {
    let folder = tempfile::tempdir().unwrap();
    for (flags, library) in
        [("cc -pedantic", STATIC), ("cc", SHARED), ("c++ -pedantic -x c++", SHARED)]
    {
        let (library, output) = (built("gpu-buffer-c", library), folder.path().join("contract"));
        let Some(program) = compile(flags, "tests/programs/contract.c", &[&library], &output)
        else {
            return;
        };
        let finished = Finished::of(&mut Command::new(program)).worked();
        assert_eq!((&*finished.stdout, &*finished.stderr), ("5001 records by exit\n", ""));
    }
}

#[test]
fn a_tool_may_use_it_from_constructors_fork_handlers_and_exiting_threads() {
    let folder = tempfile::tempdir().unwrap();
    let [guest, host] = ["guest.so", "host"].map(|name| folder.path().join(name));
    for library in [STATIC, SHARED].map(|name| built("gpu-buffer-c", name)) {
        let compiled = compile("cc -shared -fPIC", "tests/programs/guest.c", &[&library], &guest)
            .and(compile("cc -rdynamic", "tests/programs/host.c", &[], &host));
        let Some(host) = compiled else { return };
        assert_eq!(Finished::of(Command::new(host).arg(&guest)).worked().stdout, "unloaded\n");
    }
}

#[test]
fn the_opencl_tracer_records_every_kernel() {
    const POCL: &str = "/etc/OpenCL/vendors/pocl.icd";
    if ![POCL, "/usr/include/CL/cl.h"].iter().all(|path| Path::new(path).exists()) {
        return skip("pocl-opencl-icd and ocl-icd-opencl-dev");
    }
    let folder = tempfile::tempdir().unwrap();
    let [tracer, program, trace] =
        ["tracer.so", "kernels", "t.json"].map(|it| folder.path().join(it));
    let libraries = [&built("gpu-buffer-c", STATIC), Path::new("-lOpenCL")];
    let compiled = compile("cc -shared -fPIC", "examples/opencl_tracer.c", &libraries, &tracer)
        .and(compile("cc", "tests/programs/kernels.c", &libraries[1..], &program));
    let Some(program) = compiled else { return };

    let mut traced = Command::new(program);
    traced.env("LD_PRELOAD", tracer).env("OPENCL_TRACE", &trace);
    traced.env("OCL_ICD_VENDORS", POCL).env("POCL_CACHE_DIR", folder.path());
    let finished = Finished::of(&mut traced).worked();
    assert!(!finished.stderr.contains("opencl_tracer"), "{}", finished.stderr);

    let trace: Value = serde_json::from_slice(&fs::read(trace).unwrap()).unwrap();
    let mut counts = BTreeMap::new();
    for (pair, id) in trace["traceEvents"].as_array().unwrap()[1..].chunks(2).zip(1..) {
        let [begin, end] = pair else { panic!("{pair:?}") };
        assert!(begin["ph"] == "b" && end["ph"] == "e" && begin["id"] == id && end["id"] == id);
        assert!(0.0 < begin["ts"].as_f64().unwrap() && begin["ts"].as_f64() < end["ts"].as_f64());
        *counts.entry(begin["name"].as_str().unwrap()).or_insert(0) += 1;
    }
    assert_eq!(counts, [("bump", 2000), ("leap", 1000)].into());
}

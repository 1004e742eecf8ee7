use std::process::Command;

use test_rig::{Finished, tool};

use crate::rig::{Bench, SHARED, STATIC};

#[test]
fn the_contract_holds_in_c_and_cxx_static_and_shared() {
    let bench = Bench::new();
    let ways = [("cc -pedantic", &*STATIC), ("cc", &*SHARED), ("c++ -pedantic -x c++", &*SHARED)];
    for (flags, library) in ways {
        let Some(program) = bench.compile(flags, "tests/programs/contract.c", &[library]) else {
            return;
        };
        let finished = bench.run(&program, "").worked();
        assert_eq!((&*finished.stdout, &*finished.stderr), ("5001 records by exit\n", ""));
    }
}

#[test]
fn each_option_and_each_way_to_write_does_what_the_header_says() {
    let bench = Bench::new();
    let Some(program) = bench.compile("cc -pedantic", "tests/programs/options.c", &[&SHARED])
    else {
        return;
    };
    assert_eq!(bench.run(&program, "").worked().stdout, format!("{}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_callback_in_rocprofilers_style_compiles_and_may_throw() {
    let bench = Bench::new();
    let source = "tests/programs/rocprofiler_tool.cpp";
    let Some(program) = bench.compile("c++ -pedantic -std=c++17", source, &[&SHARED]) else {
        return;
    };
    let finished = bench.run(&program, "").worked();
    assert_eq!(finished.stdout, "3 calls, 1001 kernels, 1001000 ns\n");
    assert_eq!(finished.stderr, "gpu-buffer: a buffer's callback threw: unknown kind 9\n");
    bench.compile("cc -pedantic -x c -c", "include/gpu_buffer_rocprofiler.h", &[]);
}

#[test]
fn the_shared_library_has_a_soname_and_exports_just_what_the_headers_declare() {
    let Some(readelf) = tool("readelf") else { return };
    let read = |flag| {
        Finished::of(Command::new(&readelf).args(["-W", flag]).arg(&*SHARED)).worked().stdout
    };
    assert!(read("--dynamic").contains("soname: [libgpu_buffer_c.so.0]"));

    let symbols = read("--dyn-syms");
    let defined = symbols.lines().filter(|line| line.contains("GLOBAL") && !line.contains("UND"));
    let mut exported = Vec::from_iter(defined.filter_map(|line| line.split_whitespace().last()));
    let headers =
        [include_str!("../../include/gpu_buffer.h"), include_str!("../../include/gpu_trace.h")];
    let declarations = headers.iter().flat_map(|header| header.lines()).filter(|line| {
        line.starts_with(char::is_lowercase)
            && !["static", "typedef", "extern"].iter().any(|word| line.starts_with(word))
    });
    let mut declared = Vec::from_iter(
        declarations.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next()),
    );
    exported.sort_unstable();
    declared.sort_unstable();
    assert_eq!(exported, declared);
}

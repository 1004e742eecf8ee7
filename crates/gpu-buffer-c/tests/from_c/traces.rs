//! Traces from C, as Perfetto's trace processor reads them.

use std::fs;
use std::path::Path;

use serde_json::json;
use test_rig::{Finished, built, queried, skip};

use crate::rig::{Bench, SHARED, STATIC};

const SLICES: &str = "select name, depth, count(*), sum(dur < 0) from slice group by 1, 2";

#[test]
fn c_and_cxx_record_each_kind_of_event_and_the_exit_writes_them() {
    let bench = Bench::new();
    for flags in ["cc -pedantic", "c++ -pedantic -x c++"] {
        let Some(program) = bench.compile(flags, "tests/programs/traced.c", &[&SHARED]) else {
            return;
        };
        bench.run(&program, "events").worked();
        let args = "select key, display_value from args where key like 'debug.%' order by 1";
        let counts = "select value from counter join counter_track t on t.id = track_id where name = 'bytes'";
        let queries = [SLICES, args, counts, "select count(*) from flow"];
        let Some(answers) = queried(&bench.path("t.pftrace"), queries) else { return };
        let slices =
            [("fence", 0), ("kernel", 0), ("launch", 1), ("mark", 1), ("step", 0), ("text", 1)];
        let args = [("debug.a", "-1"), ("debug.b", "2"), ("debug.c", "0.5"), ("debug.d", "x")];
        let slices = json!(slices.map(|(name, depth)| (name, depth, 1, 0)));
        assert_eq!(answers, [slices, json!(args), json!([[4.0], [5.0]]), json!([[1]])]);
    }
}

#[test]
fn slices_from_a_signal_handler_nest_in_whatever_it_interrupted() {
    let bench = Bench::new();
    let Some(program) = bench.compile("cc", "tests/programs/traced.c", &[&SHARED]) else { return };
    let samples: u64 = bench.run(&program, "sampled").worked().stdout.trim().parse().unwrap();
    let query = "select name, count(*), sum(dur < 0), max(depth) <= (name = 'sample') from slice group by 1";
    let Some([slices]) = queried(&bench.path("t.pftrace"), [query]) else { return };
    assert_eq!(slices, json!([["sample", samples, 0, 1], ["step", 50_000, 0, 1]]));
}

#[test]
fn a_rough_host_and_its_trace_do_each_other_no_harm() {
    let bench = Bench::new();
    let Some(program) = bench.compile("cc", "tests/programs/rough_host.c", &[&SHARED]) else {
        return;
    };
    for case in ["daemon", "cancel", "failed_writes", "child", "malloc_hook"] {
        bench.run(&program, case).worked();
        let Some([slices]) = queried(&bench.path("t.pftrace"), [SLICES]) else { return };
        assert_eq!(slices, json!([["step", 0, 9, 0]]), "{case}");
        fs::remove_file(bench.path("t.pftrace")).unwrap();
    }
}

#[test]
fn joined_traces_have_no_arrows_between_their_processes() {
    let bench = Bench::new();
    let Some(program) = bench.compile("cc", "tests/programs/traced.c", &[&SHARED]) else { return };
    let traces = [(); 2].map(|()| {
        bench.run(&program, "events").worked();
        fs::read(bench.path("t.pftrace")).unwrap()
    });
    fs::write(bench.path("joined.pftrace"), traces.concat()).unwrap();
    let query = "select count(*) from flow";
    let Some([flows]) = queried(&bench.path("joined.pftrace"), [query]) else { return };
    assert_eq!(flows, json!([[2]]));
}

#[test]
fn the_command_turns_a_crashed_programs_file_into_a_trace() {
    let bench = Bench::new();
    let Some(program) = bench.compile("cc", "tests/programs/traced.c", &[&STATIC]) else { return };
    assert_eq!(bench.run(&program, "crash").code, None);
    let command = built("gpu-trace-cli", "gpu-trace");
    let report = bench.run(&command, "buffer -o crash.pftrace").worked().stdout;
    assert!(report.starts_with("Wrote crash.pftrace from traced (process "), "{report}");
    assert!(report.contains(" slices, 2 of them still open, 0 instants"), "{report}");

    let open = "select slice.name, thread.name from slice join thread_track t on t.id = track_id
                join thread using (utid) where dur < 0 order by ts";
    let last = "select max(extract_arg(arg_set_id, 'debug.number')) from slice";
    let Some(answers) = queried(&bench.path("crash.pftrace"), [open, last]) else { return };
    assert_eq!(
        answers,
        [json!([["last step", "trainer"], ["doomed", "trainer"]]), json!([[99_999]])]
    );

    // Neither a restart nor the command destroys what the crash left.
    let before = fs::read(bench.path("buffer")).unwrap();
    assert!(bench.run(&program, "crash").stderr.contains("records that were never delivered"));
    assert_eq!(bench.run(&command, "buffer -o t.pftrace").code, Some(2));
    bench.run(&command, "buffer -o crash.pftrace").worked();
    assert!(fs::read(bench.path("buffer")).unwrap() == before);
}

#[test]
fn the_opencl_tracer_records_every_kernel() {
    const POCL: &str = "/etc/OpenCL/vendors/pocl.icd";
    if ![POCL, "/usr/include/CL/cl.h"].iter().all(|path| Path::new(path).exists()) {
        return skip("pocl-opencl-icd and ocl-icd-opencl-dev");
    }
    let bench = Bench::new();
    let libraries = [&STATIC, Path::new("-lOpenCL")];
    let compiled = bench
        .compile("cc -shared -fPIC", "examples/opencl_tracer.c", &libraries)
        .zip(bench.compile("cc", "tests/programs/kernels.c", &libraries[1..]));
    let Some((tracer, program)) = compiled else { return };

    let mut traced = bench.command(&program, "");
    traced.env("LD_PRELOAD", tracer).env("OPENCL_TRACE", "t.pftrace");
    traced.env("OCL_ICD_VENDORS", POCL).env("POCL_CACHE_DIR", bench.path("cache"));
    let finished = Finished::of(&mut traced).worked();
    assert!(!finished.stderr.contains("opencl_tracer"), "{}", finished.stderr);

    let kernels = "select kernel.name, count(*), min(kernel.dur) > 0, count(distinct track.name) from flow
        join slice launch on launch.id = slice_out join slice kernel on kernel.id = slice_in
        join track on track.id = kernel.track_id where launch.name = 'clEnqueueNDRangeKernel' group by 1";
    let Some([kernels]) = queried(&bench.path("t.pftrace"), [kernels]) else { return };
    assert_eq!(kernels, json!([["bump", 2000, 1, 2], ["leap", 1000, 1, 2]]));
}

//! A profile must account for the CPU time of its workload.

use serde_json::json;

use crate::project::Project;

/// About 0.4 s.
const WORK: &str = "printf(\"%u\\n\", heavy(100000000)); fflush(stdout);";
const BUILD: &str = "$CC -O2 main.c heavy.c -o app";

fn plan(compiler: &str, build: &str) -> serde_json::Value {
    let program = if compiler == "gcc" { "gcc" } else { "clang-19" };
    json!({
        "compiler": compiler, "build": build.replace("$CC", program), "compare_output": false,
        "workloads": [{"command": "{binary}"}], "verify": {"command": "{binary} quick", "runs": 1},
    })
}

#[test]
fn work_that_is_lost_fails_the_cycle_and_leaves_the_baseline_in_the_project() {
    let Some(project) = Project::with_tools(&["clang-19", "gcc"]) else { return };
    let exec = format!("{WORK} execl(arguments[0], \"app\", \"done\", (char *)0);");
    // The parent's own counts are plenty for the time of both.
    let fork = |end: &str| {
        format!("heavy(9000000 + count) || puts(\"\"); if (!fork()) {{ {WORK} {end}; }} wait(0);")
    };
    let cases = [
        ("clang", exec, "exec"),
        ("clang", fork("_exit(0)"), "lost the counts of"),
        ("clang", fork("raise(SIGKILL)"), "lost the counts of"),
        ("gcc", fork("_exit(0)"), "lost the counts of"),
    ];
    for (compiler, body, cause) in cases {
        project.write_program(&format!("if (count > 1) return 0; {body}"));
        project.cycle(plan(compiler, BUILD), "").failed_with(cause);
        assert_eq!(project.instrumented_files(), "");
        project.shell("./app quick");
    }
    project.write_program(&format!("if (count > 1) return 0; {}", fork("exit(0)")));
    for compiler in ["clang", "gcc"] {
        let stderr = project.cycle(plan(compiler, BUILD), "").worked().stderr;
        assert!(!stderr.contains("warning"), "{stderr}");
    }
}

#[test]
fn work_in_code_with_no_flags_fails_and_names_where_it_was() {
    let Some(project) = Project::with_tools(&["clang-19", "gcc"]) else { return };
    project.write_program(&format!("if (count > 1) return 0; {WORK}"));
    project.shell("gcc -O2 -shared -fPIC heavy.c -o libheavy.so; gcc -O2 main.c heavy.c -o plain");
    let with_library = "$CC -O2 main.c -L. -lheavy '-Wl,-rpath,$ORIGIN' -o app";
    project
        .cycle(plan("clang", with_library), "")
        .failed_with("libheavy.so, with no instrumentation");
    let with_object = "$CC -O2 -c heavy.c && $CC -O2 {flags} main.c heavy.o -o app";
    project.cycle(plan("gcc", with_object), "").failed_with("compiled without the flags");

    let mut elsewhere = plan("clang", BUILD);
    elsewhere["workloads"] = json!([{"command": "{binary} quick; ./plain; true"}]);
    project.cycle(elsewhere, "").failed_with("plain did the work, and is not instrumented");

    project.write_program(WORK);
    project.shell("mkdir -p out/Release; clang-19 -O2 -c heavy.c && clang-19 -O2 -fprofile-generate main.c heavy.o -o out/Release/node");
    project.set_steps(&[]);
    project.run("").failed_with("of CPU time");
}

#[test]
fn a_program_that_sleeps_or_lives_in_the_kernel_is_sound() {
    let Some(project) = Project::with_clang() else { return };
    let reading = "static char room[1 << 22]; FILE *zero = fopen(\"/dev/zero\", \"r\"); for (int i = 0; i < 1500; i++) count += fread(room, 1, sizeof room, zero) == 0;";
    project.write_program(&format!(
        "if (count > 1) return 0; usleep(200000); {reading} heavy(count) || puts(\"\");"
    ));
    project.cycle(plan("clang", BUILD), "").worked();
}

#[test]
fn a_site_with_many_targets_keeps_them_all() {
    let Some(project) = Project::with_tools(&["clang-19", "llvm-profdata-19"]) else { return };
    let functions: String =
        (0..20).map(|n| format!("int f{n}(void) {{ return {n}; }}\n")).collect();
    let table: String = (0..20).map(|n| format!("f{n},")).collect();
    let calls = "for (int i = 0; i < 20; i++) sum += table[i]();\n".repeat(150);
    project.write("app.c", format!("{functions}int (*volatile table[])(void) = {{{table}}};\nint main(void) {{ int sum = 0; {calls} return !sum; }}"));
    let outcome =
        project.outcome(json!({"build": "clang-19 -O1 -fno-unroll-loops app.c -o app"}), "");
    let shown = project.shell(&format!(
        "llvm-profdata-19 show --function=main --ic-targets '{}'",
        outcome["profile"].as_str().unwrap()
    ));
    assert!(shown.contains("Total number of profiled values: 3000"), "{shown}");
}

#[test]
fn an_archive_behind_a_stamp_file_is_named_and_fails_if_the_work_is_there() {
    let Some(project) = Project::with_tools(&["gcc"]) else { return };
    let build = "[ -e stamp ] || { $CC -O2 -c heavy.c && ar r libheavy.a heavy.o && rm heavy.o && touch stamp; }; $CC -O2 main.c libheavy.a -o app";
    let own = |rounds: u32| {
        format!(
            "if (count > 1) return 0; volatile int sink; for (int i = 0; i < {rounds}; i++) sink = i;"
        )
    };
    project.write_program(&format!("{} {WORK}", own(5_000_000)));
    project.cycle(plan("gcc", build), "").failed_with("probably in").failed_with("libheavy.a");
    project.write_program(&format!("{} heavy(9) || puts(\"\");", own(90_000_000)));
    assert!(project.cycle(plan("gcc", build), "").worked().stderr.contains("not be optimised"));
}

#[test]
fn training_another_program_of_the_build_is_no_training() {
    let Some(project) = Project::with_tools(&["clang-19", "gcc"]) else { return };
    project.write_program("heavy(9000) || puts(\"\");");
    // GCC goes by object files, so to it even the same sources are other code.
    for (compiler, sources) in [("clang", "app.c"), ("gcc", "main.c heavy.c")] {
        let mut plan =
            plan(compiler, &format!("$CC -O2 {sources} -o app && $CC -O2 main.c heavy.c -o other"));
        plan["workloads"] = json!([{"command": "./other"}]);
        project.cycle(plan, "").failed_with("no workload ran");
    }
}

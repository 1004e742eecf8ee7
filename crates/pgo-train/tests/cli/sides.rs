//! Each side is measured with its own files, alone or together.

use serde_json::{Value, json};

use crate::project::Project;

/// The library's figure is 5 in an optimised build, 4 with LTO too, and otherwise 10.
fn plan(linking: &str) -> Value {
    let figure =
        "n=10; case $CCC_OVERRIDE_OPTIONS in *profile-use*lto*) n=4;; *profile-use*) n=5;; esac";
    let build = format!(
        "{figure}; mkdir -p bin lib; clang-19 -O2 -DN=$n -shared -fPIC figure.c -o lib/libfigure.so && clang-19 -O2 main.c heavy.c {linking} -o bin/app"
    );
    json!({
        "build": build, "binary": "bin/app", "workloads": [{"command": "{binary} 900"}],
        "verify": {"command": "{binary} 9000000", "figure": "Cost: (.+)", "better": "lower", "runs": 5},
    })
}

/// The program also needs a file that it finds by its own path.
fn with_library(call: &str) -> Option<Project> {
    let project = Project::with_tools(&["clang-19", "ld.lld-19"])?;
    project.write("figure.c", "int figure(void) { return N; }");
    project.write("share/data", "");
    let beside = "char path[4096] = {0}; readlink(\"/proc/self/exe\", path, 4000); strcpy(strrchr(path, '/'), \"/../share/data\"); if (!fopen(path, \"r\")) return 3;";
    project.write_program(&format!("int figure(void); void *dlopen(const char *, int), *dlsym(void *, const char *); {beside} printf(\"%u\\nCost: %d\\n\", heavy(atoi(arguments[1])), {call});"));
    Some(project)
}

#[test]
fn a_library_is_each_sides_own_however_it_is_found() {
    let by_name = "((int (*)(void))dlsym(dlopen(\"./lib/libfigure.so\", 1), \"figure\"))()";
    let cases = [
        ("figure()", "-Llib -lfigure \"-Wl,-rpath,$PWD/lib\"", true),
        ("figure()", "-Llib -lfigure \"-Wl,--disable-new-dtags,-rpath,$PWD/lib\"", false),
        (by_name, "", false),
    ];
    for (call, linking, can_share) in cases {
        let Some(project) = with_library(call) else { return };
        let mut plan = plan(linking);
        plan["compare_output"] = json!(false);
        assert_eq!(
            project.outcome(plan.clone(), "")["gain"]["factor"].as_f64().unwrap().round(),
            2.0
        );
        project.shell("cmp lib/libfigure.so pgo-work/profiled/lib/libfigure.so");

        let together = project.cycle(plan, "--together").worked();
        assert!(together.stdout.contains("Gain: 2.000 times"), "{}", together.stdout);
        assert_eq!(
            together.stderr.contains("both would use the same"),
            !can_share,
            "{}",
            together.stderr
        );
    }
}

#[test]
fn trying_lto_measures_every_build_and_delivers_the_best() {
    let Some(project) = with_library("figure()") else { return };
    let mut plan = plan("-Llib -lfigure '-Wl,-rpath,$ORIGIN/../lib'");
    plan["workloads"] = json!([{"command": "{binary} 900 | head -1"}]);
    let outcome = project.outcome(plan.clone(), "--try lto");
    let gains = outcome["builds"].as_array().unwrap().iter().map(|build| {
        format!(
            "{} {:.1}",
            build["build"].as_str().unwrap(),
            build["gain"]["factor"].as_f64().unwrap()
        )
    });
    assert_eq!(Vec::from_iter(gains), ["PGO 2.0", "LTO 1.0", "PGO and LTO 2.5"]);
    assert_eq!(outcome["build"], "PGO and LTO");
    project
        .shell("ln -s ../../share pgo-work/profiled; pgo-work/profiled/bin/app 1 | grep 'Cost: 4'");

    plan["build"] = json!(format!(
        "case $CCC_OVERRIDE_OPTIONS in *lto*) exit 9;; esac; {}",
        plan["build"].as_str().unwrap()
    ));
    let finished = project.cycle(plan, "--try lto").worked();
    assert!(
        finished.stderr.contains("the LTO build is left out")
            && finished.stdout.contains("Gain: 2.000")
    );
}

#[test]
fn a_command_that_builds_again_is_refused() {
    let Some(project) = Project::with_clang() else { return };
    let verify = json!({"command": "clang-19 app.c -o app && {binary}"});
    project.cycle(json!({"verify": verify}), "").failed_with("only `build` may build");
}

#[test]
fn a_program_that_loads_an_installed_library_in_place_of_the_built_one_fails() {
    let Some(project) = with_library("figure()") else { return };
    project
        .shell("mkdir installed; clang-19 -DN=1 -shared -fPIC figure.c -o installed/libfigure.so");
    let mut plan = plan("-Llib -lfigure \"-Wl,-rpath,$PWD/installed\"");
    project
        .cycle(plan.clone(), "")
        .failed_with("in the training")
        .failed_with("lib/libfigure.so left no counts");
    plan["workloads"] = json!([{"command": "LD_LIBRARY_PATH=lib {binary} 900"}]);
    project.cycle(plan, "").failed_with("in the verification");
}

#[test]
fn a_verification_that_goes_by_dates_sees_each_side_and_an_unclear_figure_fails() {
    let Some(project) = with_library("figure()") else { return };
    let mut plan = plan("-Llib -lfigure '-Wl,-rpath,$ORIGIN/../lib'");
    plan["compare_output"] = json!(false);
    plan["verify"]["command"] = json!("[ out -nt {binary} ] || {binary} 900 > out; cat out");
    assert!(project.cycle(plan.clone(), "").worked().stdout.contains("Gain: 2.000"));
    plan["verify"]["command"] = json!("{binary} 900; echo Cost: 3");
    project.cycle(plan, "").failed_with("must match one whole number");
}

#[test]
fn other_files_in_the_work_folder_stay() {
    let Some(project) = Project::with_clang() else { return };
    project.write("baseline/results.csv", "1");
    project.write("instrumented/notes", "2");
    project.cycle(json!({"work_folder": "."}), "").worked();
    project
        .run("cycle pgo.json5 --stage instrument")
        .failed_with("not an earlier instrumented build");
    assert_eq!(project.shell("cat baseline/results.csv instrumented/notes"), "12");
}

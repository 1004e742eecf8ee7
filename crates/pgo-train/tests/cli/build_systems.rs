//! The flags reach every call of the compiler, replace nothing, and leave no trace in the build.

use serde_json::json;

use crate::project::{HEAVY, Project};

const BODY: &str = "printf(\"%u\\n\", heavy(90000));";

/// libtool cannot work in a folder with a space in its name.
fn with_sources(tools: &[&str]) -> Option<Project> {
    Project::with_tools(tools)?;
    let project = Project::named("project");
    project.write_program(BODY);
    Some(project)
}

#[test]
fn a_makefile_keeps_its_flags_and_needs_no_cleaning_with_each_compiler() {
    for (compiler, program) in [("gcc", "gcc"), ("clang", "clang-14"), ("clang", "clang-19")] {
        let Some(project) = Project::with_tools(&["make", program]) else { return };
        project.write_program(&format!(
            "\n#ifndef NDEBUG\n#error the flags were replaced\n#endif\n{BODY}"
        ));
        project.write("Makefile", "CFLAGS ?= -O2 -DNDEBUG -Werror\nLDFLAGS ?= -Wl,-z,now\napp: main.o heavy.o\n\t$(CC) $(LDFLAGS) -o $@ $^\n");
        let build = format!("make CC={}", test_rig::tool(program).unwrap().display());
        project
            .shell(&format!("touch -d '-1 hour' *.c; {build}; cp app own; touch -d '-1 hour' own"));
        let before = project.shell("stat -c %y own");
        // The second cycle starts from the first one's optimised objects.
        for _ in 0..2 {
            project.cycle(json!({"compiler": compiler, "build": build}), "").worked();
            project.shell("cmp own pgo-work/baseline/app && ! cmp own pgo-work/profiled/app");
        }
        project.shell("readelf -d pgo-work/profiled/app | grep NOW");
        assert_eq!(
            (project.shell("stat -c %y own"), project.instrumented_files()),
            (before, String::new())
        );

        let failing =
            json!({"compiler": compiler, "build": build, "workloads": [{"command": "false"}]});
        project.cycle(failing, "").failed_with("exited with code 1");
        assert_eq!(project.instrumented_files(), "");
        project.shell(&format!("{build} && cmp own app"));
    }
}

#[test]
fn cmake_and_meson_build_a_cpp_library_that_is_trained_and_delivered() {
    let cmake = "CC=clang-19 CXX=clang++-19 cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build";
    let meson = "([ -d build ] || meson setup --buildtype release build) && ninja -C build";
    for (compiler, build, tool) in [("clang", cmake, "cmake"), ("gcc", meson, "meson")] {
        let Some(project) = with_sources(&[tool, "clang++-19", "g++"]) else { return };
        project.write("heavy.cc", format!("extern \"C\" {HEAVY}"));
        project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\nproject(app C CXX)\nadd_library(heavy SHARED heavy.cc)\nset_target_properties(heavy PROPERTIES VERSION 1.2 SOVERSION 1)\nadd_executable(app main.c)\ntarget_link_libraries(app heavy)\n");
        project.write("meson.build", "project('app', 'c', 'cpp')\nexecutable('app', 'main.c', link_with: shared_library('heavy', 'heavy.cc', version: '1.2.0'))\n");
        let outcome = project
            .outcome(json!({"compiler": compiler, "build": build, "binary": "build/app"}), "");
        assert!(
            outcome["companions"][0].as_str().unwrap().contains("profiled/libheavy.so.1.2"),
            "{outcome}"
        );
        project.shell("! cmp pgo-work/baseline/libheavy.so.1 pgo-work/profiled/libheavy.so.1");
        project.shell(
            "! grep -rl -e -fprofile --include=*.ninja --include=*.make --include=*.txt build",
        );
        project.shell("rm -r build; LD_LIBRARY_PATH=pgo-work/profiled pgo-work/profiled/app");
    }
}

#[test]
fn libtools_script_stands_for_the_program_and_its_library() {
    let Some(project) = with_sources(&["libtool", "gcc"]) else { return };
    let libtool = |mode: &str, rest: &str| format!("libtool --tag=CC --mode={mode} gcc -O2 {rest}");
    let steps = [
        libtool("compile", "-c heavy.c"),
        libtool("link", "-o libheavy.la heavy.lo -rpath $PWD/installed"),
        libtool("link", "-o app main.c libheavy.la"),
    ];
    let outcome = project.outcome(json!({"compiler": "gcc", "build": steps.join(" && ")}), "");
    assert!(outcome["companions"][0].as_str().unwrap().ends_with("libheavy.so.0.0.0"));
    project.shell("head -c 4 pgo-work/profiled/app | grep ELF");
}

#[test]
fn setuptools_keeps_pythons_flags_and_the_extension_is_what_is_measured() {
    let Some(project) = with_sources(&["/usr/bin/python3", "/usr/bin/python3-config", "gcc"])
    else {
        return;
    };
    project.write("setup.py", "from setuptools import Extension, setup\nsetup(name='fast', ext_modules=[Extension('fast', ['fast.c'])])");
    project.write(
        "fast.c",
        format!("#ifndef NDEBUG\n#error the flags were replaced\n#endif\n{HEAVY}"),
    );
    let binary =
        format!("fast{}", project.shell("/usr/bin/python3-config --extension-suffix").trim());
    let command = format!(
        "/usr/bin/python3 -c 'import ctypes; print(ctypes.CDLL(\"./{binary}\").heavy(3000000))'"
    );
    let mut plan = json!({
        "compiler": "gcc", "build": "/usr/bin/python3 setup.py build_ext --inplace", "binary": binary,
        "workloads": [{"command": command}], "verify": {"command": command, "runs": 1},
    });
    assert_eq!(project.outcome(plan.clone(), "")["answers"], "same");
    plan["verify"]["command"] = json!("/usr/bin/python3 -c pass");
    project.cycle(plan, "").failed_with("runs nothing that the build made");
}

#[test]
fn gcc_is_caught_ignoring_the_profile_even_with_its_warnings_hidden() {
    let Some(project) = with_sources(&["gcc"]) else { return };
    let cycle = |build: &str| project.cycle(json!({"compiler": "gcc", "build": build}), "");
    cycle("gcc -O2 main.c heavy.c -o $PGO_PHASE 2>/dev/null; mv $PGO_PHASE app")
        .failed_with("instrumented-heavy, no longer fit");
    let edit = "[ $PGO_PHASE != optimized ] || sed -i 's/return x;/if (n == 3) puts(\"\"); return x;/' heavy.c";
    cycle(&format!("{edit}; gcc -O2 main.c heavy.c -o app"))
        .failed_with("app-heavy, no longer fit");
    let other = cycle("gcc -O2 main.c heavy.c -o app && gcc -O2 app.c -o other").worked();
    assert!(other.stderr.contains("found no profile in 1 place (app.c)"), "{}", other.stderr);
    project.cycle(json!({"compiler": "gcc", "balance": true}), "").failed_with("cannot apply");
}

//! Whole cycles with rustc alone.

use crate::project::{Finished, Project};

const MAIN: &str = r#"
#[cfg(not(configured))]
compile_error!("the configured flags were lost");

#[inline(never)]
fn steps(mut n: u64) -> u64 {
    let mut steps = 0;
    while n > 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
        if steps > 9000 { println!("{n} is slow"); }
    }
    steps
}

fn main() {
    let last = std::env::args().nth(1).map_or(10, |last| last.parse().unwrap());
    println!("{:?}", (1..last).map(steps).max());
}"#;

fn package(config: &str) -> Project {
    let project = Project::new();
    project.write(
        "Cargo.toml",
        "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]",
    );
    project.write("src/main.rs", MAIN);
    project
        .write("build.rs", "fn main() { println!(\"cargo::rustc-check-cfg=cfg(configured)\"); }");
    project.write(".cargo/config.toml", config);
    project
}

#[test]
fn a_package_needs_no_plan_and_keeps_its_configured_flags() {
    for config in [
        "build.rustflags = '--cfg configured'",
        "target.'cfg(unix)'.rustflags = ['--cfg', 'configured']",
    ] {
        let project = package(config);
        let finished = project.run("cargo --runs 1 --train 3000 --verify 50 -- 2000").worked();
        assert!(
            finished.stdout.contains("Gain: ") && !finished.stderr.contains("warning"),
            "{}",
            finished.stderr
        );
        assert_eq!(project.shell("target/pgo/profiled/app 10"), "Some(19)\n");
        let profile = project.shell("ls target/pgo/*.profdata");
        assert!(project.share(profile.trim(), "app::steps") > 0.9);
    }
}

#[test]
fn a_plan_works_for_cargo_and_for_rustc_and_a_profile_that_rustc_only_warns_of_fails() {
    let project = package("");
    let run = |compiler: &str, build: &str, binary: &str| {
        project.write("p.json5", format!("{{compiler: '{compiler}', build: {build:?}, binary: '{binary}', workloads: [{{command: '{{binary}} 3000'}}]}}"));
        Finished::of(project.command("cycle --runs 1 p.json5").env("RUSTFLAGS", "--cfg configured"))
    };
    assert!(
        run("cargo", "cargo build --release", "target/release/app")
            .worked()
            .stderr
            .contains("training work")
    );
    assert_eq!(project.shell("find . -name '*.profraw'"), "");
    run("rustc", "rustc -O --cfg configured {flags} src/main.rs -o app", "app").worked();

    run(
        "rustc",
        "rustc -O --cfg configured {flags} -Cmetadata=$PGO_PHASE src/main.rs -o app",
        "app",
    )
    .failed_with("most functions have other symbols");
    let stripped = "rustc -O --cfg configured {flags} -Cstrip=symbols src/main.rs -o app";
    run("rustc", stripped, "app").worked();
    run("rustc", &format!("{stripped} -Cmetadata=$PGO_PHASE"), "app")
        .failed_with("most functions have other symbols");

    let spoil = r"for f in $PGO_FLAGS; do case $f in *use=*) printf '\143' | dd of=${f#*=} bs=1 seek=8 conv=notrunc;; esac; done";
    run(
        "rustc",
        &format!("{spoil}; rustc -O --cfg configured {{flags}} src/main.rs -o app"),
        "app",
    )
    .failed_with("the compiler ignored the profile: it said");
}

#[test]
fn the_binary_must_be_clear() {
    let project = package("");
    project.write("src/bin/other.rs", "fn main() {}");
    project.run("cargo").failed_with("app of app, other of app");
    project.run("cargo --bin absent").failed_with("no such bin target");
    Project::new().run("cargo").failed_with("could not find `Cargo.toml`");
}

const LIBRARY: &str = r#"
extern "C" { fn heavy(n: u32) -> u32; }

#[no_mangle]
#[inline(never)]
pub extern "C" fn work(n: u32) -> u32 {
    (0..n).map(|round| if round % 3 == 0 { unsafe { heavy(round % 9) } } else { round }).fold(0, u32::wrapping_add)
}"#;

/// It finds its compiler as the `cc` crate does.
const BUILD_SCRIPT: &str = r#"
use std::{env::var, process::Command};
fn main() {
    let compiler = var(format!("CC_{}", var("TARGET").unwrap())).or(var("CC")).unwrap();
    let object = var("OUT_DIR").unwrap() + "/heavy.o";
    assert!(Command::new(compiler).args(["-O2", "-fPIC", "-c", "heavy.c", "-o", &object]).status().unwrap().success());
    println!("cargo::rustc-link-arg={object}\ncargo::rerun-if-changed=heavy.c");
}"#;

#[test]
fn a_cdylib_with_c_in_it_is_trained_by_its_benchmarks_and_tests() {
    let Some(project) = Project::with_tools(&["clang-19", "python3"]) else { return };
    let manifest = "[package]\nname = 'fast-sum'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ncrate-type = ['cdylib', 'rlib']\n[[bench]]\nname = 'long'\nharness = false\n[workspace]";
    project.write("Cargo.toml", manifest);
    project.write_program("");
    project.write("src/lib.rs", LIBRARY);
    project.write("build.rs", BUILD_SCRIPT);
    project.write("benches/long.rs", "fn main() { println!(\"{}\", fast_sum::work(900_000)); }");
    project
        .write("tests/short.rs", "#[test]\nfn short() { assert!(fast_sum::work(300_000) > 0); }");
    project.write("use.py", "import ctypes, sys\nprint(ctypes.CDLL(sys.argv[1]).work(5000))");
    let run = |line: &str| Finished::of(project.command(line).env("CC", "clang-19"));
    run("cargo --train x").failed_with("cannot be run by itself");
    run("cargo --locked --bench long").failed_with("--locked");

    let host = project.shell("rustc -vV | sed -n 's/host: //p'");
    let line = format!(
        "cargo --offline --target {host} --target-dir out --bench long --test short --runs 1 --verify-command 'python3 use.py {{binary}}' --format json"
    );
    let outcome: serde_json::Value = serde_json::from_str(&run(&line).worked().stdout).unwrap();
    assert!(outcome["binary"].as_str().unwrap().ends_with("out/pgo/profiled/libfast_sum.so"));
    assert!(project.heavy_share(&outcome) > 0.2 && outcome["answers"] == "same", "{outcome}");
    assert!(run("cargo --target-dir out --benches").worked().stdout.contains("Gain: not measured"));
}

#[test]
fn a_binary_is_trained_by_the_benchmarks_of_its_workspaces_library() {
    let project = package("");
    project.write("Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\nsteps.path = 'steps'\n[workspace]");
    project.write(
        "steps/Cargo.toml",
        "[package]\nname = 'steps'\nedition = '2021'\n[[bench]]\nname = 'long'\nharness = false",
    );
    let function = &MAIN[MAIN.find("#[inline").unwrap()..MAIN.find("fn main").unwrap()];
    project.write("steps/src/lib.rs", function.replace("fn steps", "pub fn steps"));
    let main = "fn main() { println!(\"{:?}\", (1..3000).map(steps::steps).max()); }";
    project.write("steps/benches/long.rs", main);
    project.write("src/main.rs", main);
    assert!(
        project
            .run("cargo --benches --verify '' --runs 1 --try lto")
            .worked()
            .stdout
            .contains("PGO and LTO")
    );
    assert!(project.share(project.shell("ls target/pgo/*.profdata").trim(), "steps::steps") > 0.9);
}

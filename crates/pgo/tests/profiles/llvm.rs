//! Our merge against `llvm-profdata`'s. LLVM 14 and 19 are needed, and other releases are used if they are on PATH.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pgo::{Binary, Input, Instrumentation, MergeOptions};

use crate::merge_with;

fn releases() -> impl Iterator<Item = (PathBuf, PathBuf)> {
    (14..=22).filter_map(|version| {
        let find = |name: &str| match format!("{name}-{version}") {
            name if [14, 19].contains(&version) => test_rig::tool(&name),
            name => supervise::find_tool(name.as_ref(), &std::env::var_os("PATH")?),
        };
        find("clang").zip(find("llvm-profdata"))
    })
}

fn run(folder: &Path, program: impl AsRef<OsStr>, args: &str) -> String {
    let output = Command::new(program)
        .args(args.split(' '))
        .current_dir(folder)
        .env("LLVM_PROFILE_FILE", "raw/%p.profraw")
        .output()
        .unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{args}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn with_source() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(test_rig::fixture("pgo/app.c"), folder.path().join("app.c")).unwrap();
    folder
}

#[test]
fn contents_and_optimised_binaries_are_the_same_as_with_llvm_profdata() {
    for (clang, profdata) in releases() {
        let scratch = with_source();
        let folder = scratch.path();
        // A shared library adds a second profile to each file.
        fs::write(folder.join("lib.c"), "int f(int n) { return n > 3 ? n * n : 1; }\n__attribute__((constructor)) void g(void) { volatile int n = f(9); }").unwrap();
        run(folder, &clang, "-O1 -fprofile-generate -shared -fPIC lib.c -o lib.so");
        run(folder, &clang, "-O2 -fprofile-generate app.c -Wl,--no-as-needed ./lib.so -o app");
        for steps in ["work=100000", "work=777 spin=5000", "spin=1"] {
            run(folder, folder.join("app"), steps);
            merge_with(&[Input::new(folder.join("raw"))], &MergeOptions::default())
                .unwrap()
                .save(&folder.join("ours"))
                .unwrap();
            run(folder, &profdata, "merge --num-threads=1 -o theirs raw");

            let [ours, theirs] = ["ours", "theirs"].map(|name| {
                let text = run(folder, &profdata, &format!("merge --text -o - {name}"))
                    + &run(folder, &profdata, &format!("show --detailed-summary {name}"));
                run(folder, &clang, &format!("-O2 -fprofile-use={name} app.c -o built"));
                (text, fs::read(folder.join("built")).unwrap())
            });
            assert!(
                ours.0.contains("External Symbol")
                    && ours.0.contains("IPVK_MemOPSize")
                    && ours.0.contains("\ng\n")
            );
            assert_eq!(ours.0, theirs.0, "{}", clang.display());
            assert!(ours.1 == theirs.1, "the binaries of {} differ", clang.display());
        }
        let read = |name: &str| pgo::read_profile(&folder.join(name)).unwrap();
        assert_eq!(read("ours").functions(), read("theirs").functions());
    }
}

#[test]
fn a_binary_shows_what_is_stale_even_when_stripped() {
    for (clang, _) in releases() {
        let scratch = with_source();
        let built = |flags: &str| {
            run(scratch.path(), &clang, &format!("-O2 -fprofile-generate {flags} -o app"));
            Binary::read(&scratch.path().join("app")).unwrap()
        };
        let first = built("app.c");
        assert!(
            first.check_trainable().unwrap().unwrap().is_mergeable() && first.clang().is_some()
        );
        run(scratch.path(), scratch.path().join("app"), "work=600");
        let profile = pgo::read_profile(&scratch.path().join("raw")).unwrap();
        let stale = |binary: &Binary| {
            profile
                .staleness(std::slice::from_ref(binary))
                .map(|stale| [stale.changed, stale.absent].map(|share| share > 0.3))
                .unwrap()
        };

        assert!(profile.staleness(std::slice::from_ref(&first)).unwrap().functions.is_empty());
        let stripped = built("-s -DCHANGED app.c");
        assert_eq!(
            (stripped.instrumentation(), stale(&stripped)),
            (Instrumentation::Llvm(None), [true, false])
        );
        assert_eq!(stale(&built("./app.c")), [false, true]);
    }
}

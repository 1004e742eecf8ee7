//! `merge` and `inspect`.

use crate::project::Project;

fn with_raw() -> Project {
    let project = Project::new();
    let raw = std::fs::read(test_rig::fixture("pgo/raw-10.profraw")).unwrap();
    ["one.profraw", "raw/a.profraw", "raw/deep/b.profraw"]
        .iter()
        .for_each(|name| project.write(name, &raw));
    project.write("raw/notes.txt", "not a profile");
    project
}

#[test]
fn files_folders_and_weights_add_up() {
    let project = with_raw();
    let finished = project.run("merge -o out raw --weighted-input 5,one.profraw").worked();
    assert_eq!(finished.stdout, "Merged 3 profiles into out with pgo-train\n");
    let counts = |profile: &str| project.inspect(profile)["counts"].as_u64().unwrap();
    assert_eq!([counts("out"), counts("raw")], [7, 2].map(|times| times * counts("one.profraw")));
    assert_eq!(
        project
            .run("merge -o out --balance one.profraw raw")
            .worked()
            .stderr
            .matches("50.0%")
            .count(),
        2
    );
}

#[test]
fn a_failure_names_its_cause_and_leaves_the_output_alone() {
    let project = with_raw();
    project.shell("echo old > out; mkdir none; mkfifo pipe");
    let cases = [
        ("-o out absent", "cannot read absent"),
        ("-o out one.profraw none", "there is no .profraw file in none"),
        ("-o out app.c", "app.c is not one of LLVM's"),
        ("-o out pipe", "not a regular file"),
        ("-o one.profraw raw", "would be taken for a raw profile"),
        ("-o absent/out raw", "cannot write absent/out"),
    ];
    for (args, cause) in cases {
        project.run(&format!("merge {args}")).failed_with(cause);
    }
    assert_eq!(project.text("out"), "old\n");
    project.run("inspect app.c").failed_with("app.c is not one of LLVM's");
    project.run("inspect raw --binary /bin/sh").failed_with("is not instrumented");
}

#[test]
fn inspect_demangles_counts_hot_blocks_and_finds_what_is_stale() {
    let Some(project) = Project::with_clang() else { return };
    project.write("a\u{1b}.cc", "namespace n { __attribute__((noinline)) static void f(int count) { for (volatile int i = 0; i < count; i = i + 1) { EXTRA } } }\nint main(int c, char **) { n::f(c * 9999); }");
    let build = |extra: &str| {
        project.shell(&format!("clang-19 -O1 -fprofile-generate '-DEXTRA={extra}' a?.cc -o app"))
    };
    build("");
    project.shell("LLVM_PROFILE_FILE=a.profraw ./app");
    build("if (i == 5) i = 6;");

    let report = project.inspect("a.profraw --binary app");
    assert_eq!(
        (&report["hottest"][0]["name"], &report["hot_blocks"]),
        (&"n::f(int)".into(), &1.into())
    );
    assert!(
        report["stale"]["share"].as_f64() > Some(0.99)
            && report["stale"]["functions"][0]["reason"] == "changed"
    );
    let text = project.run("inspect a.profraw --binary app").worked().stdout;
    assert!(
        text.contains("of which 1 make up 99% of the counts")
            && text.contains("  n::f(int) in a\\u{1b}.cc (changed)\n"),
        "{text}"
    );
}

#[test]
fn no_file_counts_twice() {
    let project = with_raw();
    project.shell("ln -s deep raw/latest; ln -s .. raw/deep/up; ln raw/a.profraw raw/hard.profraw");
    project.write("raw/._a.profraw", "Mac OS X");
    let times = |inputs: &str| {
        project.run(&format!("merge -o out {inputs}")).worked();
        let counts = |profile: &str| project.inspect(profile)["counts"].as_u64().unwrap();
        counts("out") / counts("one.profraw")
    };
    assert_eq!(times("raw ./raw raw/a.profraw"), 2);
    assert_eq!(times("raw --weighted-input 3,raw/latest"), 4);
    project.run("merge -o out --balance raw raw/deep").failed_with("in several inputs");
    project.shell("ln -s ../out raw/out.profraw");
    for inputs in ["one.profraw ./out", "raw"] {
        project.run(&format!("merge -o out {inputs}")).failed_with("both the output and an input");
    }
}

#[test]
fn inspect_reads_what_only_a_tool_merges_and_keeps_the_context_sensitive_half_apart() {
    let Some(project) = Project::with_tools(&["clang-19", "llvm-profdata-19"]) else { return };
    let record = |flags: &str, name: &str| {
        project.shell(&format!(
            "clang-19 -O2 {flags} app.c -o app && LLVM_PROFILE_FILE={name}.profraw ./app work=600"
        ))
    };
    record("-fprofile-instr-generate", "front");
    let report = project.inspect("front.profraw");
    assert!(
        report["profile_format"] == "raw 10 (front-end)"
            && report["hottest"][0]["name"] == "dispatch"
    );

    record("-fprofile-generate", "first");
    project.run("merge -o first.profdata first.profraw").worked();
    record("-fprofile-use=first.profdata -fcs-profile-generate", "second");
    project.run("merge -o both.profdata first.profdata second.profraw").worked();
    let both = project.inspect("both.profdata");
    assert_eq!(both["counts"], project.inspect("first.profraw")["counts"]);
    assert_eq!(both["context_sensitive"]["counts"], project.inspect("second.profraw")["counts"]);
    assert!(project.run("inspect both.profdata").worked().stdout.contains("After inlining"));
}

//! Merging with an `llvm-profdata`.

use crate::project::{Finished, Project};

/// `bin` has Debian's tools under their versioned names, and version 14 under the plain one too.
fn with_tools(compiler: &str) -> Option<Project> {
    let (old, new) = (test_rig::tool("llvm-profdata-14")?, test_rig::tool("llvm-profdata-19")?);
    let node = Project::with_clang()?.into_node(compiler, &["log=call", "work=600"]);
    node.shell(&format!(
        "mkdir bin; ln -s {0} {1} bin; ln -s {0} bin/llvm-profdata",
        old.display(),
        new.display()
    ));
    Some(node)
}

fn run(project: &Project, line: &str, chosen: &str) -> Finished {
    Finished::of(
        project.command(line).env("PATH", project.path.join("bin")).env("LLVM_PROFDATA", chosen),
    )
}

#[test]
fn another_format_goes_to_the_oldest_tool_that_reads_it_or_is_refused_before_training() {
    let Some(node) = with_tools("clang-19 -fprofile-instr-generate") else { return };
    node.write(
        "bin/llvm-profdata-22",
        "#!/bin/sh\necho LLVM version 22.1.0; [ \"$2\" = --version ]",
    );
    assert!(run(&node, "", "").worked().stdout.contains("/bin/llvm-profdata-19\n"));
    assert_eq!(node.inspect("node.profdata")["profile_format"], "indexed 12 (front-end)");

    node.shell("rm bin/llvm-profdata-19 call");
    run(&node, "", "")
        .failed_with("LLVM 14, which does not read raw 10 (front-end)")
        .failed_with("LLVM 22, whose profiles clang 19 does not read");
    assert_eq!(node.text("call"), "");
}

#[test]
fn the_tool_in_llvm_profdata_does_the_merge_if_it_can() {
    let Some(node) = with_tools("clang-19 -fprofile-generate") else { return };
    run(&node, "", "absent").failed_with("llvm-profdata not found. Set LLVM_PROFDATA");
    run(&node, "", "llvm-profdata").failed_with("LLVM_PROFDATA will not do");
    assert_eq!(node.text("call"), "");

    assert!(
        run(&node, "--balance --scripts json,fs", "llvm-profdata-19")
            .worked()
            .stdout
            .contains("/bin/llvm-profdata-19\n")
    );
    assert!((node.share("node.profdata", "spin") - 0.5).abs() < 0.01);
    node.write("idle", "#!/bin/sh");
    run(&node, "", "./idle").failed_with("wrote no indexed profile").failed_with("PGO failed");
}

#[test]
fn what_the_tool_would_pass_over_quietly_is_caught_and_many_files_fit() {
    let Some(project) = with_tools("clang-19 -fprofile-instr-generate") else { return };
    project.shell("LLVM_PROFILE_FILE=front.profraw out/Release/node; : > empty.profraw");
    project.write("ir.profraw", std::fs::read(test_rig::fixture("pgo/raw-10.profraw")).unwrap());
    let merge =
        |inputs: &str| run(&project, &format!("merge -o merged {inputs}"), "llvm-profdata-19");
    merge("ir.profraw empty.profraw").failed_with("empty.profraw is empty");
    merge("ir.profraw front.profraw").failed_with("cannot be added up");
    merge("--weighted-input 18446744073709551615,ir.profraw").failed_with("more than 2^56");

    // Their names come to more than a command line holds.
    let folder = project.path.join("many").join(vec!["x".repeat(250); 8].join("/"));
    std::fs::create_dir_all(&folder).unwrap();
    (0..1500).for_each(|number| {
        std::fs::copy(project.path.join("ir.profraw"), folder.join(format!("{number}.profraw")))
            .unwrap();
    });
    assert!(merge("many").worked().stdout.starts_with("Merged 1500 profiles"));
}

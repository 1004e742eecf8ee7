//! `run-perf revisions`, on real git.

use crate::desk::{Finished, ratios};
use crate::project::{HOW, Project};

#[test]
fn revisions_are_built_once_and_the_repository_is_only_read() {
    let Some(project) = Project::new() else { return };
    let hashes = project.commit("100 90 110");
    project.git("echo staged > new; git add new; echo unfinished > build.sh; touch cost");
    let state = || project.git("find . -type f -exec cksum {} + | sort");
    let before = state();
    for _ in 0..2 {
        let finished = project.run(&format!(
            "revisions {} main~1 main {HOW} --runs 6 --fail-on-regression 3",
            hashes[0]
        ));
        assert_eq!(
            (finished.code, ratios(&finished)),
            (Some(3), vec!["parse 0.90".to_owned(), "parse 1.10".to_owned()])
        );
        assert_eq!(finished.report()["sides"][1]["revision"]["commit"], hashes[1]);
    }
    assert_eq!((state(), project.builds()), (before, 3));
}

#[test]
fn the_work_tree_is_compared_as_it_is() {
    let Some(project) = Project::new() else { return };
    project.desk.write("repo/gone", "");
    project.commit("100");
    let line = format!("revisions main {HOW} --runs 3 --html page.html");
    assert!(project.run(&line).stderr.contains("a candidate has the same files as main"));
    project.git("rm gone; echo 50 > untracked; echo 'test -e gone || echo ./bench $(cat untracked) > built' >> build.sh");
    assert_eq!(ratios(&project.run(&line)), ["parse 0.50"]);
    assert_eq!((ratios(&project.run(&line)), project.builds()), (vec!["parse 0.50".to_owned()], 2));
    project.git("echo 70 > untracked");
    assert_eq!(ratios(&project.run(&line)), ["parse 0.70"]);
    assert!(!project.desk.has("repo/built"));
}

#[test]
fn a_kept_build_is_used_only_under_the_same_command_and_flags_and_within_the_bound() {
    let Some(project) = Project::new() else { return };
    project.commit("100 110");
    let line = format!("revisions main~1 main {HOW} --runs 1");
    project.run(&line).worked();
    Finished::of(project.command(&line).env("CFLAGS", "-O3")).worked();
    project.run(&format!("{line} --rebuild")).worked();
    assert_eq!(project.builds(), 6);
    project.run(&format!("{line} --cache-limit 0")).worked();
    assert_eq!(
        (project.builds(), project.desk.shell("find cache -name built")),
        (6, String::new())
    );
}

#[test]
fn a_failed_build_shows_its_log_and_is_tried_again() {
    let Some(project) = Project::new() else { return };
    project.commit("100 110");
    let line = "revisions main~1 main --runs 1 --command true --build 'echo no disk; test -e \"$DESK/disk\"'";
    let failed = project.run(line);
    assert!(failed.code == Some(87) && failed.stderr.ends_with(" no disk\n"), "{failed:?}");
    project.desk.write("disk", "");
    project.run(line).worked();
}

#[test]
fn a_new_benchmark_is_copied_into_old_revisions_on_request() {
    let Some(project) = Project::new() else { return };
    project.commit("100 110");
    project.desk.write("repo/new.sh", "./bench $(cat cost)");
    let line = "revisions main~1 main --format json --read auto --runs 3 --command 'sh new.sh'";
    project.run(line).failed_with("add --copy new.sh");
    assert_eq!(ratios(&project.run(&format!("{line} --copy new.sh"))), ["parse 1.10"]);
}

#[test]
fn a_build_has_its_submodules_its_tags_and_the_current_folder() {
    let Some(project) = Project::new() else { return };
    project.git("git init -q ../part; cd ../part; echo 100 > cost; git add .; git commit -qm 1");
    project.git(
        "git -c protocol.file.allow=always submodule -q add ../part part; mkdir deep; touch deep/a",
    );
    project.commit("1");
    project.git("git tag -am 1 v1; cd part; echo 120 > cost; git commit -qam 2; echo 130 > cost");
    let how = "--format json --read auto --runs 3 --build 'git describe | grep v1' --command '../bench $(cat ../part/cost)'";
    let mut command = project.command(&format!("revisions v1 {how}"));
    assert_eq!(
        ratios(&Finished::of(command.current_dir(project.desk.path.join("repo/deep")))),
        ["parse 1.30"]
    );
}

#[test]
fn search_paths_into_the_work_tree_lead_into_each_revision() {
    let Some(project) = Project::new() else { return };
    project.desk.write("repo/bin/tool", "#!/bin/sh\n./bench $(cat \"$(dirname \"$0\")/../cost\")");
    project.commit("100 110");
    let path = format!("{}/repo/bin:/usr/local/bin:/usr/bin:/bin", project.desk.path.display());
    for line in ["tool", "tool && true"] {
        let mut command = project.command(&format!(
            "revisions main~1 main --format json --read auto --runs 3 --command '{line}'"
        ));
        assert_eq!(ratios(&Finished::of(command.env("PATH", &path))), ["parse 1.10"]);
    }
}

#[test]
fn a_suite_runs_in_each_revision_and_parameters_reach_the_build() {
    let Some(project) = Project::new() else { return };
    project.desk.write("repo/s.json", r#"{main: "built", read: "auto", run_count: 3}"#);
    project.commit("100 110");
    let suite = project.run(
        "revisions main~1 main --format json --build 'sh build.sh' --suite s.json --engine sh",
    );
    assert_eq!(ratios(&suite), ["s/parse 1.10"]);
    let how = "--format json --read auto --runs 3 --command 'sh built' --build 'echo ./bench {n} > built'";
    assert_eq!(
        ratios(&project.run(&format!("revisions main~1 main --parameter n=2,3 {how}"))),
        ["parse 1.50", "parse 1.00", "parse 1.50"]
    );
}

#[test]
fn copying_through_a_link_leaves_what_it_leads_to_alone() {
    let Some(project) = Project::new() else { return };
    project.desk.write("data/corpus/file", "outside");
    project.git("ln -s \"$PWD/../data\" data");
    project.commit("100");
    let line = "revisions main --runs 1 --copy data/corpus --command 'test -s data/corpus/file'";
    project.run(line).worked();
    project.git("rm data; mkdir -p data/corpus; echo inside > data/corpus/file");
    project.run(line).worked();
    assert_eq!(project.desk.text("data/corpus/file"), "outside");
}

#[cfg(target_os = "linux")]
#[test]
fn sides_that_would_share_their_code_are_refused() {
    let Some(project) = Project::new() else { return };
    project.desk.write("repo/main.c", "");
    project.commit("100 200");
    let shared = project.desk.path.join("shared").display().to_string();
    for (how, cause) in [
        (r#"--command 'cd "$DESK/repo" && ./bench $(cat cost)'"#, "the runs use "),
        (
            r#"--build 'cat "$DESK/repo/main.c"' --command './bench 1'"#,
            "in place of its own sources",
        ),
        (
            &format!(r#"--build 'cp cost "$DESK/shared"' --command 'cat "{shared}"'"#),
            "which every revision would share",
        ),
    ] {
        for task in ["revisions", "bisect"] {
            let finished = project.run(&format!("{task} main~1 main --read auto --rebuild {how}"));
            assert!(finished.code == Some(87) && finished.stderr.contains(cause), "{finished:?}");
        }
    }
    let doubt = "no run used a file in which the revisions differ";
    assert!(
        project
            .run("revisions main~1 main --runs 2 --command './bench 1'")
            .worked()
            .stderr
            .contains(doubt)
    );
    assert!(
        !project
            .run(&format!("revisions main~1 main --runs 2 {HOW}"))
            .worked()
            .stderr
            .contains(doubt)
    );
}

#[test]
fn a_variable_that_the_makefile_names_and_a_change_that_git_is_told_to_ignore_count() {
    let Some(project) = Project::new() else { return };
    project.desk.write("repo/Makefile", "LEVEL ?= 1\n");
    project.commit("100");
    project.git("git update-index --assume-unchanged cost; echo 150 > cost");
    for level in ["1", "2"] {
        let mut command = project.command(&format!("revisions main {HOW} --runs 3"));
        assert_eq!(ratios(&Finished::of(command.env("LEVEL", level))), ["parse 1.50"]);
    }
    assert_eq!(project.builds(), 4);
}

#[test]
fn a_branch_that_is_behind_its_base_is_told_where_it_parted() {
    let Some(project) = Project::new() else { return };
    let hashes = project.commit("100 50");
    project.git("git checkout -q -b mine main~1; git commit -q --allow-empty -m mine");
    let warning = |base: &str| project.run(&format!("revisions {base} {HOW} --runs 3")).stderr;
    assert!(warning("main").contains(&format!("give {}", &hashes[0][..7])));
    assert!(!warning("main~1").contains("lacks"));
}

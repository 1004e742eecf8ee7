use serde_json::{Value, json};

use crate::{fr_read, make_hostile, real, stuck_job};

#[test]
fn the_first_screen_has_the_whole_answer() {
    let job = stuck_job(32, |bytes| bytes);
    std::fs::write(job.path().join("rank_31"), b"\x80\x02}(").unwrap();
    let finished = fr_read(job.path(), &[]);
    let text = finished.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    let parts = [
        "HANG: the culprit is rank 5 Stopped 2025-10-09 08:53:22 UTC; the dumps do not say for how long",
        "Stuck rank: rank 5",
        "Expected all_reduce([8192] Float) #8 in group 1 (tp), from /srv/train/parallel.py:22 in communicate Found nothing",
        "Last call _all_gather_base([4096] Float) #7 in group 10 (dp), from /srv/train/parallel.py:21 in communicate",
        "Check next",
        "Waiting ranks 0-4,6-30 No dump rank 31 Unreadable",
        "rank_31: it is cut short",
    ];
    assert!(
        finished.code == 1 && parts.iter().all(|part| text.contains(part)),
        "{}",
        finished.stdout
    );
    assert!(finished.stdout.lines().count() <= 24 && finished.stderr.is_empty());
}

#[test]
fn the_json_has_the_documented_keys() {
    let report: Value =
        serde_json::from_str(&fr_read(&real("forms-ascend"), &[&"--format", &"json"]).stdout)
            .unwrap();
    let expected = json!({"verdict": "mismatch", "culprits": [3], "candidates": [], "waiting": [0, 1, 2], "missing_ranks": [], "unreadable": []});
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(report[key], *value));
    let finding = &report["findings"][0];
    let expected = json!({"kind": "operation_mismatch", "blame": "culprits", "ranks": [3], "group": "0", "seq": 11});
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(finding[key], *value));
    assert_eq!(
        [&finding["expected"]["operation"], &finding["found"]["operation"]],
        ["all_reduce", "all_gather"]
    );
}

#[test]
fn exit_codes_tell_fine_from_faulty_from_unable() {
    assert_eq!(fr_read(&real("gloo-2.16-healthy_allops"), &[&"--allow-incomplete-ranks"]).code, 0);
    assert_eq!(fr_read(&real("gloo-2.13-straggler"), &[]).code, 1);
    let dump = real("forms-ascend").join("hccl_trace_rank_0");
    let cases: [(&str, &[&dyn AsRef<std::ffi::OsStr>], &str); 5] = [
        ("absent", &[], "cannot read"),
        (
            "forms-ascend",
            &[&"--attempt", &"2"],
            "there is no attempt 2: the files are from 1 attempt",
        ),
        ("forms-ascend", &[&"-p", &"other_"], "no flight-recorder dumps"),
        ("forms-ascend", &[&"--html", &"absent/page.html"], "cannot write"),
        ("forms-ascend", &[&"-o", &dump], "which is one of the dumps"),
    ];
    for (folder, flags, expected) in cases {
        let finished = fr_read(&real(folder), flags);
        assert!(
            finished.code == 2 && finished.stderr.contains(expected),
            "{expected}: {}",
            finished.stderr
        );
    }
}

#[test]
fn entries_are_listed_by_rank_and_group() {
    let finished = fr_read(
        &real("gloo-2.13-subgroups"),
        &[&"-j", &"--selected-ranks", &"2", &"9", &"--pg-filters", &"tp"],
    );
    let lines: Vec<&str> = finished.stdout.lines().collect();
    assert_eq!((finished.code, lines.len()), (0, 5));
    assert!(
        lines[4].contains(
            "scheduled  all_reduce([8] Float) #4 in group 2 (tp), from /srv/job/ml/gen_real.py:25"
        ),
        "{}",
        lines[4]
    );
    assert!(finished.stderr.contains("rank 9 has no dump"));
    assert!(
        fr_read(&real("gloo-2.13-subgroups"), &[&"--print_stack_trace"])
            .stdout
            .contains("distributed_c10d.py")
    );
    assert!(
        fr_read(&real("gloo-2.13-subgroups"), &[&"--mismatch_cap", &"0"])
            .stdout
            .contains("1 more finding;")
    );
}

#[test]
fn a_dumps_text_cannot_drive_the_terminal() {
    let job = stuck_job(16, make_hostile);
    for flag in ["-v", "-j"] {
        let stdout = fr_read(job.path(), &[&flag, &"--print_stack_trace"]).stdout;
        assert!(
            stdout.contains(r"\u{1b}[2J\n/pa.py") && !stdout.contains(['\x1b', '\x07']),
            "{stdout}"
        );
    }
}

//! Which files are dumps, and whose.

use std::ops::ControlFlow;

use flight_recorder::{Job, LoadError, LoadOptions, Rank, ranges};

use crate::sketch::{load_files, sketch};

/// Writes `p` as a pickle, `q` as another, `j` as JSON, `w` as Windows saves JSON, and anything else as it is.
fn load(files: &[(&str, &str)], prefix: Option<&str>) -> Result<Job, LoadError> {
    let dump = sketch("gloo", &[], &["ar"; 4]).dump(0).clone();
    let bytes = |kind: &str| match kind {
        "p" => job_simulator::pickle(&dump),
        "q" => job_simulator::pickle(sketch("gloo", &[], &["ar ar"; 4]).dump(0)),
        "j" => dump.to_string().into(),
        "w" => format!("\u{feff}{dump:#}\n\n")
            .replace('\n', "\r\n")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
        other => other.into(),
    };
    let files = Vec::from_iter(files.iter().map(|(name, kind)| (name, bytes(kind))));
    load_files(&files, |options| options.prefix = prefix.map(Into::into))
}

/// The ranks that were read, and the names of the files that were not.
fn found(files: &[(&str, &str)], prefix: Option<&str>) -> String {
    let job = load(files, prefix).unwrap();
    let ranks: Vec<Rank> = job.dumps().iter().map(|dump| dump.rank()).collect();
    job.unreadable().iter().fold(ranges(&ranks), |text, file| {
        format!("{text} !{}", file.path.file_name().unwrap().display())
    })
}

#[test]
fn the_prefix_is_inferred_whatever_lies_beside_the_dumps() {
    let beside =
        [("core.1", "\x7fELF"), ("metrics_2.json", r#"{"loss": 1}"#), ("slurm-3.out", "x")];
    assert_eq!(
        found(&[&beside[..], &[("0", "p"), ("1.pkl", "p"), ("3.json", "w")]].concat(), None),
        "0-1,3"
    );
    assert_eq!(
        found(&[("t_node07_0", "p"), ("t_node08_1", "p"), ("t_node08_2", "")], None),
        "0-1 !t_node08_2"
    );
    assert_eq!(
        found(&[("trace_ash_0", "p"), ("trace_elm_1", "p"), ("trace_oak_2", "")], None),
        "0-1 !trace_oak_2"
    );
    let [deepest, too_deep] = ["é 1/".repeat(15) + "r_0", "é 1/".repeat(16) + "r_1"];
    assert_eq!(found(&[(&deepest, "p"), (&too_deep, "p"), ("r_0_py_traceback", "x")], None), "0");
}

#[test]
fn the_pickle_is_preferred_and_the_json_is_its_fallback() {
    assert_eq!(
        found(&[("x_0", "p"), ("x_0.json", "{"), ("x_1", ""), ("x_1.json", "j")], None),
        "0-1 !x_1"
    );
}

#[test]
fn two_runs_are_refused_until_one_is_picked() {
    let files = [("job10", "p"), ("job11", "p"), ("old_10", "p")];
    let both = [("new_1", "p"), ("old_1", "q")];
    assert!(matches!(load(&both, None), Err(LoadError::TwoRuns { rank: Rank(1), .. })));
    assert_eq!(found(&files, Some("job1")), "0-1");
    assert!(matches!(
        load(&[("a/r_0", "p"), ("b/r_0", "q")], None),
        Err(LoadError::TwoRuns { .. })
    ));
    assert!(matches!(load(&files, Some("new_")), Err(LoadError::NoDumps { .. })));
    assert!(matches!(load(&[("rank_0", "")], None), Err(LoadError::NoneReadable(_))));
}

#[test]
fn an_absurd_rank_is_named_and_does_not_stretch_the_job() {
    let files = [
        ("r_0", "p"),
        ("r_1048576", "p"),
        ("r_900000", "p"),
        ("r_800000", ""),
        ("r_99999999999999999999999", "p"),
    ];
    let job = load(&files, None).unwrap();
    assert_eq!((job.unreadable().len(), ranges(job.missing_ranks()).as_str()), (4, "1-3"));
}

#[test]
fn a_traceback_gives_the_main_thread_innermost_first() {
    let faulthandler = "Thread 0x2 (most recent call first):\n  File \"a/threading.py\", line 1 in _bootstrap\n\n\
        Thread 0x1 (most recent call first):\n  File \"data.py\", line 5 in fetch\n  File \"train.py\", line 9 in <module>\n";
    let traceback = "Traceback (most recent call last):\n  File \"train.py\", line 9, in <module>\n    fetch()\n  File \"data.py\", line 5, in fetch\n";
    let job = load(
        &[("r_0", "p"), ("r_0_py_traceback", faulthandler), ("r_py_traceback_1.txt", traceback)],
        None,
    )
    .unwrap();
    for rank in [0, 1] {
        assert_eq!(
            Vec::from_iter(job.traceback(Rank(rank)).unwrap().iter().map(|frame| frame.line)),
            [5, 9]
        );
    }
}

#[test]
fn a_load_can_be_cancelled() {
    let folder = test_rig::fixture("flight-recorder/forms-ascend");
    assert!(matches!(
        Job::load(&folder, &LoadOptions::default(), |_| ControlFlow::Break(())),
        Err(LoadError::Cancelled)
    ));
}

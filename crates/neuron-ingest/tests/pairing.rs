//! Which NEFF each trace is given.
#![cfg(test)]

use mock_explorer::{Model, put};
use neuron_ingest::{Run, discover};
use proptest::prelude::*;
use supervise::CancelToken;

fn run_of(files: &[(&str, Vec<u8>)]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| put(&folder.path().join("execution").join(name), bytes));
    discover(&[folder.path()], &CancelToken::new()).unwrap().runs.remove(0)
}

/// Each trace and its NEFF, and then each problem's message.
fn pairs(files: &[(&str, Vec<u8>)]) -> Vec<String> {
    let run = run_of(files);
    let name = |path: &std::path::Path| {
        path.strip_prefix(run.path.join("execution")).unwrap().to_string_lossy().replace('\\', "/")
    };
    let pairs = run
        .traces
        .iter()
        .map(|it| format!("{} {}", name(&it.file.path), name(&run.neffs[it.neff].file().path)));
    pairs.chain(run.problems.iter().map(|it| it.message.clone())).collect()
}

fn junk() -> Vec<u8> {
    b"not a header".to_vec()
}

#[test]
fn the_uuid_decides_whatever_the_names_say_and_wherever_its_first_zero_is() {
    for zero in [None, Some(0), Some(1), Some(15)] {
        let [mut a, mut b] = [Model::new("a", 100), Model::new("b", 200)];
        zero.into_iter().for_each(|at| (a.uuid[at], b.uuid[at]) = (0, 0));
        let files = [
            ("a.neff", a.neff()),
            ("b.neff", b.neff()),
            ("a.ntff", b.ntff("")),
            ("b.ntff", a.ntff("")),
        ];
        assert_eq!(pairs(&files), ["a.ntff b.neff", "b.ntff a.neff"], "{zero:?}");
    }
}

#[test]
fn the_workers_own_copy_comes_first() {
    let a = Model::new("a", 1);
    let neffs =
        ["i_pid_1/x.neff", "i_pid_2/1/x.neff", "i_pid_2/2/x.neff"].map(|name| (name, a.neff()));
    let traces =
        ["i_pid_2/2/t.ntff", "i_pid_2/3/t.ntff", "i_pid_3/t.ntff"].map(|name| (name, a.ntff("")));
    let expected = [
        "i_pid_2/2/t.ntff i_pid_2/2/x.neff",
        "i_pid_2/3/t.ntff i_pid_2/1/x.neff",
        "i_pid_3/t.ntff i_pid_1/x.neff",
    ];
    assert_eq!(pairs(&[neffs, traces].concat()), expected);
}

#[test]
fn names_decide_where_a_header_does_not_parse() {
    let cases = [
        ("neff_12.neff", "12_instid_0_vnc_3.ntff"),
        ("neff_12_vnc_3.neff", "12_vnc_3.ntff"),
        ("neff_12_vnc_0.neff", "12_vnc_3.ntff"),
        ("m.neff", "m_rank_2_exec_2.ntff"),
        ("m.neff", "m_rank_2_other.ntff"),
        ("m_rank_2.neff", "m_rank_2.ntff"),
        ("m_rank_2.neff", "m_rank_2_exec_2.ntff"),
        ("m.neff", "profile_m_exec_2.ntff"),
        ("m.neff", "m_replay1_exec_2.ntff"),
    ];
    let model = Model::new("a", 1);
    for (neff, trace) in cases {
        for (neff_bytes, trace_bytes) in
            [(junk(), junk()), (model.neff(), junk()), (junk(), model.ntff(""))]
        {
            let files = [("neff_1.neff", junk()), (neff, neff_bytes), (trace, trace_bytes)];
            assert_eq!(pairs(&files), [format!("{trace} {neff}")]);
        }
    }
    assert_eq!(
        pairs(&[("m.neff", junk()), ("profile_exec_2.ntff", junk())]),
        ["profile_exec_2.ntff m.neff"]
    );
}

#[test]
fn a_name_is_not_trusted_against_a_uuid_or_among_several() {
    let (a, b) = (Model::new("a", 1), Model::new("a", 2));
    assert!(pairs(&[("m.neff", a.neff()), ("m.ntff", b.ntff(""))])[0].contains("has another UUID"));
    assert!(
        pairs(&[("x/m.neff", a.neff()), ("y/m.neff", b.neff()), ("m.ntff", junk())])[0]
            .contains("several")
    );
    assert!(
        pairs(&[("x.neff", a.neff()), ("y.neff", b.neff()), ("profile.ntff", junk())])[0]
            .contains("several")
    );
}

#[test]
fn a_damaged_neffs_trace_does_not_go_to_a_namesake() {
    let files =
        [("x/m.neff", Vec::new()), ("x/m.ntff", junk()), ("y/m.neff", Model::new("b", 2).neff())];
    assert_eq!(pairs(&files), ["it is empty", "an orphan: its name fits a damaged NEFF"]);
}

#[test]
fn only_the_headers_of_huge_files_are_read() {
    let (folder, model) = (tempfile::tempdir().unwrap(), Model::new("a", 1));
    for (name, bytes) in [("a.neff", model.neff()), ("b.ntff", model.ntff(""))] {
        put(&folder.path().join(name), bytes);
        std::fs::File::options()
            .write(true)
            .open(folder.path().join(name))
            .unwrap()
            .set_len(1 << 40)
            .unwrap();
    }
    let run = discover(&[folder.path()], &CancelToken::new()).unwrap().runs.remove(0);
    assert_eq!((run.traces.len(), run.neffs[0].program(), run.originals()), (1, "a", vec![0]));
}

proptest! {
    #![proptest_config(test_rig::seeded(300))]
    #[test]
    fn a_damaged_file_is_used_or_reported(at in 0..240_usize, byte: u8, length in 0..2100_usize, is_neff: bool) {
        let model = Model::new("a", 1);
        let mut files = [("a.ntff", model.ntff("")), ("a.neff", model.neff())];
        let damaged = &mut files[usize::from(is_neff)].1;
        let at = at % damaged.len();
        damaged[at] = byte;
        damaged.truncate(length);
        let run = run_of(&files);
        prop_assert!(run.traces.len() == 1 || !run.problems.is_empty());
        prop_assert!(run.neffs.iter().all(|neff| !neff.program().is_empty()));
    }
}

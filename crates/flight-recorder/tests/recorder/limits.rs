use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use flight_recorder::{Job, LoadError, LoadOptions, Rank};
use serde_json::{Value, json};

use crate::sketch::sketch;

/// The fields of a least entry, as a pickle has them between a mark and `u`.
const FIELDS: &[u8] = b"\x8c\x06seq_idK\x01\x8c\x05pg_idK\x00\x8c\x07retired\x88";

fn dump() -> Value {
    sketch("gloo", &[], &["ar"; 2]).dump(0).clone()
}

fn edited(edit: impl FnOnce(&mut Value)) -> String {
    let mut dump = dump();
    edit(&mut dump);
    dump.to_string()
}

fn pickled(entries: &[&[u8]]) -> Vec<u8> {
    [b"\x80\x04}(\x8c\x07versionK\x02\x8c\x07entries](", &entries.concat()[..], b"eu."].concat()
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Job, LoadError> {
    Job::from_bytes([(Rank(0), bytes)])
}

#[track_caller]
fn assert_unreadable(bytes: impl AsRef<[u8]>, cause: &str) {
    let error = read(bytes).map(drop).unwrap_err().to_string();
    assert!(error.contains("rank 0: ") && error.contains(cause), "{error}");
}

fn load(folder: &Path) -> Result<Job, LoadError> {
    Job::load(folder, &LoadOptions::default(), |_| ControlFlow::Continue(()))
}

#[test]
fn a_file() {
    let folder = tempfile::tempdir().unwrap();
    let large = folder.path().join("r_1");
    fs::write(folder.path().join("r_0"), dump().to_string()).unwrap();
    for (start, cause) in [("", "neither a pickle"), (r#"{"pg_config""#, "limit of 4 GiB")] {
        fs::write(&large, start).unwrap();
        fs::File::options().write(true).open(&large).unwrap().set_len(4 << 30).unwrap();
        let job = load(folder.path()).unwrap();
        let file = &job.unreadable()[0];
        assert!(job.dumps().len() == 1 && file.path == large && file.reason.contains(cause));
    }
}

#[test]
fn entries() {
    // The first entry keeps its keys, so that the others are a few bytes each.
    let first = b"}(\x8c\x06seq_id\x94K\x01\x8c\x05pg_id\x94K\x00\x8c\x07retired\x94\x88u";
    let others = b"}(h\x00K\x01h\x01K\x00h\x02\x88u".repeat(4 << 20);
    assert_unreadable(pickled(&[first, &others]), "more entries than the limit of 4194304");
}

#[test]
fn groups() {
    let groups = |count: u32| Value::from_iter((0..count).map(|name| (name.to_string(), 0)));
    for key in ["pg_config", "pg_status"] {
        read(edited(|dump| dump[key] = groups(10_000))).unwrap();
        assert_unreadable(edited(|dump| dump[key] = groups(10_001)), "at most 10000 groups");
    }
}

#[test]
fn ranks_and_sequence_numbers() {
    let with_rank =
        |rank: u32| edited(|dump| dump["pg_config"]["world"]["ranks"] = json!([0, rank]));
    assert_eq!(
        read(with_rank((1 << 20) - 1)).unwrap().missing_ranks().last(),
        Some(&Rank((1 << 20) - 1))
    );
    assert_unreadable(with_rank(1 << 20), "below 1048576");

    let with_seq = |seq: u64| edited(|dump| dump["entries"][0]["collective_seq_id"] = seq.into());
    let job = read(with_seq((1 << 32) - 2)).unwrap();
    assert_eq!(job.entries(Rank(0)).next().unwrap().seq(), u32::MAX - 1);
    assert_unreadable(with_seq((1 << 32) - 1), "0 to 4294967294");
}

#[test]
fn nesting() {
    let nested = |depth: usize| {
        let mut dump = dump();
        dump["other"] = (2..depth).fold(json!([]), |inner, _| json!([inner]));
        [dump.to_string().into_bytes(), job_simulator::pickle(&dump)]
    };
    for (most, deeper) in nested(32).into_iter().zip(nested(33)) {
        read(most).unwrap();
        assert_unreadable(deeper, "limit of 32");
    }
}

#[test]
fn values_reached_through_references() {
    // A list that has a list of 2,047 values 4,096 times is 8,388,609 values.
    let lists = [&b"\x80\x04(("[..], &[b'N'; 2047], b"l\x94", &b"h\x00".repeat(4095), b"l."];
    assert_unreadable(lists.concat(), "limit of 8388608 values");
}

#[test]
fn values_for_each_byte() {
    // An entry weighs 1,000 and each reference to it takes two bytes.
    let repeated = |references: usize| {
        let padding = [&b"\x8c\x01x("[..], &[b'N'; 991], b"l"].concat();
        pickled(&[b"}\x94(", FIELDS, &padding, b"u", &b"h\x00".repeat(references)])
    };
    let is_within = |&count: &usize| 1000 * (1 + count) <= (1 << 20) + 64 * repeated(count).len();
    let most = (0..).take_while(is_within).last().unwrap();
    assert_eq!(read(repeated(most)).unwrap().entries(Rank(0)).count(), 1 + most);
    assert_unreadable(repeated(most + 1), "64 values for each byte");
}

#[test]
fn different_texts() {
    let mut bytes = b"\x80\x04".to_vec();
    for number in 0..=2_u32 << 20 {
        let digit = |place: u32| (number >> (7 * place)) as u8 & 0x7f;
        bytes.extend_from_slice(&[0x8c, 4, digit(0), digit(1), digit(2), digit(3)]);
    }
    assert_unreadable(bytes, "limit of 2097152 different texts");
}

#[test]
fn a_name_or_path() {
    let most = "n".repeat(1000);
    for name in [most.clone(), format!("{most}x")] {
        let job = read(edited(|dump| {
            dump["entries"][0]["frames"] = json!([{"name": name, "filename": name}]);
            dump["entries"][0]["profiling_name"] = json!(name);
        }))
        .unwrap();
        let entry = job.entries(Rank(0)).next().unwrap();
        let frame = entry.stack().next().unwrap();
        assert_eq!([&*frame.name, &*frame.filename, entry.call().operation()], [&*most; 3]);
    }
}

#[test]
fn the_start_by_which_a_dump_is_known() {
    let (folder, key) = (tempfile::tempdir().unwrap(), r#""pg_config"#);
    let with_key_ending_at = |end: usize| {
        let text = format!(r#"{{{}{key}": {{}}, "version": 2}}"#, " ".repeat(end - 1 - key.len()));
        fs::write(folder.path().join("r_0"), text).unwrap();
        load(folder.path())
    };
    with_key_ending_at(1 << 16).unwrap();
    assert!(matches!(with_key_ending_at((1 << 16) + 1), Err(LoadError::NoDumps { .. })));
}

#[test]
fn a_traceback_file() {
    let (folder, frame) = (tempfile::tempdir().unwrap(), "\n  File \"a.py\", line 1 in main");
    fs::write(folder.path().join("r_0"), dump().to_string()).unwrap();
    for (length, name) in [(1 << 20, "main"), ((1 << 20) + 1, "mai")] {
        fs::write(folder.path().join("r_0_py_traceback"), "-".repeat(length - frame.len()) + frame)
            .unwrap();
        assert_eq!(load(folder.path()).unwrap().traceback(Rank(0)).unwrap()[0].name, name);
    }
}

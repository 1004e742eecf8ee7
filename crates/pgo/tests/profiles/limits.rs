use std::fs;

use md5::{Digest, Md5};
use pgo::{Input, MergeOptions};

use crate::{bytes_of, merge, merge_with, stored, with_word};

fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A function's hash, its one count, and a site that has these values, each as often as itself.
fn record(hash: u64, values: &[u64]) -> Vec<u8> {
    let pairs = Vec::from_iter(values.iter().flat_map(|&value| [value, value]));
    let (size, one_kind, one_site_of_sizes) = (24 + 8 * pairs.len() as u64, 1 << 32, 1 << 32 | 1);
    let start = [hash, 1, 1, one_kind | size, one_site_of_sizes, values.len() as u64];
    words(&[&start[..], &pairs].concat())
}

/// An indexed profile with one name, whose table comes before its bucket.
fn indexed(name: &[u8], records: &[u8]) -> Vec<u8> {
    let header = [0x8169_666f_7270_6cff, 1 << 56 | 7, 0, 0, 40, 1, 1, 64];
    let sizes = words(&[name.len() as u64, records.len() as u64]);
    [&words(&header)[..], &[1, 0], &Md5::digest(name)[..8], &sizes, name, records].concat()
}

#[track_caller]
fn assert_refused(bytes: &[u8], cause: &str) {
    let error = merge(&[(bytes, 1)]).unwrap_err().to_string();
    assert!(error.contains("0.profraw") && error.contains(cause), "{error}");
}

#[test]
fn a_profile() {
    for start in [stored(10), indexed(b"f", &record(1, &[]))] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(file.path(), start).unwrap();
        file.as_file().set_len(4 << 30).unwrap();
        let merged = merge_with(&[Input::new(file.path())], &MergeOptions::default());
        for error in [merged.unwrap_err(), pgo::read_profile(file.path()).unwrap_err()] {
            let path = file.path().display();
            assert_eq!(
                error.to_string(),
                format!("cannot read {path}: it is larger than the limit of 4 GiB")
            );
        }
    }
}

#[test]
fn its_names() {
    // A raw 8 header, and a block that only claims its size: 2^31 plus `more`, packed into two bytes.
    let claiming = |more: u8| {
        let header = words(&[0xff6c_7072_6f66_7281, 1 << 56 | 8, 0, 0, 0, 0, 0, 8, 0, 0, 1]);
        [&header[..], &[0x80 | more, 0x80, 0x80, 0x80, 8, 2, 0xff, 0xff]].concat()
    };
    assert_refused(&claiming(0), "do not unpack");
    assert_refused(&claiming(1), "limit of 2 GiB");
}

#[test]
fn one_name_for_many_functions() {
    // The file has 4,186 bytes, and 48 more for each hash.
    let with_hashes = |count| {
        indexed(&[b'f'; 4096], &Vec::from_iter((0..count).flat_map(|hash| record(hash, &[]))))
    };
    assert_eq!(merge(&[(&with_hashes(261), 1)]).unwrap().profile().unwrap().functions().len(), 261);
    assert_refused(&with_hashes(262), "repeats its names beyond the limit");
}

#[test]
fn a_count() {
    let counting = |count: u64| indexed(b"f", &with_word(&record(1, &[]), 2, count));
    assert_eq!(merge(&[(&counting(1 << 56), 1)]).unwrap().profile().unwrap().total(), 1 << 56);
    for count in [(1 << 56) + 1, u64::MAX - 2] {
        assert_refused(&counting(count), "has a counter above 2^56 in f");
    }
    let error = merge(&[(&counting(1 << 56), 2)]).unwrap_err().to_string();
    assert!(error.contains("a count of f comes to more than 2^56"), "{error}");
}

#[test]
fn hot_and_warm_markers_are_no_counts_and_survive_weights_and_sums() {
    let counting = |count: u64| indexed(b"f", &with_word(&record(1, &[]), 2, count));
    let (hot, warm, other) = (counting(u64::MAX), counting(u64::MAX - 1), stored(10));
    let plain_total = merge(&[(&other, 1)]).unwrap().profile().unwrap().total();
    let cases: [([&[u8]; 2], u64, usize); 3] = [
        ([&warm, &warm], u64::MAX - 1, 0),
        ([&warm, &hot], u64::MAX, 0),
        ([&counting(5), &hot], u64::MAX, 1),
    ];
    for ([first, second], marker, warnings) in cases {
        let merged = merge(&[(first, 3), (second, 1), (&other, 1)]).unwrap();
        assert_eq!(
            (merged.profile().unwrap().total(), merged.warnings.len()),
            (plain_total, warnings)
        );
        let written = words(&[1, 1, marker]);
        assert!(bytes_of(&merged).windows(written.len()).any(|bytes| bytes == written));
    }
}

#[test]
fn values_at_one_site() {
    let merged = |first: &[u64], second: &[u64]| {
        let [first, second] = [first, second].map(|values| indexed(b"f", &record(1, values)));
        bytes_of(&merge(&[(&first, 1), (&second, 1)]).unwrap())
    };
    let most = Vec::from_iter(2..=256);
    assert_ne!(merged(&most, &[]), merged(&most[1..], &[]));
    assert_eq!(merged(&most, &[1]), merged(&most, &[]));
}

#[cfg(unix)]
#[test]
fn a_tool_that_never_gives_its_version_is_tried_anyway() {
    let folder = tempfile::tempdir().unwrap();
    let (tool, made) = (folder.path().join("llvm-profdata"), indexed(b"f", &record(1, &[])));
    // Its late answer would have it refused.
    let script = "#!/bin/sh\n[ $2 != --version ] || { sleep 40; echo LLVM version 14.0; exit; }\ncp \"$0.made\" \"$3\"";
    test_rig::write_executable(&tool, script);
    fs::write(tool.with_extension("made"), &made).unwrap();
    let mut options = MergeOptions::default();
    let variable = |name: &str| (name == "LLVM_PROFDATA").then(|| tool.clone().into());
    options.tools = pgo::Tools::from_variables(variable).unwrap();
    assert_eq!(bytes_of(&crate::merge_files(&[(&stored(10), 1)], &options).unwrap()), made);
}

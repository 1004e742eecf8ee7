use md5::Digest;
use pgo::{MergeError, MergeOptions};

use crate::{bytes_of, merge, merge_files, stored, with_word};

#[test]
fn each_raw_version_gives_the_counts_that_its_own_llvm_does() {
    for version in [8, 9, 10] {
        let text =
            std::fs::read_to_string(test_rig::fixture(&format!("pgo/raw-{version}.proftext")))
                .unwrap();
        let merged = merge(&[(&stored(version), 2)]).unwrap();
        let functions = merged.profile().unwrap().functions();
        assert_eq!(functions.len(), text.matches("# Func Hash:").count());
        for function in functions {
            let (symbol, hash, counts) =
                (function.file_and_symbol().1, function.hash(), function.counts());
            let lines: String = counts.iter().map(|count| format!("{count}\n")).collect();
            let entry = format!(
                "{symbol}\n# Func Hash:\n{hash}\n# Num Counters:\n{}\n# Counter Values:\n{lines}",
                counts.len()
            );
            assert!(text.contains(&entry), "raw {version}: {entry}");
        }
    }
}

#[test]
fn repeats_weights_profiles_in_a_row_and_indexed_inputs_all_add_up_alike() {
    let (raw, other) = (stored(10), stored(9));
    let sum = |files: &[(&[u8], u64)]| bytes_of(&merge(files).unwrap());
    let expected = sum(&[(&raw, 1), (&raw, 1), (&raw, 1), (&other, 1)]);
    assert_eq!(sum(&[(&other, 1), (&raw, 2), (&raw, 1)]), expected);
    assert_eq!(sum(&[(&[&raw[..], &other, &[0; 8], &raw, &raw].concat(), 1)]), expected);
    assert_eq!(sum(&[(&sum(&[(&raw, 1)]), 3), (&other, 1)]), expected);
    assert!(
        merge(&[(&raw, 1), (&other, 1)]).unwrap().warnings[0]
            .contains("different versions of LLVM")
    );
}

#[test]
fn raw_11_gives_the_counts_and_values_of_the_same_run_in_raw_10() {
    let [old, new] = [10, 11].map(|version| merge(&[(&stored(version), 1)]).unwrap());
    for name in ["dispatch", "twist", "spin"] {
        let [old, new] = [&old, &new].map(|merged| {
            let mut functions = merged.profile().unwrap().functions().iter();
            functions.find(|function| function.display_name() == name).unwrap()
        });
        assert!(old.total() > 0 && old.counts() == new.counts(), "{name}");
    }
    // The target of 300 of the 600 indirect calls.
    let target = [&md5::Md5::digest("app.c;twist")[..8], &300_u64.to_le_bytes()].concat();
    assert!(bytes_of(&new).windows(16).any(|bytes| bytes == target));
}

#[test]
fn a_wrapped_counter_names_its_function_even_after_a_sound_file_of_the_same_program() {
    let raw = stored(10);
    let place = raw.as_chunks::<8>().0.iter().position(|word| u64::from_le_bytes(*word) == 50);
    let wrapped = with_word(&raw, place.unwrap(), u64::MAX - 40);
    let error = merge(&[(&[&raw[..], &wrapped].concat(), 1)]).unwrap_err().to_string();
    assert!(error.contains("0.profraw has a counter above 2^56 in dispatch"), "{error}");
}

#[test]
fn gccs_counts_are_read_and_a_file_that_is_cut_is_never_misread() {
    let folder = tempfile::tempdir().unwrap();
    let bytes = std::fs::read(test_rig::fixture("pgo/gcc-12.gcda")).unwrap();
    let total = |bytes: &[u8]| {
        std::fs::write(folder.path().join("a.gcda"), bytes).unwrap();
        pgo::GccProfile::read(folder.path()).map(|profile| profile.total())
    };
    assert!((1200..3000).contains(&total(&bytes).unwrap()));
    for length in 0..bytes.len() {
        assert!(total(&bytes[..length]).unwrap_err().to_string().contains("a.gcda"), "{length}");
    }
}

#[test]
fn what_we_do_not_know_is_not_guessed_at() {
    let (raw, ir) = (stored(10), 1 << 56);
    let cases = [
        (with_word(&raw, 1, ir | 12), "raw 12 (IR)"),
        (with_word(&raw, 1, ir | 7), "raw 7 (IR)"),
        (with_word(&raw, 1, 10), "raw 10 (front-end)"),
        (with_word(&raw, 1, ir | 1 << 57 | 10), "context-sensitive"),
        (with_word(&raw, 1, ir | 1 << 54 | 10), "an unknown variant"),
        (with_word(&raw, 0, 0xff6c_7072_6f66_5281), "32-bit"),
        (with_word(&raw, 13, 1), "needs the llvm-profdata"),
    ];
    for (bytes, cause) in cases {
        let error = merge(&[(&bytes, 1)]).unwrap_err().to_string();
        assert!(error.contains("0.profraw") && error.contains(cause), "{error}");
    }
}

#[test]
fn counters_that_mean_different_things_are_not_added_up() {
    let raw = stored(10);
    for word in [10, 1 << 56 | 1 << 58 | 10] {
        assert!(matches!(
            merge(&[(&raw, 1), (&with_word(&raw, 1, word), 1)]),
            Err(MergeError::Mixed { .. })
        ));
    }
    assert_eq!(
        merge(&[(&with_word(&raw, 1, 1 << 56 | 1 << 58 | 10), 1)])
            .unwrap()
            .profile()
            .unwrap()
            .format()
            .to_string(),
        "indexed 7 (IR, entry first)"
    );
}

#[test]
fn leniency_leaves_a_damaged_file_out_whole_but_not_all_files() {
    let (raw, mut lenient) = (stored(10), MergeOptions::default());
    lenient.skip_damaged = true;
    let second_is_cut = [&raw[..], &raw[..raw.len() - 8]].concat();
    let files: [(&[u8], u64); 3] = [(&second_is_cut, 1), (&raw, 1), (&[], 1)];
    assert!(merge(&files).unwrap_err().to_string().contains("2.profraw is empty"));
    let merged = merge_files(&files, &lenient).unwrap();
    assert_eq!(
        (merged.files, merged.skipped.len(), bytes_of(&merged)),
        (1, 2, bytes_of(&merge(&[(&raw, 1)]).unwrap()))
    );
    assert!(matches!(merge_files(&files[2..], &lenient), Err(MergeError::Damaged(_))));
}

//! A damaged file gives an error that names it, or a profile that can be read back.

use md5::{Digest, Md5};

use crate::{bytes_of, merge, stored, with_word};

fn is_refused(bytes: &[u8]) -> bool {
    // After a sound file, so that the short cut for a known module is tried too.
    let outcomes =
        [vec![(bytes, 1)], vec![(&[&stored(10)[..], bytes].concat()[..], 1)]].map(|files| {
            match merge(&files) {
                Ok(merged) => {
                    assert_eq!(
                        merge(&[(&bytes_of(&merged), 1)]).unwrap().profile().unwrap().total(),
                        merged.profile().unwrap().total()
                    );
                    false
                }
                Err(error) => {
                    assert!(
                        error.to_string().contains("0.profraw")
                            || error.to_string().contains("no counts"),
                        "{error}"
                    );
                    true
                }
            }
        });
    outcomes[0]
}

fn samples() -> [Vec<u8>; 5] {
    [stored(8), stored(9), stored(10), bytes_of(&merge(&[(&stored(10), 1)]).unwrap()), stored(11)]
}

#[test]
fn a_file_cut_at_any_length_is_refused() {
    for bytes in samples() {
        (0..bytes.len()).for_each(|length| {
            assert!(
                merge(&[(&bytes[..length], 1)]).unwrap_err().to_string().contains("0.profraw"),
                "{length}"
            )
        });
    }
}

#[test]
fn no_word_of_a_file_can_cause_a_panic_or_a_huge_allocation() {
    for bytes in samples() {
        let mut refused = 0;
        for (place, word) in
            bytes.as_chunks::<8>().0.iter().map(|word| u64::from_le_bytes(*word)).enumerate()
        {
            let all = [
                u64::MAX,
                word ^ 1 << 31,
                word.wrapping_add(1),
                0,
                word.wrapping_sub(1),
                word.wrapping_add(8),
                1 << 40,
                1 << 61,
                1 << 63,
            ];
            let wrong = &all[..if place < 24 { all.len() } else { 3 }];
            refused +=
                wrong.iter().filter(|&&wrong| is_refused(&with_word(&bytes, place, wrong))).count();
        }
        assert!(refused > 100, "{refused}");
    }
}

#[test]
fn long_names_that_very_many_functions_share_are_refused() {
    let words = |words: &[u64]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let digest = |name: &[u8]| u64::from_le_bytes(*Md5::digest(name).first_chunk().unwrap());
    let names = Vec::from_iter((b'a'..b'e').map(|letter| vec![letter; 16_384]));

    let raw = |count: u64| {
        let records = (0..count).flat_map(|place| {
            words(&[digest(&names[0]), place, (40 * place).wrapping_neg(), 0, 0, 1])
        });
        // The name's length, and that it is not compressed.
        let name = [&[0x80, 0x80, 1, 0][..], &names[0], &[0; 4]].concat();
        let header = [&stored(8)[..16], &words(&[0, count, 0, count, 0, 16_388, 0, 0, 1])].concat();
        [header, records.collect(), words(&vec![1; count as usize]), name].concat()
    };
    let indexed = |count: u64| {
        let mut bucket = vec![names.len() as u8, 0];
        for name in &names {
            let versions = Vec::from_iter((0..count).flat_map(|hash| words(&[hash, 1, 1, 8])));
            bucket.extend(words(&[digest(name), name.len() as u64, versions.len() as u64]));
            bucket.extend([&name[..], &versions].concat());
        }
        let header = [&samples()[3][..32], &words(&[40 + bucket.len() as u64])].concat();
        [header, bucket, words(&[1, names.len() as u64, 40])].concat()
    };

    for (few, many, functions) in [(raw(4), raw(5), 4), (indexed(3), indexed(200), 12)] {
        assert_eq!(merge(&[(&few, 1)]).unwrap().profile().unwrap().functions().len(), functions);
        let error = merge(&[(&many, 1)]).unwrap_err().to_string();
        assert!(error.contains("repeats its names beyond the limit"), "{error}");
    }
}

#[test]
fn a_binary_whose_sections_overlap_is_refused() {
    let read = |code_size: u64| {
        // An ELF header with 100 sections, of which the second holds the names.
        let mut words = vec![0x01_0102_464c_457f, 0, 0x1_003e_0002, 0, 0, 64, 64 << 32];
        words.push(1 << 48 | 100 << 32 | 64 << 16);
        words.extend([[0; 8], [3 << 32, 0, 0, 8, 1, 0, 0, 0]].as_flattened());
        words.extend((2..100).flat_map(|place| [1 << 32, 6, 0, place, code_size, 0, 0, 0]));
        let file = tempfile::NamedTempFile::new().unwrap();
        let bytes = Vec::from_iter(words.into_iter().flat_map(u64::to_le_bytes));
        std::fs::write(file.path(), bytes).unwrap();
        pgo::Binary::read(file.path())
    };
    assert_eq!(read(1).unwrap().instrumentation(), pgo::Instrumentation::None);
    assert!(read(6000).unwrap_err().to_string().contains("sections that overlap"));
}

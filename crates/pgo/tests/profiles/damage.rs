//! A damaged file gives an error that names it, or a profile that can be read back.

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

fn samples() -> [Vec<u8>; 4] {
    [stored(8), stored(9), stored(10), bytes_of(&merge(&[(&stored(10), 1)]).unwrap())]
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

//! Profiles from real compilers: stored ones, and ones made on the spot.
#![allow(clippy::disallowed_methods, clippy::unwrap_used)]

mod damage;
mod limits;
mod llvm;
mod merging;

use std::fs;
use std::num::NonZeroU64;

use pgo::{Input, MergeError, MergeOptions, Merged};
use supervise::CancelToken;

fn stored(version: u32) -> Vec<u8> {
    fs::read(test_rig::fixture(&format!("pgo/raw-{version}.profraw"))).unwrap()
}

fn merge_with(inputs: &[Input], options: &MergeOptions) -> Result<Merged, MergeError> {
    pgo::merge(inputs, options, &CancelToken::new(), |_| {})
}

/// Each file's contents and its weight. They are named `0.profraw` and so on.
fn merge_files(files: &[(&[u8], u64)], options: &MergeOptions) -> Result<Merged, MergeError> {
    let folder = tempfile::tempdir().unwrap();
    let inputs = files.iter().enumerate().map(|(number, (bytes, weight))| {
        let mut input = Input::new(folder.path().join(format!("{number}.profraw")));
        input.weight = NonZeroU64::new(*weight).unwrap();
        fs::write(&input.path, bytes).unwrap();
        input
    });
    merge_with(&Vec::from_iter(inputs), options)
}

fn merge(files: &[(&[u8], u64)]) -> Result<Merged, MergeError> {
    merge_files(files, &MergeOptions::default())
}

fn bytes_of(merged: &Merged) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    merged.save(file.path()).unwrap();
    fs::read(file.path()).unwrap()
}

fn with_word(bytes: &[u8], place: usize, word: u64) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[8 * place..][..8].copy_from_slice(&word.to_le_bytes());
    bytes
}

//! A buffer that lives in a file. These are apart from the tests that fork, since a child would keep
//! the lock of a file that was being made. `gpu-buffer-c` has the tests that kill.
#![cfg(test)]

use std::fs;
use std::path::{Path, PathBuf};

use gpu_buffer::{Buffer, Error, Options, Ordering, Policy, recover};

fn in_file(path: &Path, change: impl FnOnce(&mut Options)) -> Result<Buffer, Error> {
    let mut options = Options::new(1 << 14);
    options.file = Some(path.to_owned());
    options.context_id = 42;
    options.delivers_on_caller = true;
    change(&mut options);
    Buffer::new(options, |_| {})
}

fn write(buffer: &Buffer, kinds: std::ops::Range<u32>) {
    for kind in kinds {
        let payload = &[kind as u8; 60][..kind as usize % 60];
        buffer.write_bytes(1, kind, payload, 1 << (kind % 7)).unwrap();
    }
}

fn recovered_kinds(path: &Path) -> Vec<u32> {
    let recovered = recover(path).unwrap();
    let kind_of = |record: gpu_buffer::Record| {
        let kind = record.kind();
        assert_eq!(record.payload(), &[kind as u8; 60][..kind as usize % 60]);
        assert_eq!(record.payload().as_ptr().addr() % (1 << (kind % 7)), 0);
        kind
    };
    recovered.snapshot.records().map(kind_of).collect()
}

/// A copy of a running buffer's file is what a kill would have left.
fn left_by_a_kill(folder: &Path) -> PathBuf {
    let (live, dead) = (folder.join("live"), folder.join("dead"));
    let buffer = in_file(&live, |_| {}).unwrap();
    write(&buffer, 0..400);
    fs::copy(live, &dead).unwrap();
    dead
}

#[test]
fn a_file_has_what_is_neither_delivered_nor_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("buffer");
    for ordering in [Ordering::Ordered, Ordering::PerThread] {
        let buffer = in_file(&path, |options| {
            options.ordering = ordering;
            options.policy = Policy::KeepNewest;
        });
        let buffer = buffer.unwrap();
        for end in (500..5000).step_by(500) {
            write(&buffer, end - 500..end);
            let recovered = recover(&path).unwrap();
            assert!(recovered.is_in_use && recovered.process_id == std::process::id());
            let snapshot = recovered.snapshot;
            assert_eq!(
                (snapshot.context_id(), snapshot.unfinished(), snapshot.damaged()),
                (42, 0, 0)
            );
            assert_eq!(recovered_kinds(&path), Vec::from_iter(snapshot.dropped() as u32..end));
        }
        buffer.flush().unwrap();
        write(&buffer, 7..9);
        assert_eq!(recovered_kinds(&path), [7, 8]);
        buffer
            .write_bytes(0, 0, &vec![0; buffer.size()], 64)
            .and_then(|_| buffer.destroy())
            .unwrap();
        assert_eq!((recovered_kinds(&path), recover(&path).unwrap().is_in_use), (vec![], false));
    }
}

#[test]
fn a_file_that_matters_is_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let [notes, busy, empty] = ["notes", "busy", "empty"].map(|name| folder.path().join(name));
    fs::write(&notes, "my notes").and_then(|()| fs::write(&empty, "")).unwrap();
    let _running = [&busy, &empty].map(|path| in_file(path, |_| {}).unwrap());
    let cases = [
        (left_by_a_kill(folder.path()), "it has records that were never delivered"),
        (notes, "it is not a gpu-buffer file"),
        (busy, "a running buffer is using it"),
    ];
    for (path, problem) in cases {
        let before = fs::read(&path).unwrap();
        let error = in_file(&path, |_| {}).unwrap_err().to_string();
        assert!(error.starts_with(&format!("{}: {problem}", path.display())), "{error}");
        assert!(fs::read(&path).unwrap() == before);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = left_by_a_kill(folder.path());
    let whole = fs::read(&path).unwrap();
    let with_byte =
        |offset: usize, byte| [&whole[..offset], &[byte], &whole[offset + 1..]].concat();
    let cases = [
        (Vec::new(), "it is not a gpu-buffer file"),
        (whole[..100].to_vec(), "it is cut short, at 100 of 4096 bytes"),
        (whole[..5000].to_vec(), "it is cut short, at 5000 of"),
        (with_byte(8, 2), "it has version 2 of the format"),
        (with_byte(24, !whole[24]), "its header is damaged"),
        (with_byte(64, 6), "its header is damaged"),
    ];
    for (bytes, problem) in cases {
        fs::write(&path, bytes).unwrap();
        let error = recover(&path).unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
    }
}

#[test]
fn damage_to_a_record_never_yields_a_wrong_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = left_by_a_kill(folder.path());
    let whole = fs::read(&path).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut damaged = 0;
    for _ in 0..300 {
        let mut bytes = whole.clone();
        bytes[random.usize(4096..whole.len())] ^= 1 << random.u8(..8);
        fs::write(&path, bytes).unwrap();
        let kinds = recovered_kinds(&path);
        assert!(kinds.is_sorted(), "{kinds:?}");
        damaged += recover(&path).unwrap().snapshot.damaged();
    }
    assert!(damaged > 100, "{damaged}");
}

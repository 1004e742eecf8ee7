//! Dumps as they arrive: named in any way, packed, copied and cut short.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use flight_recorder::LoadError;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::sketch::{Files, load_files, sketch, summary};

const STUCK: &str = "hang StuckRank 5 world#2";

/// Eight ranks, of which 5 is stuck.
pub(crate) fn named(name: impl Fn(usize) -> String) -> Files {
    let mut ranks = ["ar ar?"; 8];
    ranks[5] = "ar";
    let files = sketch("nccl", &[], &ranks).files("").into_iter().enumerate();
    files.map(|(rank, (_, bytes))| (name(rank), bytes)).collect()
}

fn plain() -> Files {
    named(|rank| format!("run/rank_{rank}"))
}

fn verdict(files: &[(String, Vec<u8>)]) -> String {
    summary(&load_files(files, |_| {}).unwrap())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// In two frames, as `pzstd` writes it.
fn zstd(bytes: &[u8]) -> Vec<u8> {
    let skipped = b"\x50\x2a\x4d\x18\x01\0\0\0x".to_vec();
    let (start, end) = bytes.split_at(bytes.len() / 2);
    [start, end].map(|part| compress_to_vec(part, CompressionLevel::Fastest)).join(&skipped[..])
}

fn tar(files: &Files) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

fn zip(files: &Files) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn the_rank_may_be_anywhere_in_the_path() {
    let names: [fn(usize) -> String; 10] = [
        |rank| format!("rank_{rank}_gpu{}.pkl", (rank + 3) % 8),
        |rank| format!("rank{rank}_of_8.bin"),
        |rank| format!("rank_{rank}_{}", 4100 + rank),
        |rank| format!("rank_{rank}/trace_0"),
        |rank| format!("{rank}/dump.pkl"),
        |rank| format!("{rank}_trace_pid{}", 7 - rank),
        |rank| format!("global_rank_{rank}_local_rank_{}", rank % 4),
        |rank| format!("rank_{}_{rank}", rank / 4),
        |rank| format!("trace_{rank}_20261231"),
        |rank| format!("n{}/a/b/c/d/e/.cache/torch/comm_lib_trace_rank_{rank}", rank / 4),
    ];
    for name in names {
        assert_eq!(verdict(&named(name)), STUCK, "{}", name(5));
    }
}

#[test]
fn names_that_leave_the_rank_open_are_refused() {
    let names: [fn(usize) -> String; 4] = [
        |rank| format!("dump-{}-of-8", rank + 1),
        |rank| format!("{rank}/a{}_trace", 7 - rank),
        |rank| format!("{}/trace_local_rank_{}", ["ash", "elm"][rank / 4], rank % 4),
        |rank| format!("{}/dump.pkl", char::from(b'a' + rank as u8)),
    ];
    for name in names {
        let error = load_files(&named(name), |_| {}).unwrap_err();
        assert!(matches!(error, LoadError::AmbiguousNames { .. }), "{}: {error}", name(5));
    }
}

#[test]
fn compressed_files_and_archives_are_read_as_they_are() {
    let each = |extension: &str, pack: fn(&[u8]) -> Vec<u8>| -> Files {
        plain().into_iter().map(|(name, bytes)| (name + extension, pack(&bytes))).collect()
    };
    assert_eq!(verdict(&each(".gz", gzip)), STUCK);
    assert_eq!(verdict(&each(".zst", zstd)), STUCK);
    let zip_in_tar = tar(&vec![("inner.zip".to_owned(), zip(&each(".gz", gzip)))]);
    for archive in
        [tar(&plain()), gzip(&tar(&plain())), zstd(&tar(&plain())), zip(&plain()), zip_in_tar]
    {
        assert_eq!(verdict(&[("run".to_owned(), archive)]), STUCK);
    }
}

#[test]
fn copies_count_once() {
    let mut files = [plain(), named(|rank| format!("copy/rank_{rank}"))].concat();
    files.push(("all.tar".to_owned(), tar(&plain())));
    files.push(("run/.rank_2.aB3xZ7".to_owned(), files[2].1[..300].to_vec()));
    let job = load_files(&files, |_| {}).unwrap();
    assert_eq!((summary(&job).as_str(), job.unreadable()), (STUCK, &[][..]));
}

#[test]
fn an_archive_that_is_cut_short_makes_no_culprit() {
    let files = sketch("nccl", &[], &["ar ar?"; 4]).files("rank_");
    let whole = tar(&files);
    let cut = whole[..tar(&files[..3].to_vec()).len() - 1024 + 100].to_vec();
    let job = load_files(&[("run.tar", cut)], |_| {}).unwrap();
    assert_eq!(summary(&job), "hang DeadRank ?3 world#2");
    assert!(job.unreadable()[0].reason.contains("to its end"));
}

#[test]
fn a_file_that_expands_past_the_limit_is_unreadable() {
    // A frame whose blocks of 4 bytes each stand for 128 KiB of spaces.
    let mut bomb = compress_to_vec(&br#"{"pg_config": "#[..], CompressionLevel::Fastest);
    bomb.extend(b"\x28\xb5\x2f\xfd\x00\x38");
    bomb.extend(b"\x02\x00\x10 ".repeat(100_000));
    let mut files = plain();
    files[0] = ("run/rank_0.zst".to_owned(), bomb);
    let job = load_files(&files, |_| {}).unwrap();
    assert!(
        job.unreadable()[0].reason.contains("expands past the limit"),
        "{:?}",
        job.unreadable()
    );
}

#[test]
fn what_the_usual_programs_pack_is_read() {
    for kind in ["tar.gz", "tar.zst", "zip"] {
        let bytes =
            std::fs::read(test_rig::fixture(&format!("flight-recorder/packed.{kind}"))).unwrap();
        assert_eq!(verdict(&[("run".to_owned(), bytes)]), "hang StuckRank 1 0#1", "{kind}");
    }
}

#[test]
fn a_profilers_trace_is_no_damaged_dump() {
    let profile =
        br#"{"schemaVersion": 1, "distributedInfo": {"pg_config": []}, "traceEvents": []}"#;
    let mut files = plain();
    files.push(("run/rank3.pt.trace.json".to_owned(), profile.to_vec()));
    assert_eq!(load_files(&files, |_| {}).unwrap().unreadable(), []);
}

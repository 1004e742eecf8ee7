//! Reading and writing real files.
#![allow(clippy::unwrap_used)]

use std::fs;

use text_file::ReadError;

fn read(bytes: &[u8], limit: u64) -> Result<String, ReadError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(file.path(), bytes).unwrap();
    text_file::read(file.path(), limit)
}

#[test]
fn every_unicode_form_and_line_ending_reads_alike() {
    let clean = "{größe: 😀}\nb\n";
    for ending in ["\n", "\r\n", "\r"] {
        let text = clean.replace('\n', ending);
        let marked = format!("\u{feff}{text}");
        let forms: [Vec<u8>; 4] = [
            text.into_bytes(),
            marked.bytes().collect(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for bytes in forms {
            assert_eq!(read(&bytes, 1000).unwrap(), clean, "{bytes:x?}");
        }
    }
}

#[test]
fn bad_bytes_are_named_with_their_position() {
    let cases: [(&[u8], &str); 5] = [
        (b"a\0b\0", ":1:2: this is not valid UTF-8"),
        (b"\xff\xfe\0\0a\0\0\0", ":1:1: this is not valid UTF-16"),
        (b"one\r\ngr\xf6\xdfe", ":2:3: this is not valid UTF-8"),
        (b"\xff\xfea\0\x00\xd8b\0", ":1:2: this is not valid UTF-16"),
        (b"\xff\xfea\0\n\0b", ":2:1: this is not valid UTF-16"),
    ];
    for (bytes, expected) in cases {
        let message = read(bytes, 1000).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_limit_is_exact() {
    assert_eq!(read(b"abcd", 4).unwrap(), "abcd");
    assert!(matches!(read(b"abcde", 4), Err(ReadError::TooLarge { limit: 4, .. })));
}

#[cfg(target_os = "linux")]
#[test]
fn a_huge_file_is_refused_by_its_size_and_is_not_read() {
    let (file, limit) = (tempfile::NamedTempFile::new().unwrap(), 1 << 30);
    file.as_file().set_len(limit + 1).unwrap();
    let bytes_read = || {
        let counters = fs::read_to_string("/proc/thread-self/io").ok()?;
        counters.lines().find_map(|line| line.strip_prefix("rchar: ")?.parse::<u64>().ok())
    };
    let before = bytes_read();
    assert!(matches!(text_file::read(file.path(), limit), Err(ReadError::TooLarge { .. })));
    // Not every kernel keeps the count.
    assert!(bytes_read() <= before.map(|before| before + 4096));
}

#[test]
fn unwritable_paths_are_refused_and_nothing_is_left() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("file"), "old").unwrap();
    for name in [".", "absent/out", "file/out", "new/"] {
        let path = folder.path().join(name);
        assert_eq!(text_file::check_writable(&path).unwrap_err().path, path);
        assert!(text_file::write(&path, b"x").is_err(), "{name}");
    }
    text_file::check_writable(&folder.path().join("new")).unwrap();
    text_file::check_writable(&folder.path().join("file")).unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_eq!(fs::read(folder.path().join("file")).unwrap(), b"old");
}

#[cfg(unix)]
#[test]
fn writing_follows_links_keeps_permissions_and_never_edits_the_old_file() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    symlink("file", &link).unwrap();
    text_file::write(&link, b"old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    let reader = fs::File::open(&file).unwrap();

    text_file::write(&link, b"new").unwrap();

    assert!(link.is_symlink());
    assert_eq!(fs::read(&file).unwrap(), b"new");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
}

#[cfg(unix)]
#[test]
fn a_file_that_root_replaces_keeps_its_owner() {
    use std::os::unix::fs::{MetadataExt, chown};
    let file = tempfile::NamedTempFile::new().unwrap();
    if chown(file.path(), Some(1234), Some(5678)).is_err() {
        return test_rig::skip("root");
    }
    text_file::write(file.path(), b"new").unwrap();
    let replaced = fs::metadata(file.path()).unwrap();
    assert_eq!((replaced.uid(), replaced.gid(), replaced.len()), (1234, 5678, 3));
}

#[cfg(target_os = "linux")]
#[test]
fn devices_and_open_descriptors_are_streams() {
    use std::os::fd::AsRawFd;
    let log = tempfile::NamedTempFile::new().unwrap();
    fs::write(log.path(), "log\n").unwrap();
    text_file::write(format!("/dev/fd/{}", log.as_raw_fd()).as_ref(), b"more").unwrap();
    assert_eq!(fs::read(log.path()).unwrap(), b"log\nmore");

    let full = text_file::write("/dev/full".as_ref(), b"x").unwrap_err();
    assert_eq!(full.cause.kind(), std::io::ErrorKind::StorageFull);
    assert!(matches!(text_file::read("/dev/zero".as_ref(), 99), Err(ReadError::TooLarge { .. })));
}

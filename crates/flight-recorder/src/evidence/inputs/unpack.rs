//! gzip, zstd, tar and zip, known by their first bytes and read without writing anything.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

/// A file may expand to this much, and so many times what has been read of it.
const FREE_BYTES: u64 = 256 << 20;
const MOST_EXPANSION: u64 = 500;
/// A dump in gzip, in a tar in gzip, in a zip, in a tar in gzip.
const MOST_LAYERS: usize = 6;
/// A zip is read from its end, so one inside another file or on stdin is held whole.
const LARGEST_HELD_ZIP: u64 = 1 << 30;
const TAR_HEADER: u64 = 512;

pub(super) enum Unpacked<'a> {
    /// With its length, if that is known.
    File(&'a mut dyn Read, Option<u64>),
    Unreadable(io::Error),
    /// Its files up to here have been given.
    BrokenArchive(io::Error),
}

type Visit<'a> = dyn FnMut(&Path, Unpacked) + 'a;

enum Packing {
    Gzip,
    Zstd,
    Tar,
    Zip,
    Unsupported(&'static str),
}

pub(super) fn file(path: &Path, mut file: File, visit: &mut Visit) {
    let length = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
    let meter = Meter::default();
    let start = match start_of(&mut file) {
        Ok(start) => start,
        Err(cause) => return visit(path, Unpacked::Unreadable(cause)),
    };
    match (packing(&start), length) {
        (Some(Packing::Zip), Some(length)) => {
            let file = Packed { inner: BufReader::new(file), meter: &meter, most: length };
            Layer { meter: &meter, depth: 0 }.zip(path, file, visit);
        }
        // A file that grows or shrinks meanwhile is read as far as it went.
        (None, Some(length)) => {
            visit(path, Unpacked::File(&mut start.chain(file).take(length), Some(length)))
        }
        _ => stream(path, start.chain(file), visit),
    }
}

pub(super) fn stream(path: &Path, bytes: impl Read, visit: &mut Visit) {
    let meter = Meter::default();
    let mut bytes = Packed { inner: BufReader::new(bytes), meter: &meter, most: u64::MAX };
    Layer { meter: &meter, depth: 0 }.open(path, &mut bytes, None, visit);
}

fn start_of(bytes: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::with_capacity(TAR_HEADER as usize);
    bytes.take(TAR_HEADER).read_to_end(&mut start).map(|_| start)
}

fn packing(start: &[u8]) -> Option<Packing> {
    // `torch.save` writes a zip too, and a checkpoint is not worth looking into.
    let is_checkpoint =
        || memchr::memmem::find(&start[..start.len().min(128)], b"/data.pkl").is_some();
    match start {
        [0x1f, 0x8b, ..] => Some(Packing::Gzip),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Packing::Zstd),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Some(Packing::Unsupported("xz")),
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', ..] => Some(Packing::Unsupported("bzip2")),
        [b'P', b'K', 3, 4, ..] if !is_checkpoint() => Some(Packing::Zip),
        _ => matches!(start.get(257..263), Some(b"ustar\0" | b"ustar ")).then_some(Packing::Tar),
    }
}

#[derive(Clone, Copy)]
struct Layer<'a> {
    meter: &'a Meter,
    depth: usize,
}

impl Layer<'_> {
    fn open(self, path: &Path, bytes: &mut dyn Read, length: Option<u64>, visit: &mut Visit) {
        let start = match start_of(bytes) {
            Ok(start) => start,
            Err(cause) => return visit(path, Unpacked::Unreadable(cause)),
        };
        let mut bytes = start.chain(bytes);
        let Some(packing) = packing(&start) else {
            return visit(path, Unpacked::File(&mut bytes, length));
        };
        if self.depth == MOST_LAYERS {
            let reason = format!("it is packed in more than the limit of {MOST_LAYERS} layers");
            return visit(path, Unpacked::BrokenArchive(io::Error::other(reason)));
        }
        let (inner, meter) = (Self { depth: self.depth + 1, ..self }, self.meter);
        match packing {
            Packing::Unsupported(name) => {
                let reason =
                    format!("it is packed with {name}; use gzip, zstd or zip, or unpack it");
                visit(path, Unpacked::BrokenArchive(io::Error::other(reason)));
            }
            Packing::Gzip => {
                inner.open(path, &mut Expanded(MultiGzDecoder::new(bytes), meter), None, visit)
            }
            Packing::Zstd => {
                let frames = Zstd { source: BufReader::new(bytes), frame: FrameDecoder::new() };
                inner.open(path, &mut Expanded(frames, meter), None, visit);
            }
            Packing::Tar => {
                if let Err(cause) = inner.tar(path, &mut bytes, visit) {
                    visit(path, Unpacked::BrokenArchive(cause));
                }
            }
            Packing::Zip => {
                let mut held = Vec::new();
                match bytes.take(LARGEST_HELD_ZIP).read_to_end(&mut held) {
                    Ok(length) if length as u64 == LARGEST_HELD_ZIP => {
                        let reason = "a zip inside another file or on stdin must be under 1 GiB";
                        visit(path, Unpacked::BrokenArchive(io::Error::other(reason)));
                    }
                    Ok(_) => inner.zip(path, Cursor::new(held), visit),
                    Err(cause) => visit(path, Unpacked::BrokenArchive(cause)),
                }
            }
        }
    }

    fn tar(self, path: &Path, bytes: &mut dyn Read, visit: &mut Visit) -> io::Result<()> {
        // Archives that were joined end to end are one.
        let mut archive = tar::Archive::new(bytes);
        archive.set_ignore_zeros(true);
        for entry in archive.entries()? {
            let mut entry = entry?;
            if entry.header().entry_type().is_file() {
                let (own, length) = (inside(path, &entry.path()?), entry.size());
                self.open(&own, &mut entry, Some(length), visit);
            }
        }
        Ok(())
    }

    fn zip(self, path: &Path, bytes: impl Read + Seek, visit: &mut Visit) {
        let mut archive = match zip::ZipArchive::new(bytes) {
            Ok(archive) => archive,
            Err(cause) => return visit(path, Unpacked::BrokenArchive(cause.into())),
        };
        for index in 0..archive.len() {
            let entry = self.meter.check().and_then(|()| Ok(archive.by_index(index)?));
            match entry {
                Ok(entry) if entry.is_file() => {
                    let own = inside(
                        path,
                        Path::new(&*String::from_utf8_lossy(entry.name_raw()).replace('\\', "/")),
                    );
                    self.open(&own, &mut Expanded(entry, self.meter), None, visit);
                }
                Ok(_) => {}
                Err(cause) => return visit(path, Unpacked::BrokenArchive(cause)),
            }
        }
    }
}

/// The path by which a file in an archive is shown.
fn inside(archive: &Path, name: &Path) -> PathBuf {
    let parts = name.components().filter(|part| matches!(part, Component::Normal(_)));
    archive.components().chain(parts).collect()
}

/// Bounds how far one file expands, through all its layers.
#[derive(Default)]
struct Meter {
    packed: Cell<u64>,
    expanded: Cell<u64>,
}

impl Meter {
    fn check(&self) -> io::Result<()> {
        if self.expanded.get() <= FREE_BYTES + MOST_EXPANSION * self.packed.get() {
            return Ok(());
        }
        Err(io::Error::other(format!(
            "it expands past the limit of 256 MiB and {MOST_EXPANSION} times its size; if that is right, unpack it first"
        )))
    }
}

struct Packed<'a, R> {
    inner: R,
    meter: &'a Meter,
    /// A zip's entries can all lead to the same bytes, which count once.
    most: u64,
}

impl<R: Read> Read for Packed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.meter.packed.update(|packed| (packed + count as u64).min(self.most));
        Ok(count)
    }
}

impl<R: Seek> Seek for Packed<'_, R> {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.inner.seek(place)
    }
}

struct Expanded<'a, R>(R, &'a Meter);

impl<R: Read> Read for Expanded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.check()?;
        let count = self.0.read(buffer)?;
        self.1.expanded.update(|expanded| expanded + count as u64);
        Ok(count)
    }
}

/// ruzstd's own reader stops after one frame, and `pzstd` or `>>` makes several.
struct Zstd<R> {
    source: R,
    frame: FrameDecoder,
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let one_block = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.source, one_block).map_err(io::Error::other)?;
            } else if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            } else if let Err(error) = self.frame.reset(&mut self.source) {
                let FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                }) = error
                else {
                    return Err(io::Error::other(error));
                };
                io::copy(&mut (&mut self.source).take(length.into()), &mut io::sink())?;
            }
        }
        self.frame.read(buffer)
    }
}

//! What a program's file says of how it was built.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use md5::{Digest, Md5};
use memchr::memmem;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache, ReadRef, SectionKind, SymbolKind};
use rustc_hash::FxHashSet;

use crate::Format;
use crate::format::{names, raw, word};

/// A program or a shared library, in ELF, Mach-O or PE.
#[derive(Clone, Debug)]
pub struct Binary {
    path: PathBuf,
    instrumentation: Instrumentation,
    clang: Option<u32>,
    code_digest: u64,
    /// The names of its source files, without their folders, as far as its symbols give them.
    sources: FxHashSet<String>,
    /// The names of the files that GCC's runtime writes for it, without their folders.
    pub(crate) gcda_names: Vec<String>,
    pub(crate) rust_symbols: FxHashSet<String>,
    /// The digest of each instrumented function's name, and its hash.
    pub(crate) functions: Option<FxHashSet<(u64, u64)>>,
}

/// What a binary records while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Instrumentation {
    /// Nothing.
    None,
    /// LLVM's profiles, in this format. A stripped binary does not say which.
    Llvm(Option<Format>),
    /// LLVM's source coverage.
    Coverage,
    /// GCC's profiles, or gcov's.
    Gcov,
}

/// Why a file is of no use as an instrumented binary. Each message says what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum BinaryError {
    /// The system refused.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    /// It may still start one that is instrumented.
    #[error("{} is {what}, so it does not show whether it is instrumented", path.display())]
    NotAProgram { path: PathBuf, what: &'static str },
    /// Its code may still be in a shared library that is.
    #[error("{} is not instrumented; build it with clang's -fprofile-generate or rustc's -Cprofile-generate", path.display())]
    Plain { path: PathBuf },
    /// It was built for another job.
    #[error("{} is a coverage build, whose counts the optimiser does not use well; build it with -fprofile-generate in place of -fcoverage-mapping or -Cinstrument-coverage", path.display())]
    Coverage { path: PathBuf },
    /// It writes `.gcda` files.
    #[error("{} is instrumented for GCC's or gcov's profiles, not LLVM's; build it with CC=clang CXX=clang++ and -fprofile-generate", path.display())]
    Gcov { path: PathBuf },
    /// Its records are in no layout that we know.
    #[error("the instrumented functions of {} are not listed in a way that we read", path.display())]
    UnknownLayout { path: PathBuf },
}

impl Binary {
    /// Reads just the parts that it needs, so debug information costs nothing.
    pub fn read(path: &Path) -> Result<Self, BinaryError> {
        let unreadable = |cause| BinaryError::Unreadable { path: path.to_owned(), cause };
        let not_a_program = |what| BinaryError::NotAProgram { path: path.to_owned(), what };
        let metadata = path.metadata().map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(not_a_program("not a regular file"));
        }
        let (mut file, mut start) = (File::open(path).map_err(unreadable)?, Vec::new());
        file.by_ref().take(2).read_to_end(&mut start).map_err(unreadable)?;
        let cache = ReadCache::new(file);
        let object = object::File::parse(&cache).map_err(|_| {
            not_a_program(if start == b"#!" {
                "a script"
            } else {
                "in no format of programs that we read"
            })
        })?;

        if sections_overlap(&object, metadata.len()) {
            return Err(not_a_program("damaged, with sections that overlap"));
        }

        // COFF has names of its own, and Mach-O and ELF share the others.
        let section = |names: [&str; 2]| {
            names
                .iter()
                .find_map(|name| object.sections().find(|section| section.name() == Ok(name)))
        };
        let contents = |names| section(names).and_then(|section| section.data().ok());
        let of_kind = |kinds: &'static [SectionKind]| {
            object
                .sections()
                .filter(|section| kinds.contains(&section.kind()))
                .filter_map(|section| section.data().ok())
        };
        let constants = || of_kind(&[SectionKind::ReadOnlyData, SectionKind::ReadOnlyString]);
        let gcda_names = Vec::from_iter(constants().flat_map(gcda_names));
        let instrumentation = if section(["__llvm_covmap", ".lcovmap"]).is_some() {
            Instrumentation::Coverage
        } else if section(["__llvm_prf_cnts", ".lprfc"]).is_some_and(|counters| counters.size() > 0)
        {
            Instrumentation::Llvm(raw_format(&object))
        } else if !gcda_names.is_empty()
            && constants().any(|data| memmem::find(data, b"GCOV_PREFIX\0").is_some())
        {
            Instrumentation::Gcov
        } else {
            Instrumentation::None
        };
        let code = of_kind(&[SectionKind::Text]).fold(Md5::new(), Md5::chain_update);
        let symbols = |kind| {
            object
                .symbols()
                .filter(move |symbol| symbol.kind() == kind)
                .filter_map(|symbol| symbol.name().ok())
        };
        Ok(Self {
            sources: symbols(SymbolKind::File)
                .filter_map(|path| Some(Path::new(path).file_name()?.to_str()?.to_owned()))
                .collect(),
            rust_symbols: symbols(SymbolKind::Text)
                .filter_map(rust_symbol)
                .map(str::to_owned)
                .collect(),
            path: path.to_owned(),
            gcda_names,
            instrumentation,
            clang: contents([".comment"; 2]).and_then(clang_version),
            code_digest: word(&code.finalize(), 0),
            functions: contents(["__llvm_prf_data", ".lprfd"])
                .zip(contents(["__llvm_prf_names", ".lprfn"]))
                .and_then(functions),
        })
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What it records.
    pub fn instrumentation(&self) -> Instrumentation {
        self.instrumentation
    }

    /// The major version of the newest clang that built a part of it, where it says.
    pub fn clang(&self) -> Option<u32> {
        self.clang
    }

    /// Whether its symbols say that a source file of this name is in it. After stripping or LTO they do not.
    pub fn has_source(&self, file_name: &str) -> bool {
        self.sources.contains(file_name)
    }

    /// Whether both have the same machine code, whatever their names and debug information.
    pub fn has_code_of(&self, other: &Self) -> bool {
        self.code_digest == other.code_digest
    }

    /// Fails unless running it gives an LLVM profile to optimise by. Returns that profile's format, if it says.
    pub fn check_trainable(&self) -> Result<Option<Format>, BinaryError> {
        let path = self.path.clone();
        match self.instrumentation {
            Instrumentation::Llvm(format) => Ok(format),
            Instrumentation::None => Err(BinaryError::Plain { path }),
            Instrumentation::Coverage => Err(BinaryError::Coverage { path }),
            Instrumentation::Gcov => Err(BinaryError::Gcov { path }),
        }
    }
}

fn gcda_names(constants: &[u8]) -> impl Iterator<Item = String> {
    memmem::find_iter(constants, b".gcda\0").filter_map(|end| {
        let start = memchr::memrchr2(b'/', 0, &constants[..end])?;
        let name = String::from_utf8_lossy(&constants[start + 1..end]);
        (constants[start] == b'/').then(|| format!("{name}.gcda"))
    })
}

/// A name that rustc mangled, less the underscores before it and what LLVM adds after it.
pub(crate) fn rust_symbol(name: &str) -> Option<&str> {
    let name = name.split(".llvm.").next()?;
    // C++ shares the older scheme, but has no hash at the end.
    let is_rust = name.contains("17h") || name.trim_start_matches('_').starts_with('R');
    (is_rust && rustc_demangle::try_demangle(name).is_ok()).then(|| name.trim_start_matches('_'))
}

/// Each section that is read is held apart, so these could take the square of the file's size.
fn sections_overlap<'a>(object: &object::File<'a, impl ReadRef<'a>>, file_size: u64) -> bool {
    let ranges = object.sections().filter_map(|section| section.file_range());
    let within = ranges.filter(|&(start, size)| start.saturating_add(size) <= file_size);
    within.fold(0, |sum, (_, size)| size.saturating_add(sum)) > file_size
}

fn raw_format<'a>(object: &object::File<'a, impl ReadRef<'a>>) -> Option<Format> {
    let is_version = |name: &str| name.trim_start_matches('_') == "llvm_profile_raw_version";
    let symbol = object
        .symbols()
        .chain(object.dynamic_symbols())
        .find(|symbol| symbol.name().is_ok_and(is_version))?;
    let bytes = object
        .section_by_index(symbol.section_index()?)
        .ok()?
        .data_range(symbol.address(), 8)
        .ok()??;
    match (object.is_64(), object.is_little_endian()) {
        (true, true) => Some(Format::raw(word(bytes, 0))),
        (_, is_little) => Some(Format::foreign_raw(if is_little {
            word(bytes, 0)
        } else {
            word(bytes, 0).swap_bytes()
        })),
    }
}

/// Mixed with rustc's code, the C parts say nothing of who reads the profile.
fn clang_version(comment: &[u8]) -> Option<u32> {
    let comment = String::from_utf8_lossy(comment);
    let versions = comment
        .split("clang version ")
        .skip(1)
        .filter_map(|rest| rest.split('.').next()?.parse().ok());
    versions.max().filter(|_| !comment.contains("rustc version") && !comment.contains("Apple"))
}

/// A stripped binary does not give its version. But only with the right size of record does each
/// start with the digest of a name.
fn functions((records, packed_names): (&[u8], &[u8])) -> Option<FxHashSet<(u64, u64)>> {
    let names = names::by_digest(packed_names).ok()?;
    raw::RECORD_SIZES.into_iter().find_map(|size| {
        let all = records.chunks_exact(size).map(|record| (word(record, 0), word(record, 8)));
        // COFF has an empty record at each end.
        let mut functions = all.filter(|&function| function != (0, 0));
        let fits = records.len().is_multiple_of(size)
            && functions.clone().all(|(digest, _)| names.contains_key(&digest));
        fits.then(|| functions.by_ref().collect())
    })
}

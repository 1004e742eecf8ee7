//! Which files in a folder are dumps, and whose.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::LoadError;
use super::names::{self, Name};
use crate::model::{Rank, Unreadable};

/// A file three folders down is at depth 4.
const MAX_DEPTH: usize = 4;

pub(crate) struct Found {
    /// Each dump's pickle and then its JSON. A rank may have several dumps.
    pub(crate) dumps: Vec<(Rank, Vec<PathBuf>)>,
    pub(crate) tracebacks: Vec<(Rank, PathBuf)>,
    pub(crate) refused: Vec<Unreadable>,
}

struct Candidate<'a> {
    path: &'a Path,
    name: Name<'a>,
}

pub(crate) fn discover(root: &Path, prefix: Option<&str>) -> Result<Found, LoadError> {
    let mut found = Found { dumps: Vec::new(), tracebacks: Vec::new(), refused: Vec::new() };
    let files = list(root, &mut found.refused)?;
    let mut candidates = Vec::new();
    for (path, name) in &files {
        match names::dump_of_traceback(name) {
            Some(dump) => found.tracebacks.extend(
                Name::parse(&dump, prefix)
                    .and_then(|name| name.rank())
                    .map(|rank| (rank, path.clone())),
            ),
            None => {
                candidates.extend(Name::parse(name, prefix).map(|name| Candidate { path, name }))
            }
        }
    }
    if let Some(prefix) = prefix
        && candidates.iter().any(|file| file.name.prefix == prefix)
    {
        candidates.retain(|file| file.name.prefix == prefix);
    } else {
        candidates = keep_dump_families(candidates);
    }

    let mut by_rank: BTreeMap<Rank, Vec<Candidate>> = BTreeMap::new();
    for file in candidates {
        match file.name.rank() {
            Some(rank) => by_rank.entry(rank).or_default().push(file),
            None => found
                .refused
                .push(Unreadable { path: file.path.to_owned(), reason: names::absurd_rank() }),
        }
    }
    for (rank, mut files) in by_rank {
        files.sort_by_key(|file| file.name.is_json);
        let paths = files.iter().map(|file| file.path.to_owned());
        match &files[..] {
            [pickle, json] if is_one_dump(pickle, json) => {
                found.dumps.push((rank, paths.collect()))
            }
            _ => found.dumps.extend(paths.map(|path| (rank, vec![path]))),
        }
    }
    if found.dumps.is_empty() && found.refused.is_empty() {
        return Err(LoadError::NoDumps {
            path: root.to_owned(),
            prefix: prefix.map(str::to_owned),
        });
    }
    Ok(found)
}

fn is_one_dump(a: &Candidate, b: &Candidate) -> bool {
    a.name.prefix == b.name.prefix && a.name.is_json != b.name.is_json
}

/// The regular files and their names, sorted. A folder that cannot be listed may hide dumps.
fn list(root: &Path, refused: &mut Vec<Unreadable>) -> Result<Vec<(PathBuf, String)>, LoadError> {
    let unlistable = |cause| LoadError::Folder { path: root.to_owned(), cause };
    if root.metadata().map_err(unlistable)?.is_dir() {
        root.read_dir().map_err(unlistable)?;
    }
    let mut files = Vec::new();
    for entry in WalkDir::new(root).max_depth(MAX_DEPTH).follow_links(true) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let name = entry.file_name().to_string_lossy().into_owned();
                files.push((entry.into_path(), name));
            }
            Err(error)
                if error
                    .io_error()
                    .is_some_and(|cause| cause.kind() == std::io::ErrorKind::PermissionDenied) =>
            {
                refused.extend(error.path().map(|path| Unreadable {
                    path: path.to_owned(),
                    reason: "permission denied".to_owned(),
                }));
            }
            _ => {}
        }
    }
    // A link such as `latest` may lead to a file a second time.
    files.sort();
    let mut seen = std::collections::HashSet::new();
    let mut real_folders = BTreeMap::new();
    files.retain(|(path, name)| {
        let folder = path.parent().unwrap_or(path);
        let real = real_folders
            .entry(folder.to_owned())
            .or_insert_with(|| folder.canonicalize().unwrap_or(folder.to_owned()));
        seen.insert(real.join(name))
    });
    Ok(files)
}

/// Keeps the files that are named like one that is a dump, so that a damaged one is still counted.
fn keep_dump_families(candidates: Vec<Candidate>) -> Vec<Candidate> {
    let mut families: BTreeMap<String, Vec<Candidate>> = BTreeMap::new();
    for file in candidates {
        families.entry(file.name.family()).or_default().push(file);
    }
    let (mut dumps, others): (Vec<_>, Vec<_>) = families
        .into_iter()
        .partition(|(_, files)| files.iter().any(|file| looks_like_a_dump(file.path)));
    let mut others = others.into_iter();
    match &dumps[..] {
        // All are damaged, and the user should hear how.
        [] => dumps.extend(others.by_ref().filter(|(family, _)| {
            ["rank", "trace", "dump"].iter().any(|word| family.contains(word))
        })),
        // Each host has a prefix of its own, and one host's files may all be damaged.
        [(first, _), .., (last, _)] => {
            let shared: String = first
                .chars()
                .zip(last.chars())
                .take_while(|(a, b)| a == b)
                .map(|(a, _)| a)
                .collect();
            let taken: std::collections::HashSet<_> =
                dumps.iter().flat_map(|(_, files)| files).map(|file| file.name.rank()).collect();
            dumps.extend(others.filter(|(family, files)| {
                shared.len() > 2
                    && family.starts_with(&shared)
                    && files.iter().all(|file| !taken.contains(&file.name.rank()))
            }));
        }
        _ => {}
    }
    dumps.into_iter().flat_map(|(_, files)| files).collect()
}

fn looks_like_a_dump(path: &Path) -> bool {
    const KEYS: [&str; 5] =
        ["pg_config", "pg_status", "collective_seq_id", "time_created_ns", "profiling_name"];
    let mut start = Vec::new();
    if File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut start)).is_err() {
        return false;
    }
    let is_pickle = start.starts_with(&[0x80]);
    let start = text_file::decode(&start);
    let has = |key: &&str| start.contains(key);
    let is_small_dump = start.len() < 200 && ["version", "entries"].iter().all(has);
    (is_pickle || start.trim_start().starts_with('{')) && (KEYS.iter().any(has) || is_small_dump)
}

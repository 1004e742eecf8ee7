//! What a file's name says.

use std::path::Path;

use crate::model::Rank;

const COMPRESSED: [&str; 4] = ["gz", "gzip", "zst", "zstd"];
const OF_DUMPS: [&str; 3] = ["json", "pkl", "pickle"];
const OF_LOGS: [&str; 5] = ["log", "out", "err", "stdout", "stderr"];
/// Text that may quote a log's lines, or the code that prints them.
const OF_CODE_OR_DATA: [&str; 20] = [
    "py", "sh", "sbatch", "slurm", "ipynb", "md", "rst", "html", "yaml", "yml", "toml", "csv",
    "tsv", "cpp", "cu", "h", "hpp", "rs", "patch", "diff",
];

pub(crate) struct Name {
    /// Without the extensions of compression and of dumps.
    pub(crate) stem: String,
    pub(crate) is_json: bool,
    has_dump_extension: bool,
}

impl Name {
    pub(crate) fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let plain = without(&name, &COMPRESSED);
        let stem = without(plain, &OF_DUMPS);
        let is_json = without(plain, &["json"]) != plain;
        Self { stem: stem.to_owned(), is_json, has_dump_extension: stem != plain }
    }

    /// The name without its numbers, which the dumps of one job share.
    pub(super) fn family(&self) -> String {
        self.stem.replace(|character: char| character.is_ascii_digit(), "")
    }

    pub(super) fn is_of_a_log(&self) -> bool {
        without(&self.stem, &OF_LOGS) != self.stem || OF_LOGS.contains(&self.stem.as_str())
    }

    pub(super) fn is_of_code_or_data(&self) -> bool {
        self.has_dump_extension || without(&self.stem, &OF_CODE_OR_DATA) != self.stem
    }

    pub(super) fn is_of_an_archive(&self) -> bool {
        without(&self.stem, &["tar", "tgz", "tzst", "zip"]) != self.stem
    }

    pub(super) fn suggests_a_dump(&self) -> bool {
        let family = self.family();
        family.is_empty() || ["rank", "trace", "dump"].iter().any(|word| family.contains(word))
    }

    /// Whether it is named as PyTorch names a dump.
    pub(super) fn is_numbered_dump(&self) -> bool {
        self.suggests_a_dump() && self.ends_in_a_number() && !self.family().is_empty()
    }

    pub(super) fn ends_in_a_number(&self) -> bool {
        self.stem.ends_with(|last: char| last.is_ascii_digit())
    }

    /// As rsync's files are while it copies them, and those in which macOS keeps attributes.
    pub(super) fn is_hidden(&self) -> bool {
        self.stem.starts_with('.')
    }
}

fn without<'a>(name: &'a str, extensions: &[&str]) -> &'a str {
    let is_known =
        |(_, own): &(&str, &str)| extensions.iter().any(|it| own.eq_ignore_ascii_case(it));
    name.rsplit_once('.').filter(is_known).map_or(name, |(stem, _)| stem)
}

pub(super) fn absurd_rank() -> String {
    format!("the rank in its name is not below the limit of {}", Rank::LIMIT)
}

/// The name that a `py_traceback` file's dump has.
pub(super) fn dump_of_traceback(name: &str) -> Option<String> {
    let (before, after) = name.split_once("py_traceback")?;
    let joined = format!(
        "{}{}",
        before,
        after.trim_start_matches('_').split('.').next().unwrap_or_default()
    );
    Some(joined.trim_end_matches(['_', '.', '-']).to_owned())
}

//! Which harnesses there are, and reading by one of them or by all.

use std::fmt;
use std::str::FromStr;

use crate::harnesses::{self, Output};
use crate::sheet::Sheet;
use crate::{Reading, documents, prefixes};

/// The harness whose output to look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// All the others. One output may hold several, as that of `cargo bench` can.
    Auto,
    /// Its table or its JSON.
    GoogleBenchmark,
    /// `go test -bench`, with or without `-json`.
    Go,
    /// Its text, or cargo-criterion's JSON.
    Criterion,
    /// Its tree.
    Divan,
    /// Rust's own `#[bench]`, as text or JSON, and others that print like it.
    Libtest,
    /// Its text or its JSON.
    Pyperf,
    /// Its table or its JSON.
    PytestBenchmark,
    /// Its JSON.
    Hyperfine,
    /// Its JSON.
    Jmh,
    /// JSON objects with `name`, `unit` and `value`, in a list or one on each line.
    Generic,
}

type Reader = fn(&Output, &mut Sheet);

const HARNESSES: [(Format, &str, Reader); 10] = [
    (Format::GoogleBenchmark, "google-benchmark", harnesses::google_benchmark::read),
    (Format::Go, "go", harnesses::go::read),
    (Format::Criterion, "criterion", harnesses::criterion::read),
    (Format::Divan, "divan", harnesses::divan::read),
    (Format::Libtest, "libtest", harnesses::libtest::read),
    (Format::Pyperf, "pyperf", harnesses::pyperf::read),
    (Format::PytestBenchmark, "pytest-benchmark", harnesses::pytest_benchmark::read),
    (Format::Hyperfine, "hyperfine", harnesses::hyperfine::read),
    (Format::Jmh, "jmh", harnesses::jmh::read),
    (Format::Generic, "generic", harnesses::generic::read),
];

/// Why an output gave no reading. It displays as a phrase about "it".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Nothing in it looks like a result of this harness.
    #[error("it has no results of {}", wanted(*.0))]
    NothingFound(Format),
    /// A harness's JSON is cut short, or has other output in it.
    #[error("its JSON is broken at line {line}: {cause}")]
    #[non_exhaustive]
    BrokenJson {
        /// From 1.
        line: usize,
        /// What is wrong there.
        cause: &'static str,
    },
}

fn wanted(format: Format) -> String {
    match format {
        Format::Auto => "a known harness; of hyperfine and JMH, only the JSON is read".to_owned(),
        Format::Hyperfine => "hyperfine; give it `--export-json /dev/stdout`".to_owned(),
        Format::Jmh => "JMH; give it `-v SILENT -rf json -rff /dev/stdout`".to_owned(),
        other => format!("the format {other}"),
    }
}

/// Reads all that `format` finds in `output`, which may have colours and other text in it.
pub fn read(output: &str, format: Format) -> Result<Reading, Error> {
    let plain = anstream::adapter::strip_str(output).to_string();
    // A terminal's progress lines end in a lone carriage return.
    let text = text_file::decode(plain.as_bytes());
    let text = prefixes::without(&text);
    let output = Output { documents: documents::find(&text)?, text: &text };

    let mut reading = Reading::default();
    for (harness, _, read) in HARNESSES {
        if format == Format::Auto || format == harness {
            let mut sheet = Sheet::default();
            read(&output, &mut sheet);
            sheet.add_to(&mut reading);
        }
    }
    if reading.measurements.is_empty() && reading.failures.is_empty() {
        return Err(Error::NothingFound(format));
    }
    Ok(reading)
}

impl Format {
    /// The name of each, as [`parse`](str::parse) takes it.
    pub fn names() -> impl Iterator<Item = &'static str> {
        ["auto"].into_iter().chain(HARNESSES.map(|(_, name, _)| name))
    }
}

/// A text names no [`Format`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the formats are {}", Vec::from_iter(Format::names()).join(", "))]
#[non_exhaustive]
pub struct UnknownFormat;

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(text: &str) -> Result<Self, UnknownFormat> {
        if text == "auto" {
            return Ok(Self::Auto);
        }
        let known = HARNESSES.iter().find(|(_, name, _)| *name == text);
        known.map(|(format, ..)| *format).ok_or(UnknownFormat)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let known = HARNESSES.iter().find(|(format, ..)| format == self);
        formatter.write_str(known.map_or("auto", |(_, name, _)| name))
    }
}

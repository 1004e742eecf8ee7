//! The verdict and the job as plain data, for `--format json` and `-o`.

use std::io::{self, Write};

use flight_recorder::{
    Blame, Diagnosis, Entry, Finding, Frame, Job, Kind, Rank, State, Verdict, user_frame,
};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::flags::Flags;
use crate::wording;

/// Of both layouts.
const FORMAT_VERSION: u32 = 1;

/// What `fr-read` prints. All lists of ranks are sorted.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Report<'a> {
    /// Keys may be added without changing it.
    #[schemars(extend("const" = FORMAT_VERSION))]
    format_version: u32,
    verdict: Verdict,
    /// The ranks that the evidence blames.
    culprits: &'a [Rank],
    /// Others that may be at fault.
    candidates: &'a [Rank],
    /// Those that merely wait.
    waiting: &'a [Rank],
    /// Those with no readable dump.
    missing_ranks: &'a [Rank],
    unreadable: Vec<Unreadable<'a>>,
    /// Root causes first.
    findings: Vec<FindingData<'a>>,
    /// The dumps' own version.
    dump_version: &'a str,
}

#[derive(Serialize, JsonSchema)]
struct Unreadable<'a> {
    path: String,
    reason: &'a str,
}

#[derive(Serialize, JsonSchema)]
struct FindingData<'a> {
    kind: Kind,
    blame: Blame,
    ranks: &'a [Rank],
    /// The group's name.
    group: Option<&'a str>,
    seq: Option<u32>,
    evidence: &'a str,
    next_step: &'a str,
    /// As a rank that is not at fault issued it.
    expected: Option<EntryWithStack<'a>>,
    /// What the first of the ranks did there, or did last.
    found: Option<EntryWithStack<'a>>,
    tracebacks: Vec<Traceback<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Traceback<'a> {
    rank: u32,
    /// Innermost first.
    frames: &'a [Frame],
}

#[derive(Serialize, JsonSchema)]
struct EntryWithStack<'a> {
    #[serde(flatten)]
    entry: EntryData<'a>,
    /// Innermost first.
    frames: Vec<&'a Frame>,
}

#[derive(Serialize, JsonSchema)]
struct EntryData<'a> {
    rank: Rank,
    record_id: u32,
    group: &'a str,
    group_desc: &'a str,
    seq: u32,
    p2p_seq: u32,
    backend: &'a str,
    operation: &'a str,
    /// The other end of a send or a receive.
    peer: Option<Rank>,
    input_sizes: &'a [Vec<i64>],
    input_dtypes: &'a [String],
    output_sizes: &'a [Vec<i64>],
    output_dtypes: &'a [String],
    state: State,
    /// Since the epoch, by its host's clock.
    created_ns: Option<i64>,
    started_ns: Option<i64>,
    completed_ns: Option<i64>,
    /// The innermost frame in the user's code.
    call_site: Option<&'a Frame>,
}

pub(crate) fn report<'a>(job: &'a Job, diagnosis: &'a Diagnosis) -> Report<'a> {
    let unreadable = job
        .unreadable()
        .iter()
        .map(|file| Unreadable { path: file.path.display().to_string(), reason: &file.reason });
    Report {
        format_version: FORMAT_VERSION,
        verdict: diagnosis.verdict,
        culprits: &diagnosis.culprits,
        candidates: &diagnosis.candidates,
        waiting: &diagnosis.waiting,
        missing_ranks: job.missing_ranks(),
        unreadable: unreadable.collect(),
        findings: diagnosis.findings.iter().map(|each| finding(job, each)).collect(),
        dump_version: job.version(),
    }
}

fn finding<'a>(job: &'a Job, finding: &'a Finding) -> FindingData<'a> {
    let tracebacks =
        wording::tracebacks(job, finding).map(|(rank, frames)| Traceback { rank, frames });
    FindingData {
        kind: finding.kind,
        blame: finding.blame,
        ranks: &finding.ranks,
        group: finding.group().map(|group| group.name.as_str()),
        seq: finding.seq(),
        evidence: &finding.evidence,
        next_step: &finding.next_step,
        expected: finding.expected.map(entry_with_stack),
        found: finding.found.map(entry_with_stack),
        tracebacks: tracebacks.collect(),
    }
}

fn entry_with_stack(entry: Entry<'_>) -> EntryWithStack<'_> {
    EntryWithStack { entry: entry_data(entry), frames: entry.stack().collect() }
}

fn entry_data(entry: Entry<'_>) -> EntryData<'_> {
    let (call, created) = (entry.call(), entry.created());
    let nanoseconds = |time: std::time::Duration| i64::try_from(time.as_nanos()).ok();
    EntryData {
        rank: entry.rank(),
        record_id: entry.record_id(),
        group: &entry.group().name,
        group_desc: &entry.group().desc,
        seq: entry.seq(),
        p2p_seq: entry.p2p_seq(),
        backend: call.backend(),
        operation: call.operation(),
        peer: entry.peer(),
        input_sizes: &call.inputs().sizes,
        input_dtypes: &call.inputs().dtypes,
        output_sizes: &call.outputs().sizes,
        output_dtypes: &call.outputs().dtypes,
        state: entry.state(),
        created_ns: nanoseconds(created),
        started_ns: entry.started_after().and_then(|after| nanoseconds(created + after)),
        completed_ns: entry.completed_after().and_then(|after| nanoseconds(created + after)),
        call_site: user_frame(entry.stack()),
    }
}

/// Entries are made as they are written, since a job has millions.
pub(crate) fn write_pickle(
    mut out: &mut dyn Write,
    job: &Job,
    diagnosis: &Diagnosis,
    flags: &Flags,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct File<'a> {
        report: Report<'a>,
        groups: Vec<Group<'a>>,
        entries: AllEntries<'a>,
    }
    #[derive(Serialize)]
    struct Group<'a> {
        name: &'a str,
        desc: &'a str,
        ranks: &'a [Rank],
    }
    let groups = job.groups().iter().map(|group| Group {
        name: &group.name,
        desc: &group.desc,
        ranks: &group.members,
    });
    let file = File {
        report: report(job, diagnosis),
        groups: groups.collect(),
        entries: AllEntries(job, flags),
    };
    serde_pickle::to_writer(&mut out, &file, serde_pickle::SerOptions::new())
        .map_err(io::Error::other)
}

struct AllEntries<'a>(&'a Job, &'a Flags);

impl Serialize for AllEntries<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(job, flags) = *self;
        let of_dump = |dump| flags.selected_entries(job, dump);
        let entries = flags.selected_dumps(job).flat_map(of_dump);
        if flags.print_stack_trace {
            serializer.collect_seq(entries.map(entry_with_stack))
        } else {
            serializer.collect_seq(entries.map(entry_data))
        }
    }
}

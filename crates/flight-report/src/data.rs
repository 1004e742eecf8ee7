//! The verdict as plain data.

use std::collections::BTreeMap;
use std::time::Duration;

use flight_recorder::{
    Blame, Diagnosis, Entry, Finding, Frame, Job, Kind, Rank, SharedStack, State, Verdict,
    user_frame,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::wording;

/// Of both layouts.
const FORMAT_VERSION: u32 = 1;

/// A diagnosis as `fr-read --format json` prints it. Lists of ranks are sorted, except `candidates`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Report<'a> {
    /// Keys may be added without changing it.
    #[schemars(extend("const" = FORMAT_VERSION))]
    format_version: u32,
    verdict: Verdict,
    /// The ranks that the evidence blames.
    culprits: &'a [Rank],
    /// Others that may be at fault, the likeliest first.
    candidates: &'a [Rank],
    /// Those that merely wait.
    waiting: &'a [Rank],
    /// Those with no readable dump.
    missing_ranks: &'a [Rank],
    /// The host of each rank, as far as that is known.
    hosts: BTreeMap<String, &'a str>,
    /// The hosts of the culprits whose fault may be the hardware's.
    hosts_to_exclude: &'a [String],
    /// The host whose ranks are exactly the culprits, if there is one.
    whole_host: Option<&'a str>,
    unreadable: Vec<Unreadable<'a>>,
    /// Root causes first.
    findings: Vec<FindingData<'a>>,
    /// Where the ranks are. Those with the same stack share an entry, and the fewest come first.
    stacks: &'a [SharedStack],
    /// The logs that were read.
    logs: Vec<String>,
    /// The dumps' own version. It is empty if there are none.
    dump_version: &'a str,
    /// When the first operation that never finished was issued, since the epoch.
    stopped_ns: Option<i64>,
    /// How long the job is seen to have stood since.
    stopped_for_at_least_ns: Option<i64>,
    /// When the last call was made, since the epoch.
    last_call_ns: Option<i64>,
    /// The other attempts whose dumps or logs were found.
    set_aside: Vec<Attempt<'a>>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Attempt<'a> {
    /// 1 is the newest. 0 is a log that is left out beside dumps.
    attempt: usize,
    ranks: &'a [Rank],
    last_call_ns: Option<i64>,
    paths: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Unreadable<'a> {
    path: String,
    reason: &'a str,
}

#[derive(Debug, Serialize, JsonSchema)]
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
    /// The lines of a log that it rests on.
    quotes: Vec<Quote<'a>>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Quote<'a> {
    path: String,
    /// From 1.
    line: u64,
    text: &'a str,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Traceback<'a> {
    rank: u32,
    /// Innermost first.
    frames: &'a [Frame],
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct EntryWithStack<'a> {
    #[serde(flatten)]
    entry: EntryData<'a>,
    /// Innermost first.
    frames: Vec<&'a Frame>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct EntryData<'a> {
    rank: Rank,
    record_id: u32,
    group: &'a str,
    group_desc: &'a str,
    seq: u32,
    p2p_seq: u32,
    backend: String,
    operation: String,
    /// The other end of a send or a receive.
    peer: Option<Rank>,
    input_sizes: Vec<Vec<i64>>,
    input_dtypes: Vec<String>,
    output_sizes: Vec<Vec<i64>>,
    output_dtypes: Vec<String>,
    state: State,
    /// Since the epoch, by its host's clock.
    created_ns: Option<i64>,
    started_ns: Option<i64>,
    completed_ns: Option<i64>,
    /// On the device, where timing was on.
    duration_ns: Option<i64>,
    /// The innermost frame in the user's code.
    call_site: Option<&'a Frame>,
}

impl<'a> Report<'a> {
    /// Makes the report, ready to serialise.
    pub fn new(job: &'a Job, diagnosis: &'a Diagnosis) -> Self {
        let unreadable = job
            .unreadable()
            .iter()
            .map(|file| Unreadable { path: file.path.display().to_string(), reason: &file.reason });
        let set_aside = job.set_aside().iter().map(|other| Attempt {
            attempt: other.number,
            ranks: &other.ranks,
            last_call_ns: other.last_call.and_then(nanoseconds),
            paths: other.paths.iter().map(|path| path.display().to_string()).collect(),
        });
        Self {
            format_version: FORMAT_VERSION,
            verdict: diagnosis.verdict,
            culprits: &diagnosis.culprits,
            candidates: &diagnosis.candidates,
            waiting: &diagnosis.waiting,
            missing_ranks: job.missing_ranks(),
            hosts: job.hosts().iter().map(|(rank, host)| (rank.to_string(), &**host)).collect(),
            hosts_to_exclude: &diagnosis.hosts_to_exclude,
            whole_host: job.whole_host(&diagnosis.culprits),
            unreadable: unreadable.collect(),
            findings: diagnosis.findings.iter().map(|each| finding(job, each)).collect(),
            stacks: &diagnosis.stacks,
            logs: job.logs().map(|path| path.display().to_string()).collect(),
            dump_version: job.version(),
            stopped_ns: diagnosis.stop.and_then(|stop| nanoseconds(stop.at)),
            stopped_for_at_least_ns: diagnosis
                .stop
                .and_then(|stop| nanoseconds(stop.for_at_least?)),
            last_call_ns: diagnosis.last_call.and_then(nanoseconds),
            set_aside: set_aside.collect(),
        }
    }
}

fn nanoseconds(time: Duration) -> Option<i64> {
    i64::try_from(time.as_nanos()).ok()
}

fn finding<'a>(job: &'a Job, finding: &'a Finding) -> FindingData<'a> {
    let tracebacks =
        wording::tracebacks(job, finding).map(|(rank, frames)| Traceback { rank, frames });
    FindingData {
        kind: finding.kind,
        blame: finding.blame,
        ranks: &finding.ranks,
        group: finding.group_name(),
        seq: finding.seq(),
        evidence: &finding.evidence,
        next_step: &finding.next_step,
        expected: finding.expected.map(entry_with_stack),
        found: finding.found.map(entry_with_stack),
        tracebacks: tracebacks.collect(),
        quotes: (finding.quotes.iter())
            .map(|it| Quote { path: it.path.display().to_string(), line: it.line, text: &it.text })
            .collect(),
    }
}

pub(crate) fn entry_with_stack(entry: Entry<'_>) -> EntryWithStack<'_> {
    EntryWithStack { entry: entry_data(entry), frames: entry.stack().collect() }
}

pub(crate) fn entry_data(entry: Entry<'_>) -> EntryData<'_> {
    let (call, created) = (entry.call(), entry.created());
    EntryData {
        rank: entry.rank(),
        record_id: entry.record_id(),
        group: &entry.group().name,
        group_desc: &entry.group().desc,
        seq: entry.seq(),
        p2p_seq: entry.p2p_seq(),
        backend: call.backend().to_owned(),
        operation: call.operation().to_owned(),
        peer: entry.peer(),
        input_sizes: call.inputs().sizes.clone(),
        input_dtypes: call.inputs().dtypes.clone(),
        output_sizes: call.outputs().sizes.clone(),
        output_dtypes: call.outputs().dtypes.clone(),
        state: entry.state(),
        created_ns: nanoseconds(created),
        started_ns: entry.started_after().and_then(|after| nanoseconds(created + after)),
        completed_ns: entry.completed_after().and_then(|after| nanoseconds(created + after)),
        duration_ns: entry.duration().and_then(nanoseconds),
        call_site: user_frame(entry.stack()),
    }
}

//! The verdict and the job as plain data, for `--format json` and `-o`.

use std::io::{self, Write};

use flight_recorder::{Diagnosis, Entry, Finding, Job, user_frame};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::flags::Flags;
use crate::wording;

/// Of both layouts. Keys may be added without changing it.
const FORMAT_VERSION: u32 = 1;

pub(crate) fn report(job: &Job, diagnosis: &Diagnosis) -> Value {
    let unreadable = job
        .unreadable()
        .iter()
        .map(|file| json!({"path": file.path.to_string_lossy(), "reason": file.reason}));
    json!({
        "format_version": FORMAT_VERSION,
        "verdict": diagnosis.verdict,
        "culprits": diagnosis.culprits,
        "candidates": diagnosis.candidates,
        "waiting": diagnosis.waiting,
        "missing_ranks": job.missing_ranks(),
        "unreadable": Value::from_iter(unreadable),
        "findings": Value::from_iter(diagnosis.findings.iter().map(|each| finding(job, each))),
        "dump_version": job.version(),
    })
}

fn finding(job: &Job, finding: &Finding) -> Value {
    let tracebacks = wording::tracebacks(job, finding)
        .map(|(rank, frames)| json!({"rank": rank, "frames": frames}));
    json!({
        "kind": finding.kind,
        "blame": finding.blame,
        "ranks": finding.ranks,
        "group": finding.group().map(|group| &group.name),
        "seq": finding.seq(),
        "evidence": finding.evidence,
        "next_step": finding.next_step,
        "expected": finding.expected.map(|each| entry(each, true)),
        "found": finding.found.map(|each| entry(each, true)),
        "tracebacks": Value::from_iter(tracebacks),
    })
}

fn entry(entry: Entry, with_stack: bool) -> Value {
    let (call, created) = (entry.call(), entry.created());
    let nanoseconds = |time: std::time::Duration| i64::try_from(time.as_nanos()).ok();
    let mut data = json!({
        "rank": entry.rank(),
        "record_id": entry.record_id(),
        "group": entry.group().name,
        "group_desc": entry.group().desc,
        "seq": entry.seq(),
        "p2p_seq": entry.p2p_seq(),
        "backend": call.backend(),
        "operation": call.operation(),
        "peer": entry.peer(),
        "input_sizes": call.inputs().sizes,
        "input_dtypes": call.inputs().dtypes,
        "output_sizes": call.outputs().sizes,
        "output_dtypes": call.outputs().dtypes,
        "state": entry.state().name(),
        "created_ns": nanoseconds(created),
        "started_ns": entry.started_after().and_then(|after| nanoseconds(created + after)),
        "completed_ns": entry.completed_after().and_then(|after| nanoseconds(created + after)),
        "call_site": user_frame(entry.stack()),
    });
    if with_stack {
        data["frames"] = json!(Vec::from_iter(entry.stack()));
    }
    data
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
        report: Value,
        groups: Value,
        entries: AllEntries<'a>,
    }
    let groups = job
        .groups()
        .iter()
        .map(|group| json!({"name": group.name, "desc": group.desc, "ranks": group.members}));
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
        serializer.collect_seq(
            flags
                .selected_dumps(job)
                .flat_map(of_dump)
                .map(|each| entry(each, flags.print_stack_trace)),
        )
    }
}

use std::io::{self, Write};

use flight_recorder::{Diagnosis, Job, Rank};
use serde::{Serialize, Serializer};

use crate::Selection;
use crate::data::{Report, entry_data, entry_with_stack};

/// Writes the report, the groups and the selected entries as a pickle of plain data.
pub fn write_pickle(
    mut out: &mut dyn Write,
    job: &Job,
    diagnosis: &Diagnosis,
    selection: &Selection,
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
        report: Report::new(job, diagnosis),
        groups: groups.collect(),
        entries: AllEntries(job, selection),
    };
    serde_pickle::to_writer(&mut out, &file, serde_pickle::SerOptions::new())
        .map_err(io::Error::other)
}

/// Entries are made as they are written, since a job has millions.
struct AllEntries<'a>(&'a Job, &'a Selection);

impl Serialize for AllEntries<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(job, selection) = *self;
        let of_dump = |dump| selection.entries(job, dump);
        let entries = selection.dumps(job).flat_map(of_dump);
        if selection.has_stacks {
            serializer.collect_seq(entries.map(entry_with_stack))
        } else {
            serializer.collect_seq(entries.map(entry_data))
        }
    }
}

//! Small jobs, written out by hand.

use std::fs;
use std::ops::ControlFlow;

use flight_recorder::{Job, LoadError, LoadOptions, Rank, diagnose, ranges};
use serde_json::{Value, json};

/// Nanoseconds since the epoch.
const START: usize = 1_700_000_000_000_000_000;

/// Each rank's dump, to edit further.
#[derive(Clone)]
pub(crate) struct Sketch(pub(crate) Vec<Option<Value>>);

/// A rank is `-` for no dump, or its entries, each `[GROUP:]OPERATION[/SIZE][@LINE][?]`.
///
/// `ar` is short for `all_reduce`. `?` marks one as pending, and `>3` and `<3` send to and receive from a place. The group is
/// `world` unless named. `groups` are the others; a name's letters are its description.
pub(crate) fn sketch(backend: &str, groups: &[(&str, &[usize])], ranks: &[&str]) -> Sketch {
    let world: Vec<usize> = (0..ranks.len()).collect();
    let dump = |(rank, entries): (usize, &&str)| {
        let own: Vec<_> = [("world", &world[..])]
            .into_iter()
            .chain(groups.iter().copied())
            .filter(|(_, members)| members.contains(&rank))
            .collect();
        let desc = |name: &str| name.trim_end_matches(char::is_numeric).to_owned();
        let mut counts = vec![(0, 0); own.len()];
        let entries = entries.split_whitespace().enumerate().map(|(id, word)| {
            let (is_pending, word) = (word.ends_with('?'), word.trim_end_matches('?'));
            let (group, word) = word.split_once(':').unwrap_or(("world", word));
            let (word, line) = word.split_once('@').unwrap_or((word, "1"));
            let (operation, size) = word.split_once('/').unwrap_or((word, "8"));
            let pg_id = own.iter().position(|(name, _)| *name == group).unwrap();
            let place = own[pg_id].1.iter().position(|&member| member == rank).unwrap();
            let name = match operation.split_at(1) {
                (">", peer) => format!("send {place}->{peer}"),
                ("<", peer) => format!("recv {place}<-{peer}"),
                _ if operation == "ar" => "all_reduce".to_owned(),
                _ => operation.to_owned(),
            };
            let (is_p2p, (seq, p2p_seq)) = (name.contains(' '), &mut counts[pg_id]);
            *(if is_p2p { &mut *p2p_seq } else { &mut *seq }) += 1;
            let (created, size) = (START + id * 1_000_000, size.parse::<u32>().unwrap());
            json!({
                "frames": [{"name": operation, "filename": "train.py", "line": line.parse::<u32>().unwrap()}],
                "record_id": id, "pg_id": pg_id, "process_group": [group, desc(group)],
                "collective_seq_id": *seq, "p2p_seq_id": *p2p_seq, "op_id": *seq + *p2p_seq,
                "profiling_name": format!("{backend}:{name}"), "is_p2p": is_p2p,
                "input_sizes": [[size]], "input_dtypes": ["Float"], "output_sizes": [[size]], "output_dtypes": ["Float"],
                "state": if is_pending { "scheduled" } else { "completed" }, "retired": !is_pending,
                "time_created_ns": created, "time_discovered_completed_ns": (!is_pending).then_some(created + 500_000),
            })
        });
        let entries: Value = entries.collect();
        let config = own.iter().map(|(name, members)| {
            (*name, json!({"desc": desc(name), "ranks": format!("{members:?}")}))
        });
        json!({"version": "2.10", "pg_config": Value::from_iter(config), "entries": entries})
    };
    Sketch(ranks.iter().enumerate().map(|rank| (*rank.1 != "-").then(|| dump(rank))).collect())
}

impl Sketch {
    pub(crate) fn dump(&mut self, rank: usize) -> &mut Value {
        self.0[rank].as_mut().unwrap()
    }

    pub(crate) fn entries(&mut self, rank: usize) -> &mut Vec<Value> {
        self.dump(rank)["entries"].as_array_mut().unwrap()
    }

    pub(crate) fn each_dump(mut self, edit: impl Fn(usize, &mut Value)) -> Self {
        self.0
            .iter_mut()
            .enumerate()
            .for_each(|(rank, dump)| dump.iter_mut().for_each(|dump| edit(rank, dump)));
        self
    }

    pub(crate) fn each_entry(self, edit: impl Fn(usize, &mut Value)) -> Self {
        self.each_dump(|rank, dump| {
            dump["entries"].as_array_mut().unwrap().iter_mut().for_each(|entry| edit(rank, entry))
        })
    }

    /// Gives every entry a time-out, in seconds.
    pub(crate) fn with_timeout(self, seconds: u64) -> Self {
        self.each_entry(|_, entry| entry["timeout_ms"] = json!(1000 * seconds))
    }

    /// Moves one rank's entries, from the one at `from` on, by this many seconds.
    pub(crate) fn delayed(mut self, rank: usize, from: usize, seconds: i64) -> Self {
        for entry in &mut self.entries(rank)[from..] {
            for key in ["time_created_ns", "time_discovered_completed_ns"] {
                entry[key] = json!(entry[key].as_i64().map(|time| time + seconds * 1_000_000_000));
            }
        }
        self
    }

    /// A pickle for each rank that has a dump.
    pub(crate) fn files(&self, prefix: &str) -> Files {
        let file = |(rank, dump): (usize, &Option<Value>)| {
            Some((format!("{prefix}{rank}"), job_simulator::pickle(dump.as_ref()?)))
        };
        self.0.iter().enumerate().filter_map(file).collect()
    }

    pub(crate) fn job(&self) -> Job {
        let dumps = (0..).zip(&self.0);
        Job::from_bytes(
            dumps.filter_map(|(rank, dump)| Some((Rank(rank), dump.as_ref()?.to_string()))),
        )
        .unwrap()
    }

    /// The verdict, which must be the same from JSON, from a pickle, and in any order of files.
    pub(crate) fn verdict(&self) -> String {
        let dumps = || {
            self.0
                .iter()
                .enumerate()
                .filter_map(|(rank, dump)| Some((Rank(rank as u32), dump.as_ref()?)))
        };
        let from_json = summary(
            &Job::from_bytes(dumps().map(|(rank, dump)| (rank, dump.to_string()))).unwrap(),
        );
        let from_pickle = summary(
            &Job::from_bytes(dumps().rev().map(|(rank, dump)| (rank, job_simulator::pickle(dump))))
                .unwrap(),
        );
        assert_eq!(from_json, from_pickle);
        from_json
    }
}

/// Each one's path and contents.
pub(crate) type Files = Vec<(String, Vec<u8>)>;

/// Writes files into a folder, and loads that.
pub(crate) fn load_files(
    files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
    set: impl FnOnce(&mut LoadOptions),
) -> Result<Job, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name.as_ref());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let mut options = LoadOptions::default();
    set(&mut options);
    Job::load(folder.path(), &options, |_| ControlFlow::Continue(()))
}

/// As in `hang StuckRank 2 ?3 world#4`: the first finding's kind, the culprits, the candidates and the place.
pub(crate) fn summary(job: &Job) -> String {
    let diagnosis = diagnose(job);
    let mut candidates = diagnosis.candidates.clone();
    candidates.sort_unstable();
    let first = diagnosis.findings.first();
    let words = [
        Some(diagnosis.verdict.name().to_owned()),
        first.map(|first| format!("{:?}", first.kind)),
        Some(ranges(&diagnosis.culprits)),
        (!candidates.is_empty()).then(|| format!("?{}", ranges(&candidates))),
        first.and_then(|first| Some(format!("{}#{}", first.group()?.name, first.seq()?))),
    ];
    words.into_iter().flatten().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

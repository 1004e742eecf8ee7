//! Several files of one side, as one.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::{Origin, Results, RunId, Shard};

/// Why results cannot be joined.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{first} and {second} {cause}")]
#[non_exhaustive]
pub struct MergeError {
    /// The name of one part.
    pub first: String,
    /// That of the part which does not go with it.
    pub second: String,
    cause: String,
}

/// A name for errors, and its results.
type Part<'a> = (&'a str, &'a Results);

impl Results {
    /// Joins the shards of one side, or repeats of the same runs. Each part comes with a name for
    /// errors. A shard that is lacking becomes an error in the results.
    ///
    /// Values that were a pair still are, if the other side's parts are merged likewise. Parts with
    /// no [`Origin`] must then be in the same order.
    pub fn merge<'a>(parts: impl IntoIterator<Item = Part<'a>>) -> Result<Self, MergeError> {
        let mut parts: Vec<Part> = parts.into_iter().collect();
        parts.sort_by_key(|(_, part)| {
            part.origins().first().map(|origin| (origin.shard, &origin.started))
        });
        check_conflicts(&parts)?;
        let shards = BTreeSet::from_iter(parts.iter().flat_map(|(_, part)| shards_of(part)));
        let mut merged = Self::default();
        for (index, part) in parts.iter().enumerate() {
            // A shard's runs get the same numbers whichever other shards are there.
            let (slot, slots) =
                match (Vec::from_iter(shards_of(part.1)).as_slice(), shards.len() == parts.len()) {
                    (&[shard], true) => (u64::from(shard.index() - 1), u64::from(shard.count())),
                    _ => (index as u64, parts.len() as u64),
                };
            merged
                .append(part.1, |run| RunId(run.0.wrapping_mul(slots).wrapping_add(slot)))
                .map_err(|(graphs, cause)| {
                    let owner = parts.iter().find(|(_, other)| {
                        other.trace(graphs).is_some() || other.runnable(graphs).is_some()
                    });
                    MergeError::new(owner.unwrap_or(part), part, format!("disagree: {cause}"))
                })?;
        }
        for shard in merged.lacking_shards() {
            merged.add_error(format!("Shard {shard}{NOT_MERGED}"));
        }
        Ok(merged)
    }

    /// Adds later runs of the same side, whose numbers then start at `first_run`. What does not
    /// fit, such as a trace in other units, becomes an error.
    pub fn extend_with(&mut self, later: &Self, first_run: u64) {
        if let Err((_, cause)) = self.append(later, |run| RunId(run.0 + first_run)) {
            self.add_error(cause);
        }
    }

    /// The values of one trace, and nothing else but how often they were looked at.
    pub fn only(&self, graphs: &[String]) -> Self {
        let mut only = Self::default();
        if let Some(series) = self.trace(graphs) {
            let (values, remarks) = (series.values(), series.remarks().clone());
            // They were let in once already.
            let _ = only.add_values(graphs, series.units(), values, series.runs(), None, remarks);
        }
        only.allow_for_looks(self.looks());
        only
    }

    /// If these are the results of shards: the others of their set.
    pub fn lacking_shards(&self) -> Vec<Shard> {
        let shards = shards_of(self);
        let count = shards.first().map_or(0, |shard| shard.count());
        let all = (1..=count).filter_map(|index| Shard::new(index, count).ok());
        all.filter(|shard| !shards.contains(shard)).collect()
    }

    fn append<'a>(
        &mut self,
        part: &'a Self,
        renumber: impl Fn(RunId) -> RunId,
    ) -> Result<(), (&'a [String], String)> {
        part.planned().iter().for_each(|trace| self.plan_trace(&trace.graphs, &trace.units));
        for series in part.traces() {
            let runs =
                series.runs().map(|runs| Vec::from_iter(runs.iter().copied().map(&renumber)));
            let stddev = series.reported_stddev().map(str::to_owned);
            self.add_values(
                series.graphs(),
                series.units(),
                series.values(),
                runs.as_deref(),
                stddev,
                series.remarks().clone(),
            )
            .map_err(|cause| (series.graphs(), cause))?;
        }
        for theirs in part.runnables() {
            let ours = self.runnable_mut(&theirs.graphs, theirs.timeout);
            if !ours.durations.is_empty() && ours.ran_together != theirs.ran_together {
                let name = theirs.graphs.join("/");
                let cause =
                    format!("the sides of {name} ran together in one, and in turn in the other");
                return Err((&theirs.graphs, cause));
            }
            ours.durations.extend(&theirs.durations);
            ours.failures += theirs.failures;
            ours.ran_together = theirs.ran_together;
        }
        self.allow_for_looks(part.looks());
        part.notes().iter().for_each(|note| self.add_note(note));
        self.add_retries(part.retries());
        // What an earlier merge lacked is worked out afresh.
        part.errors()
            .iter()
            .filter(|error| !error.ends_with(NOT_MERGED))
            .for_each(|error| self.add_error(error));
        part.origins().iter().for_each(|origin| self.add_origin(origin.clone()));
        Ok(())
    }
}

const NOT_MERGED: &str = " was not among the merged files, so its traces are lacking.";

fn shards_of(results: &Results) -> BTreeSet<Shard> {
    results.origins().iter().filter_map(|origin| origin.shard).collect()
}

/// What no two parts may have in common.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    Shard(u32),
    Invocation(&'a str, &'a str, &'a [(String, String)]),
    /// A digest of the values, for files that say no more.
    Values(u64),
}

fn check_conflicts(parts: &[Part]) -> Result<(), MergeError> {
    let (mut owners, mut first) = (HashMap::new(), None);
    for (place, part @ (_, results)) in parts.iter().enumerate() {
        for origin in results.origins() {
            let (owner, model) = *first.get_or_insert((place, origin));
            if let Some(cause) = disagreement(model, origin).filter(|_| owner != place) {
                return Err(MergeError::new(&parts[owner], part, cause));
            }
        }
        for identity in identities(results) {
            let cause = match identity {
                Identity::Shard(_) => "hold the same shard",
                _ => "hold the same runs",
            };
            let is_a_hint = matches!(identity, Identity::Values(_));
            let earlier: &mut Vec<usize> = owners.entry(identity).or_default();
            let is_same =
                |&&owner: &&usize| owner != place && (!is_a_hint || parts[owner].1 == *results);
            if let Some(&owner) = earlier.iter().find(is_same) {
                return Err(MergeError::new(&parts[owner], part, cause));
            }
            earlier.push(place);
        }
    }
    Ok(())
}

fn disagreement(a: &Origin, b: &Origin) -> Option<&'static str> {
    if a.role != b.role {
        Some("are of different sides; merge each side by itself")
    } else if a.shard.map(Shard::count) != b.shard.map(Shard::count) {
        Some("were not split into the same number of shards")
    } else {
        (a.shard.is_some() && a.shard_set != b.shard_set)
            .then_some("are shards of different suites, binaries or flags")
    }
}

fn identities(results: &Results) -> impl Iterator<Item = Identity<'_>> {
    let of_origins = results.origins().iter().map(|Origin { shard, started, machine, .. }| {
        shard.map_or(Identity::Invocation(started, &machine.host, &machine.facts), |shard| {
            Identity::Shard(shard.index())
        })
    });
    let mut digest = DefaultHasher::new();
    for series in results.traces() {
        series.graphs().hash(&mut digest);
        series.values().iter().for_each(|value| value.to_bits().hash(&mut digest));
    }
    results.runnables().iter().for_each(|times| times.durations.hash(&mut digest));
    of_origins.chain((!results.traces().is_empty()).then(|| Identity::Values(digest.finish())))
}

impl MergeError {
    fn new(first: &Part, second: &Part, cause: impl Into<String>) -> Self {
        Self { first: first.0.to_owned(), second: second.0.to_owned(), cause: cause.into() }
    }
}

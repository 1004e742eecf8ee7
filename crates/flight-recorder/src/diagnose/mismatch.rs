//! The earliest collective in each group whose ranks disagree on operation, sizes or types.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use rustc_hash::{FxHashMap, FxHashSet};

use super::twins::Twins;
use super::{Blame, Finding, Kind, numbering, tie};
use crate::model::{GroupId, Role};
use crate::{Entry, Job, Rank, name_ranks};

/// Each round sets aside the culprits so far, and looks at all entries again.
const ROUNDS: usize = 4;
const KINDS: [Kind; 3] = [Kind::OperationMismatch, Kind::SizeMismatch, Kind::DtypeMismatch];

/// A sequence number, and how many of its batch follow.
type Place = (u32, u16);

pub(super) fn find<'a>(job: &'a Job, twins: &Twins) -> Vec<Finding<'a>> {
    let mut findings: Vec<Finding> = Vec::new();
    let (mut blamed, mut undecided) = (FxHashSet::default(), numbering::unreliable(job));

    for _ in 0..ROUNDS {
        let places = earliest_disputes(job, &blamed)
            .into_iter()
            .filter(|(group, _)| !undecided.contains(group));
        let mut disputes: Vec<Dispute> =
            places.filter_map(|(group, place)| Dispute::at(job, group, place, &blamed)).collect();
        if disputes.is_empty() {
            break;
        }
        // A clear case in one group often explains a tie in another.
        disputes.sort_by_key(|dispute| !dispute.has_majority());
        for dispute in disputes {
            if dispute.sides.iter().flatten().any(|entry| blamed.contains(&entry.rank())) {
                continue;
            }
            let finding = dispute.settle(job, twins);
            match finding.blame {
                Blame::Culprits => blamed.extend(finding.ranks.iter().copied()),
                _ => drop(undecided.insert(dispute.sides[0][0].site().group)),
            }
            findings.push(finding);
        }
    }
    findings.retain(|finding| {
        finding.blame == Blame::Culprits || !finding.ranks.iter().any(|rank| blamed.contains(rank))
    });
    findings
}

fn earliest_disputes(job: &Job, ignored: &FxHashSet<Rank>) -> BTreeMap<GroupId, Place> {
    let mut agreed: Vec<Agreed> = job.groups.iter().map(|_| Agreed::default()).collect();
    let mut earliest = BTreeMap::new();
    for dump in job.dumps.iter().filter(|dump| !ignored.contains(&dump.rank)) {
        let sites: Vec<_> = (dump.sites.iter())
            .map(|site| {
                (site.role == Role::Collective).then_some((site.group, site.call.signature.parts()))
            })
            .collect();
        for record in &dump.records {
            let Some((group, own)) = &sites[record.site as usize] else { continue };
            let place = (record.seq, record.later_in_batch);
            if !agreed[group.0 as usize].accepts(place, own) {
                earliest
                    .entry(*group)
                    .and_modify(|first: &mut Place| *first = place.min(*first))
                    .or_insert(place);
            }
        }
    }
    earliest
}

type Terms = [Option<NonZeroU64>; 3];

/// What the members so far have said of each of a group's collectives.
#[derive(Default)]
struct Agreed {
    /// In the order first seen. Members go through them in that order too, which spares the look-up.
    terms: Vec<(Place, Terms)>,
    next: usize,
    indexes: FxHashMap<Place, usize>,
}

impl Agreed {
    fn accepts(&mut self, place: Place, own: &Terms) -> bool {
        if self.terms.get(self.next).is_none_or(|(expected, _)| *expected != place) {
            self.next = *self.indexes.entry(place).or_insert(self.terms.len());
            if self.next == self.terms.len() {
                self.terms.push((place, *own));
            }
        }
        let (_, agreed) = &mut self.terms[self.next];
        self.next += 1;
        agreed == own
            || agreed
                .iter_mut()
                .zip(own)
                .all(|(agreed, own)| own.is_none_or(|own| *agreed.get_or_insert(own) == own))
    }
}

struct Dispute<'a> {
    kind: Kind,
    /// Entries that agree with each other. The largest side is first.
    sides: Vec<Vec<Entry<'a>>>,
}

impl<'a> Dispute<'a> {
    fn at(
        job: &'a Job,
        group: GroupId,
        (seq, later): Place,
        ignored: &FxHashSet<Rank>,
    ) -> Option<Self> {
        let members = job.group(group).members.iter().filter(|rank| !ignored.contains(rank));
        let entries: Vec<Entry> =
            members.filter_map(|&rank| job.collective(rank, group, seq, later)).collect();
        KINDS.into_iter().enumerate().find_map(|(part, kind)| {
            let mut sides: FxHashMap<NonZeroU64, Vec<Entry>> = FxHashMap::default();
            for &entry in &entries {
                if let Some(digest) = entry.call().signature.parts()[part] {
                    sides.entry(digest).or_default().push(entry);
                }
            }
            let mut sides: Vec<_> = sides.into_values().collect();
            sides.sort_by_key(|side| (std::cmp::Reverse(side.len()), side[0].rank()));
            (sides.len() > 1).then_some(Self { kind, sides })
        })
    }

    fn has_majority(&self) -> bool {
        self.sides[0].len() > self.sides[1].len()
    }

    fn settle(&self, job: &'a Job, twins: &Twins) -> Finding<'a> {
        // Two ranks may share a fault, so they do not outvote a precedent.
        let is_contested = self.has_majority()
            && self.sides[0].len() == 2
            && tie::by_precedent(job, &self.sides).is_some_and(|right| right != 0);
        let (ruling, doubt) = match self.has_majority() {
            true if is_contested => {
                (None, " Every other call from that line agrees with the minority.")
            }
            true => (Some((0, "")), ""),
            false => (
                tie::right_side(job, &self.sides, twins),
                " No side has a majority, or a precedent.",
            ),
        };
        let (right, reason) = ruling.unwrap_or((0, doubt));
        let ranks_of = |side: &[Entry]| side.iter().map(|entry| entry.rank()).collect::<Vec<_>>();
        let wrong = || {
            self.sides.iter().enumerate().filter(|(side, _)| *side != right).map(|(_, side)| side)
        };
        let claims = self
            .sides
            .iter()
            .take(4)
            .map(|side| format!("{} called {}", name_ranks(&ranks_of(side)), side[0].call()));
        let expected = self.sides[right][0];
        let evidence = format!(
            "As collective #{} of {}, {}.{reason}",
            expected.seq(),
            expected.group(),
            claims.collect::<Vec<_>>().join(", but ")
        );

        let (blame, ranks, next_step) = match (ruling, self.kind) {
            (None, _) => (
                Blame::Candidates,
                self.sides.concat(),
                "Compare the two calls in the code. A larger TORCH_FR_BUFFER_SIZE would show which is the usual one.",
            ),
            (_, Kind::OperationMismatch) => (
                Blame::Culprits,
                wrong().flatten().copied().collect(),
                "Look for a branch that depends on the rank or its data, or for a rank that ran out of batches.",
            ),
            _ => (
                Blame::Culprits,
                wrong().flatten().copied().collect(),
                "Look at where that tensor is made, and at what differs in this rank's input or settings.",
            ),
        };
        let found = wrong().map(|side| side[0]).min_by_key(|entry| entry.rank());
        Finding::new(self.kind, blame, ranks_of(&ranks), evidence, next_step)
            .at(Some(expected), found)
    }
}

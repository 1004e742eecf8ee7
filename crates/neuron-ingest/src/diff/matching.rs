//! Finds each program of one run in the other.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::{Change, Match};
use crate::Program;
use crate::signature::Signature;

/// What compilers and frameworks call a program that its author did not name.
const DEFAULT_NAMES: [&str; 4] = ["file", "graph", "model", "SyncTensorsGraph"];

/// A program that has no match yet.
struct Single<'a> {
    program: &'a Program,
    signature: OnceCell<Option<Signature>>,
}

impl<'a> Single<'a> {
    /// Its NEFFs' UUIDs, or their digests. Any one of its ranks' is enough to know it by.
    fn contents(&self) -> Vec<Vec<u8>> {
        let identity = |neff: &crate::Neff| match &neff.header {
            Some(header) if header.uuid.is_some() => {
                Some([&header.uuid?[..], &header.name].concat())
            }
            _ => neff.contents().ok(),
        };
        self.program.neffs.iter().filter_map(identity).collect()
    }

    fn signature(&self) -> Option<&Signature> {
        self.signature
            .get_or_init(|| Signature::of(&self.program.neffs.first()?.file.path))
            .as_ref()
    }

    fn chosen_name(&self) -> Option<&'a str> {
        let is_default = DEFAULT_NAMES.contains(&&*self.program.plain_name);
        (!is_default).then_some(&self.program.name)
    }
}

struct Matcher<'a> {
    sides: [Vec<Option<Single<'a>>>; 2],
    changes: Vec<Change<'a>>,
}

pub(super) fn match_all<'a>(baseline: &'a [Program], candidate: &'a [Program]) -> Vec<Change<'a>> {
    let single = |program| Some(Single { program, signature: OnceCell::new() });
    let sides = [baseline, candidate].map(|programs| programs.iter().map(single).collect());
    let mut matcher = Matcher { sides, changes: Vec::new() };
    matcher.by(Match::Content, Single::contents);
    // Several programs may have one signature. Their names then tell them apart.
    matcher.by(Match::Signature, |it| it.signature().cloned().zip(it.chosen_name()));
    matcher.by(Match::Signature, |it| it.signature().cloned());
    matcher.by(Match::Name, Single::chosen_name);
    if baseline.len() == 1 && candidate.len() == 1 {
        matcher.by(Match::Alone, |_| Some(()));
    }

    let Matcher { sides: [baseline, candidate], mut changes } = matcher;
    let unmatched = |program: &'a Program| Change {
        name: &program.name,
        baseline: None,
        candidate: None,
        matched_by: None,
        has_other_signature: false,
    };
    let left = |side: Vec<Option<Single<'a>>>| side.into_iter().flatten().map(|it| it.program);
    changes.extend(left(baseline).map(|it| Change { baseline: Some(it), ..unmatched(it) }));
    changes.extend(left(candidate).map(|it| Change { candidate: Some(it), ..unmatched(it) }));
    changes
}

impl<'a> Matcher<'a> {
    /// Matches the programs that have a key which just one on each side has.
    fn by<Keys: IntoIterator<Item: Ord>>(
        &mut self,
        how: Match,
        keys_of: impl Fn(&Single<'a>) -> Keys,
    ) {
        if self.sides.iter().any(|side| side.iter().all(Option::is_none)) {
            return;
        }
        let mut owners = BTreeMap::<_, [Vec<usize>; 2]>::new();
        for (side, singles) in self.sides.iter().enumerate() {
            for (index, single) in singles.iter().enumerate() {
                for key in single.iter().flat_map(&keys_of) {
                    owners.entry(key).or_default()[side].push(index);
                }
            }
        }
        for [first, second] in owners.into_values() {
            let (&[first], &[second]) = (&first[..], &second[..]) else { continue };
            let [baseline, candidate] = &mut self.sides;
            let (Some(old), Some(new)) = (&baseline[first], &candidate[second]) else { continue };
            let differ =
                || old.signature().zip(new.signature()).is_some_and(|(old, new)| old != new);
            self.changes.push(Change {
                name: &old.program.name,
                baseline: Some(old.program),
                candidate: Some(new.program),
                matched_by: Some(how),
                has_other_signature: how != Match::Content && differ(),
            });
            baseline[first] = None;
            candidate[second] = None;
        }
    }
}

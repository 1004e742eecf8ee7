//! A whole bisection: the ends, the line between them, and the branches that merges bring in.

use result_tracker::Revision;

use crate::ends::{self, has_moved};
use crate::gap::Target;
use crate::pairs::Pairs;
use crate::search::Search;
use crate::{Bisection, Event, Finding, Lab, Measured, Options};

/// A branch that shows less of a merge's step did not cause it. The merge did.
const LEAST_SHARE_OF_MERGE: f64 = 0.5;

/// Finds the commit that made the second of `ends` differ from the first, either way.
pub fn bisect<L: Lab>(
    lab: &mut L,
    ends: [&Revision; 2],
    options: &Options,
) -> Result<Bisection, L::Error> {
    let mut bisection = ends::compare(lab, ends, options)?;
    let followed = bisection.followed.map(|place| &bisection.comparison.rows[place]);
    let Some(target) = followed.and_then(|row| Target::new(row, &bisection.ends)) else {
        return Ok(bisection);
    };
    lab.tell(Event::Following { row: &target.row });

    let line = lab.line(&ends[0].commit, &ends[1].commit)?;
    let Some(base) = line.first() else { return Ok(bisection) };
    let mut sides = bisection.ends.clone();
    if base.commit != ends[0].commit {
        match prove(lab, &line, &target, 0.0, options, &mut bisection)? {
            Some(pairs) => sides = pairs.sides,
            None => {
                return Ok(Bisection {
                    finding: Finding::NotSince(base.clone().into()),
                    ..bisection
                });
            }
        }
    }
    let mut search = Search::new(lab, &line, &sides, &target, options);
    bisection.finding = search.run()?;
    bisection.stretches = search.stretches();
    bisection.skipped.append(&mut search.skipped);
    while enter_branch(lab, &target, options, &mut bisection)? {}
    Ok(bisection)
}

/// If the culprit is a merge, looks for the step in what it merged. Says whether it is there.
fn enter_branch<L: Lab>(
    lab: &mut L,
    target: &Target,
    options: &Options,
    bisection: &mut Bisection,
) -> Result<bool, L::Error> {
    let (Finding::Step(step), Some(merge)) = (&bisection.finding, bisection.finding.culprit())
    else {
        return Ok(false);
    };
    let (step, merge) = (step.clone(), merge.clone());
    for parent in merge.parents.iter().filter(|parent| **parent != step.before.commit) {
        lab.tell(Event::Entering { merge: &merge });
        let line = lab.line(&step.before.commit, parent)?;
        let least = LEAST_SHARE_OF_MERGE * step.share.min(1.0);
        let Some(pairs) = prove(lab, &line, target, least, options, bisection)? else { continue };
        let mut search = Search::new(lab, &line, &pairs.sides, target, options);
        let finding = search.run()?;
        bisection.skipped.append(&mut search.skipped);
        if let Finding::Step(mut inner) = finding {
            inner.merges = [step.merges, vec![merge]].concat();
            bisection.finding = Finding::Step(inner);
            return Ok(true);
        }
    }
    Ok(false)
}

/// The runs of a line's ends, if they show at least the share `least` of the change.
fn prove<L: Lab>(
    lab: &mut L,
    line: &[Revision],
    target: &Target,
    least: f64,
    options: &Options,
    bisection: &mut Bisection,
) -> Result<Option<Pairs>, L::Error> {
    let [old, .., new] = line else { return Ok(None) };
    let mut pairs = Pairs::new(target.rounds().max(6), options);
    while !pairs.is_full() {
        lab.tell(Event::Rechecking { old, new });
        if let Measured::Unusable(commit, cause) =
            pairs.add_look(lab, [old, new], Some(&target.row.graphs))?
        {
            let commit = if commit == old.commit { old } else { new };
            lab.tell(Event::Skipped { commit, cause: &cause });
            bisection.skipped.push((commit.clone(), cause));
            break;
        }
        let estimate = target.estimate(&target.shares(&pairs.sides[0], &pairs.sides[1]));
        if estimate.is_ruled_out() || estimate.share + 3.0 * estimate.error < least {
            break;
        } else if estimate.share > least
            && pairs.row(&target.row).is_some_and(|row| has_moved(&row))
        {
            return Ok(Some(pairs));
        }
    }
    Ok(None)
}

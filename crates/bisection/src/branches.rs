//! A whole bisection: the ends, the line between them, and the branches that merges bring in.

use result_compare::Row;
use result_tracker::{Results, Revision};

use crate::ends::{self, has_moved};
use crate::gap::{Estimate, LEAST_SHARE, Target};
use crate::pairs::Pairs;
use crate::search::Search;
use crate::{Bisection, Event, Finding, Lab, Measured, Options, Stretch};

/// A branch, or what follows a revert, that shows less of a step did not cause it.
const LEAST_SHARE_OF_STEP: f64 = 0.5;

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

    let mut line = lab.line(&ends[0].commit, &ends[1].commit)?;
    let Some(base) = line.first().cloned() else { return Ok(bisection) };
    let mut part = Part { sides: bisection.ends.clone(), target: target.clone(), share: 1.0 };
    if base.commit != ends[0].commit {
        let Some(since_base) =
            prove(lab, &line, &target, |_| LEAST_SHARE, options, &mut bisection)?
        else {
            return Ok(Bisection { finding: Finding::NotSince(base.into()), ..bisection });
        };
        bisection.on_good_branch = Some((base, 1.0 - since_base.share));
        part = since_base;
    }
    loop {
        (bisection.finding, bisection.stretches) =
            part.search(lab, &line, options, &mut bisection.skipped)?;
        // A change that was reverted is not why the bad commit differs, though it looks the same.
        let Some(revert) =
            bisection.finding.culprit().and_then(|culprit| revert_of(culprit, &line))
        else {
            break;
        };
        line.drain(..revert);
        match prove(lab, &line, &target, |_| LEAST_SHARE_OF_STEP, options, &mut bisection)? {
            Some(since_revert) => part = since_revert,
            None => break,
        }
    }
    while enter_branch(lab, &target, options, &mut bisection)? {}
    Ok(bisection)
}

/// A line whose ends are shown to differ.
struct Part {
    sides: [Results; 2],
    target: Target,
    /// How much of the whole change that is.
    share: f64,
}

impl Part {
    /// The shares that it returns are of the whole change.
    fn search<L: Lab>(
        &self,
        lab: &mut L,
        line: &[Revision],
        options: &Options,
        skipped: &mut Vec<(Revision, String)>,
    ) -> Result<(Finding, Vec<Stretch>), L::Error> {
        let mut search = Search::new(lab, line, &self.sides, &self.target, options);
        let (mut finding, mut stretches) = (search.run()?, search.stretches());
        skipped.append(&mut search.skipped);
        if let Finding::Step(step) = &mut finding {
            step.share *= self.share;
        }
        for stretch in &mut stretches {
            stretch.share *= self.share;
            stretch.error *= self.share;
        }
        Ok((finding, stretches))
    }
}

/// The place of a later commit that git, or a person, has titled as the revert of `culprit`.
fn revert_of(culprit: &Revision, line: &[Revision]) -> Option<usize> {
    let subject = culprit.subject.as_ref().filter(|subject| !subject.is_empty())?;
    let reverts = |own: &str| own.to_lowercase().starts_with("revert") && own.contains(subject);
    let mut later = line.iter().enumerate().skip_while(|(_, commit)| *commit != culprit).skip(1);
    later.find(|(_, commit)| commit.subject.as_deref().is_some_and(reverts)).map(|(place, _)| place)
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
    // The same added time is a smaller part of a branch that left before a speed-up.
    let least = |branch: &Row| {
        let [at_merge, at_base] =
            [&step.row, branch].map(|row| row.baseline.map_or(1.0, |it| it.level.abs()));
        LEAST_SHARE_OF_STEP
            * step.share.min(1.0)
            * (at_merge / at_base).min(at_base / at_merge).clamp(0.1, 1.0)
    };
    for parent in merge.parents.iter().filter(|parent| **parent != step.before.commit) {
        lab.tell(Event::Entering { merge: &merge });
        let line = lab.line(&step.before.commit, parent)?;
        let Some(branch) = prove(lab, &line, target, least, options, bisection)? else { continue };
        if let (Finding::Step(mut inner), _) =
            branch.search(lab, &line, options, &mut bisection.skipped)?
        {
            inner.merges = [step.merges, vec![merge]].concat();
            bisection.finding = Finding::Step(inner);
            return Ok(true);
        }
    }
    Ok(false)
}

/// Runs a line's ends until they show the share of the whole change that `least` asks of their row,
/// or show that they do not.
fn prove<L: Lab>(
    lab: &mut L,
    line: &[Revision],
    target: &Target,
    least: impl Fn(&Row) -> f64,
    options: &Options,
    bisection: &mut Bisection,
) -> Result<Option<Part>, L::Error> {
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
        let Some(row) = pairs.row(&target.row) else { break };
        let Estimate { share, error } =
            target.estimate(&target.shares(&pairs.sides[0], &pairs.sides[1]));
        let least = Some(least(&row)).filter(|least| least.is_finite()).unwrap_or(LEAST_SHARE);
        if share + 3.0 * error < least {
            break;
        } else if share > least && has_moved(&row) {
            return Ok(Target::new(&row, &pairs.sides).map(|target| Part {
                sides: pairs.sides,
                target,
                share,
            }));
        }
    }
    Ok(None)
}

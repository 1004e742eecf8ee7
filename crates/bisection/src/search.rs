//! The search along one line of commits, whose ends are known to differ.

use std::collections::BTreeSet;

use result_tracker::{Results, Revision};

use crate::ends::has_moved;
use crate::gap::{Gap, Target};
use crate::pairs::Pairs;
use crate::{Event, Finding, Lab, Measured, Options, Step, Stretch, probe};

/// With this chance of holding the step, a gap is cut in two.
const SURE_ENOUGH: f64 = 0.85;
/// The chance that the candidates of a search that gives up must have together.
const COVERED: f64 = 0.95;
/// It gives up after so many measurements for each halving that the line needs, and two more.
const TURNS_PER_HALVING: u32 = 12;

pub(crate) struct Search<'a, L> {
    lab: &'a mut L,
    line: &'a [Revision],
    target: &'a Target,
    options: &'a Options,
    /// In order, covering the line.
    gaps: Vec<Gap>,
    /// Places that cannot be measured.
    broken: BTreeSet<usize>,
    /// Places whose values are far outside the ends', as under a change that was later taken back.
    /// If it is `None`, such commits count like any other.
    excursions: Option<BTreeSet<usize>>,
    pub(crate) skipped: Vec<(Revision, String)>,
}

impl<'a, L: Lab> Search<'a, L> {
    /// `ends` are the results of the line's first commit and of its last.
    pub(crate) fn new(
        lab: &'a mut L,
        line: &'a [Revision],
        ends: &[Results; 2],
        target: &'a Target,
        options: &'a Options,
    ) -> Self {
        Self {
            lab,
            line,
            target,
            options,
            gaps: vec![Gap::new(0, line.len() - 1, target.shares(&ends[0], &ends[1]))],
            broken: BTreeSet::new(),
            excursions: Some(BTreeSet::new()),
            skipped: Vec::new(),
        }
    }

    pub(crate) fn run(&mut self) -> Result<Finding, L::Error> {
        let mut has_started_over = false;
        let mut turns_left = TURNS_PER_HALVING * (self.line.len().ilog2() + 3);
        while turns_left > 0 {
            let skipped = self.skipped.len();
            match self.likeliest() {
                None if has_started_over => return Ok(Finding::Spread(self.line[1..].to_vec())),
                // The parts do not add up if the machine was disturbed for a whole measurement.
                None => {
                    self.gaps
                        .iter_mut()
                        .for_each(|gap| *gap = Gap::new(gap.from, gap.to, Vec::new()));
                    has_started_over = true;
                }
                Some((place, false)) => self.recheck(place)?,
                Some((place, true)) => match self.next_probe(place) {
                    Some(middle) => self.cut(place, middle)?,
                    None if self.gaps[place].fresh.as_ref().is_some_and(Pairs::is_full) => break,
                    None => {
                        if let Some(step) = self.confirm(place)? {
                            return Ok(Finding::Step(step.into()));
                        }
                    }
                },
            }
            turns_left -= u32::from(self.skipped.len() == skipped);
        }
        Ok(Finding::Unconfirmed(self.likely_commits()))
    }

    /// The place of the gap to work on, and whether it is likely enough to go into.
    /// Nothing, if none can hold a step.
    fn likeliest(&self) -> Option<(usize, bool)> {
        if let Some(place) = self.gaps.iter().position(|gap| gap.shares.is_empty()) {
            return Some((place, false));
        }
        let estimates =
            Vec::from_iter(self.gaps.iter().map(|gap| self.target.estimate(&gap.shares)));
        let proven = (0..self.gaps.len()).filter(|&place| estimates[place].is_proven());
        // Of several steps, the largest is the answer.
        if let Some(place) =
            proven.max_by(|&a, &b| estimates[a].share.total_cmp(&estimates[b].share))
        {
            return Some((place, true));
        }
        let (place, chance) =
            self.by_chance().into_iter().find(|(it, _)| !estimates[*it].is_ruled_out())?;
        Some((place, chance >= SURE_ENOUGH && estimates[place].share > estimates[place].error))
    }

    /// Each gap's place and its chance of holding the step, the likeliest first.
    fn by_chance(&self) -> Vec<(usize, f64)> {
        let weights = Vec::from_iter(self.gaps.iter().map(|gap| gap.weight(self.target)));
        let most = weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let total: f64 = weights.iter().map(|weight| (weight - most).exp()).sum();
        let mut chances =
            Vec::from_iter(weights.iter().map(|it| (it - most).exp() / total).enumerate());
        chances.sort_by(|a, b| b.1.total_cmp(&a.1));
        chances
    }

    fn likely_commits(&self) -> Vec<Revision> {
        let (mut from, mut to, mut covered) = (usize::MAX, 0, 0.0);
        for (place, chance) in self.by_chance() {
            from = from.min(self.gaps[place].from);
            to = to.max(self.gaps[place].to);
            covered += chance;
            if covered >= COVERED {
                break;
            }
        }
        self.line[from + 1..=to].to_vec()
    }

    fn next_probe(&mut self, place: usize) -> Option<usize> {
        let Gap { from, to, .. } = self.gaps[place];
        if let Some(excursions) =
            self.excursions.as_ref().filter(|it| it.range(from..to).next().is_some())
        {
            let beside = probe::next(from, to, &(excursions | &self.broken), true);
            if beside.is_some() {
                return beside;
            }
            // The step is among them, so it was only partly taken back.
            self.excursions = None;
        }
        probe::next(from, to, &self.broken, false)
    }

    /// Measures a commit in the same rounds as both ends of its gap.
    fn cut(&mut self, place: usize, middle: usize) -> Result<(), L::Error> {
        let Gap { from, to, .. } = self.gaps[place];
        self.lab.tell(Event::Trying { commit: &self.line[middle], among: to - from });
        let Some(sides) = self.measure(&[from, middle, to])? else { return Ok(()) };
        let shares = [0, 1].map(|first| self.target.shares(&sides[first], &sides[first + 1]));
        if shares.iter().any(|shares| shares.len() < 2) {
            self.skip(middle, format!("it gives no values for {}", self.target.row.name()));
        } else if let Some(excursions) = &mut self.excursions
            && shares.iter().any(|shares| self.target.estimate(shares).is_reversal())
        {
            excursions.insert(middle);
        } else {
            let halves = self.gaps[place].halves(middle, shares, self.target);
            self.gaps.splice(place..=place, halves);
        }
        Ok(())
    }

    fn recheck(&mut self, place: usize) -> Result<(), L::Error> {
        let Gap { from, to, .. } = self.gaps[place];
        self.lab.tell(Event::Rechecking { old: &self.line[from], new: &self.line[to] });
        if let Some(sides) = self.measure(&[from, to])? {
            self.gaps[place].shares.extend(self.target.shares(&sides[0], &sides[1]));
        }
        Ok(())
    }

    /// Takes the gap's fresh runs to their next look.
    fn confirm(&mut self, place: usize) -> Result<Option<Step>, L::Error> {
        let (gap, target) = (&mut self.gaps[place], self.target);
        let (old, new) = (&self.line[gap.from], &self.line[gap.to]);
        self.lab.tell(Event::Confirming { old, new });
        let fresh =
            gap.fresh.get_or_insert_with(|| Pairs::new(target.rounds().max(10), self.options));
        if let Measured::Sides(sides) =
            fresh.add_look(self.lab, [old, new], Some(&target.row.graphs))?
        {
            gap.shares.extend(target.shares(&sides[0], &sides[1]));
        }
        let shares = target.shares(&fresh.sides[0], &fresh.sides[1]);
        let estimate = target.estimate(&shares);
        if estimate.is_ruled_out() {
            gap.shares = shares;
            return Ok(None);
        }
        let row = fresh.row(&target.row).filter(|row| has_moved(row) && estimate.share > 0.0);
        Ok(row.map(|row| Step {
            before: old.clone(),
            candidates: self.line[gap.from + 1..=gap.to].to_vec(),
            row,
            share: estimate.share,
            merges: Vec::new(),
        }))
    }

    /// Nothing, if a commit proves unusable.
    fn measure(&mut self, places: &[usize]) -> Result<Option<Vec<Results>>, L::Error> {
        let commits = Vec::from_iter(places.iter().map(|&place| &self.line[place]));
        match self.lab.measure(&commits, self.target.rounds(), Some(&self.target.row.graphs))? {
            Measured::Sides(sides) => Ok(Some(sides)),
            // An end of a gap has run before, so its failure is a passing one.
            Measured::Unusable(commit, cause) => {
                if let [_, middle, _] = *places
                    && self.line[middle].commit == commit
                {
                    self.skip(middle, cause);
                }
                Ok(None)
            }
        }
    }

    fn skip(&mut self, place: usize, cause: String) {
        self.lab.tell(Event::Skipped { commit: &self.line[place], cause: &cause });
        self.broken.insert(place);
        self.skipped.push((self.line[place].clone(), cause));
    }

    pub(crate) fn stretches(&self) -> Vec<Stretch> {
        let stretch = |gap: &Gap| {
            let estimate = self.target.estimate(&gap.shares);
            Stretch {
                from: self.line[gap.from].clone(),
                to: self.line[gap.to].clone(),
                commits: gap.to - gap.from,
                share: estimate.share,
                error: estimate.error,
                has_change: estimate.is_proven(),
                pairs: gap.shares.len(),
            }
        };
        self.gaps.iter().filter(|gap| gap.shares.len() >= 2).map(stretch).collect()
    }
}

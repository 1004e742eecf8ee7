use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use bisection::{Bisection, Lab, Measured, Options, bisect};
use result_tracker::{Results, Revision, RunId, Sample};

/// Commits are numbered so that parents come first.
pub(crate) struct World {
    pub(crate) costs: Vec<f64>,
    pub(crate) parents: Vec<Vec<usize>>,
    pub(crate) subjects: BTreeMap<usize, &'static str>,
    pub(crate) broken: BTreeSet<usize>,
    /// The standard deviation of a run's logarithm.
    pub(crate) noise: f64,
    /// In this measurement, from 1, the middle side is a fifth slower throughout.
    pub(crate) disturbed: Option<usize>,
    pub(crate) runs: usize,
    pub(crate) built: BTreeSet<usize>,
    measurements: usize,
    random: fastrand::Rng,
}

impl World {
    pub(crate) fn line(commits: usize, cost: impl Fn(usize) -> f64, noise: f64, seed: u64) -> Self {
        Self {
            costs: (0..commits).map(cost).collect(),
            parents: (0..commits).map(|commit| Vec::from_iter(commit.checked_sub(1))).collect(),
            subjects: BTreeMap::new(),
            broken: BTreeSet::new(),
            noise,
            disturbed: None,
            runs: 0,
            built: BTreeSet::new(),
            measurements: 0,
            random: fastrand::Rng::with_seed(seed),
        }
    }

    pub(crate) fn bisect(&mut self) -> Bisection {
        self.bisect_from(0)
    }

    pub(crate) fn bisect_from(&mut self, good: usize) -> Bisection {
        let (good, bad) = (self.revision(good), self.revision(self.costs.len() - 1));
        bisect(self, [&good, &bad], &Options::default()).unwrap()
    }

    fn revision(&self, commit: usize) -> Revision {
        let mut revision =
            Revision::new(&commit.to_string(), None, self.subjects.get(&commit).copied());
        revision.parents = self.parents[commit].iter().map(usize::to_string).collect();
        revision
    }

    fn ancestors(&self, commit: usize) -> BTreeSet<usize> {
        let mut found = BTreeSet::from([commit]);
        for earlier in (0..=commit).rev() {
            if found.contains(&earlier) {
                found.extend(&self.parents[earlier]);
            }
        }
        found
    }

    fn time(&mut self, commit: usize) -> f64 {
        let (radius, angle) = (1.0 - self.random.f64(), self.random.f64());
        let normal = (-2.0 * radius.ln()).sqrt() * (std::f64::consts::TAU * angle).cos();
        self.runs += 1;
        // The machine slows by 1% in every 20 runs.
        self.costs[commit] * (1.0 + self.runs as f64 / 2000.0) * (self.noise * normal).exp()
    }
}

pub(crate) fn numbers(commits: &[Revision]) -> Vec<usize> {
    commits.iter().map(|revision| revision.commit.parse().unwrap()).collect()
}

pub(crate) fn culprit(found: &Bisection) -> Option<usize> {
    found.finding.culprit().map(|revision| revision.commit.parse().unwrap())
}

impl Lab for World {
    type Error = Infallible;

    fn line(&mut self, old: &str, new: &str) -> Result<Vec<Revision>, Infallible> {
        let [old, new] = [old, new].map(|commit| commit.parse().unwrap());
        let base = *(&self.ancestors(old) & &self.ancestors(new)).last().unwrap();
        let mut line = vec![new];
        while line[0] != base {
            let leads_there = |parent: &&usize| self.ancestors(**parent).contains(&base);
            line.insert(0, *self.parents[line[0]].iter().find(leads_there).unwrap());
        }
        Ok(line.into_iter().map(|commit| self.revision(commit)).collect())
    }

    fn measure(
        &mut self,
        commits: &[&Revision],
        rounds: u32,
        _: Option<&[String]>,
    ) -> Result<Measured, Infallible> {
        let commits = Vec::from_iter(commits.iter().map(|it| it.commit.parse::<usize>().unwrap()));
        self.built.extend(&commits);
        if let Some(broken) = commits.iter().find(|commit| self.broken.contains(commit)) {
            return Ok(Measured::Unusable(broken.to_string(), "it does not build".to_owned()));
        }
        self.measurements += 1;
        let mut sides = vec![Results::default(); commits.len()];
        for round in 0..rounds {
            let mut order = Vec::from_iter(0..commits.len());
            if round % 2 == 1 {
                order.reverse();
            }
            for side in order {
                let is_disturbed = side == 1 && self.disturbed == Some(self.measurements);
                let time = self.time(commits[side]) * if is_disturbed { 1.2 } else { 1.0 };
                sides[side].add_sample(
                    &["Parse".into()],
                    "ms",
                    Sample::new(RunId(round.into()), time),
                );
            }
        }
        Ok(Measured::Sides(sides))
    }
}

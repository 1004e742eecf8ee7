use std::collections::BTreeMap;

use crate::{Program, Summary};

/// A program in two runs. Its ranks are not independent samples, so a change is a plain ratio, with
/// no claim that it is more than noise.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change<'a> {
    /// The program's name.
    pub name: &'a str,
    /// The program in the first run, if it is there.
    pub baseline: Option<&'a Program>,
    /// Likewise in the second.
    pub candidate: Option<&'a Program>,
}

/// Matches the programs of two runs by name, in the order of those.
pub fn diff<'a>(baseline: &'a Summary, candidate: &'a Summary) -> Vec<Change<'a>> {
    let mut changes = BTreeMap::new();
    let unseen = |name| Change { name, baseline: None, candidate: None };
    for program in &baseline.programs {
        changes.entry(&program.name).or_insert(unseen(&program.name)).baseline = Some(program);
    }
    for program in &candidate.programs {
        changes.entry(&program.name).or_insert(unseen(&program.name)).candidate = Some(program);
    }
    changes.into_values().collect()
}

impl Change<'_> {
    /// The candidate's time over the baseline's.
    pub fn time_ratio(&self) -> Option<f64> {
        Some(self.candidate?.figures.seconds / self.baseline?.figures.seconds)
    }

    /// Whether it takes more than `percent` longer, or has gone and so cannot be said not to.
    pub fn fails(&self, percent: f64) -> bool {
        // The margin keeps exactly `percent` from failing by a rounding error.
        self.time_ratio()
            .map_or(self.candidate.is_none(), |ratio| ratio > 1.0 + percent / 100.0 + 1e-12)
    }

    /// How the two sides were not measured alike, each as a phrase.
    pub fn caveats(&self) -> Vec<String> {
        let Some((baseline, candidate)) = self.baseline.zip(self.candidate) else {
            return Vec::new();
        };
        let mut caveats = Vec::new();
        if baseline.is_replay != candidate.is_replay {
            caveats.push("only one side is a replay".to_owned());
        }
        if baseline.ranks.len() != candidate.ranks.len() {
            caveats.push(format!(
                "the sides have {} and {} ranks",
                baseline.ranks.len(),
                candidate.ranks.len()
            ));
        }
        let machines = [baseline, candidate]
            .map(|it| Vec::from_iter(it.instance_types.iter().cloned()).join(", "));
        if machines[0] != machines[1] && !machines.contains(&String::new()) {
            caveats.push(format!("the sides ran on {} and on {}", machines[0], machines[1]));
        }
        caveats
    }
}

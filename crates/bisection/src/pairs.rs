//! The runs of two commits, gathered from look to look.

use result_compare::{Comparison, GateRule, Pairing, Row, Settings, compare};
use result_tracker::{Results, Revision};

use crate::{Lab, Measured, Options};

#[derive(Clone)]
pub(crate) struct Pairs {
    pub(crate) sides: [Results; 2],
    /// How many were asked for. Some may have failed.
    rounds: u32,
    first_look: u32,
    rule: GateRule,
}

impl Pairs {
    pub(crate) fn new(first_look: u32, options: &Options) -> Self {
        let rule = GateRule::new(options.max_runs);
        Self {
            sides: Default::default(),
            rounds: 0,
            first_look: first_look.min(options.max_runs),
            rule,
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.rounds >= self.rule.max_runs
    }

    /// Runs up to the next look, and returns just those runs.
    pub(crate) fn add_look<L: Lab>(
        &mut self,
        lab: &mut L,
        commits: [&Revision; 2],
        trace: Option<&[String]>,
    ) -> Result<Measured, L::Error> {
        let next = self.rule.next_look(self.rounds.into()).unwrap_or(0) as u32;
        let look = if self.rounds == 0 { self.first_look } else { next };
        let measured = lab.measure(&commits, look - self.rounds, trace)?;
        if let Measured::Sides(later) = &measured {
            for (results, later) in self.sides.iter_mut().zip(later) {
                results.extend_with(later, self.rounds.into());
                results.allow_for_looks(self.rule.looks(self.first_look.into()));
            }
        }
        self.rounds = look;
        Ok(measured)
    }

    pub(crate) fn compared(&self, settings: &Settings) -> Comparison {
        compare(&self.sides[0], &self.sides[1], settings).expect("their runs are recorded")
    }

    /// One trace, as if there were no other. However small its change, it is not called unchanged.
    pub(crate) fn row(&self, followed: &Row) -> Option<Row> {
        let mut settings = Settings::new(Pairing::Paired);
        settings.tolerance = 0.0;
        settings.directions.extend(followed.change.direction.map(|it| (followed.name(), it)));
        let [old, new] = self.sides.each_ref().map(|side| side.only(&followed.graphs));
        compare(&old, &new, &settings).ok()?.rows.pop()
    }
}

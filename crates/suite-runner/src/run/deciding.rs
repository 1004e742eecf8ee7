//! The further runs that a gate asks for.

use std::collections::BTreeSet;

use result_compare::{GateRule, Settings};
use result_tracker::Results;

use super::reading::Readers;
use super::stopping::Tally;
use super::{Halt, Runner};
use crate::Event;
use crate::schedule::Gating;

impl Runner<'_> {
    /// All the jobs must have had their planned runs.
    pub(super) fn run_until_decided(&mut self, tallies: &mut [Tally]) {
        let Some(Gating { settings_for, rule }) = &self.schedule.gate else { return };
        let least_runs =
            self.schedule.jobs().filter(|job| job.may_repeat()).map(|job| job.planned_runs).min();
        let looks = least_runs.map_or(1, |runs| rule.looks(runs.into()));
        self.ledger.allow_for_looks(looks);
        let planned = self.ledger.sides().iter().flat_map(Results::planned);
        let traces = BTreeSet::from_iter(planned.map(|it| (it.graphs.join("/"), it.units.clone())));
        let settings = settings_for(&Vec::from_iter(traces));
        // The other shards' harnesses are taken to find as many.
        let shards = self.options.shard.map_or(1, |shard| shard.count() as usize);
        let found: usize = tallies.iter().map(|tally| tally.found_traces().count()).sum();
        let traces = self.schedule.traces_in_all_shards + found * shards;

        // A lost run fails the gate, whatever further runs show.
        for tally in tallies.iter_mut().filter(|tally| tally.job.may_repeat() && tally.lost == 0) {
            let ending = self.decide(tally, (&settings, traces), *rule, looks);
            self.report_lost_runs(tally);
            if ending.is_err() {
                if self.stop.is_none() {
                    self.ledger
                        .warn("the maximum total duration was reached before the gate had decided");
                }
                return;
            }
        }
    }

    /// `traces` counts all that the gate will judge on one candidate.
    fn decide(
        &mut self,
        tally: &mut Tally,
        (settings, traces): (&Settings, usize),
        rule: GateRule,
        looks: u32,
    ) -> Result<(), Halt> {
        let mut readers = Readers::of(tally.job);
        while let Some(next_look) = rule.next_look(tally.done) {
            // A journal may end between two looks.
            let is_look =
                !tally.has_extra_runs || rule.next_look(tally.done - 1) == Some(tally.done);
            if tally.lost > 0 || (is_look && !self.is_open(tally, settings, traces)) {
                break;
            }
            self.ledger.emit(Event::Undecided { runnable: tally.job, runs: tally.done, next_look });
            while tally.done < next_look && tally.lost == 0 {
                self.add_run(tally, &mut readers, Some(looks))?;
            }
        }
        Ok(())
    }

    fn is_open(&self, tally: &Tally, settings: &Settings, traces: usize) -> bool {
        let [baseline, candidates @ ..] = self.ledger.sides() else { return false };
        let family = traces * candidates.len();
        tally.live_traces().any(|graphs| {
            candidates
                .iter()
                .any(|candidate| GateRule::is_open([baseline, candidate], graphs, settings, family))
        })
    }
}

//! Which functions' costs moved between two sides.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

const FUNCTIONS_SHOWN: usize = 10;
/// A smaller move, as a share of all the baseline's instructions, explains nothing.
const LEAST_MOVE: f64 = 0.0005;

/// The instructions that each function ran itself, by its name.
pub type Costs = BTreeMap<String, u64>;

/// Where two sides' instructions differ.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Explanation {
    /// The runnable's name.
    pub runnable: String,
    /// What the two sides are called.
    pub sides: [String; 2],
    /// All the instructions of each.
    pub instructions: [u64; 2],
    /// Whether their harness chose different amounts of work, so that only shares compare.
    pub by_share: bool,
    /// Those that moved most, the furthest first.
    pub functions: Vec<FunctionChange>,
}

/// One function of an [`Explanation`].
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FunctionChange {
    /// Its name, demangled.
    pub name: String,
    /// Its own instructions on each side, without those of the functions that it calls.
    pub instructions: [u64; 2],
    /// What it adds, as a fraction of all the first side's instructions, or the change in its share.
    pub change: f64,
}

impl Explanation {
    /// Finds the functions that moved most from the first of `costs` to the second.
    pub fn new(runnable: String, sides: [String; 2], costs: [&Costs; 2], by_share: bool) -> Self {
        let total = |costs: &Costs| costs.values().copied().fold(0, u64::saturating_add);
        let totals = costs.map(total);
        let share = |count: u64, side: usize| {
            count as f64 / totals[if by_share { side } else { 0 }].max(1) as f64
        };
        let mut functions = Vec::new();
        for name in BTreeSet::from_iter(costs.into_iter().flat_map(Costs::keys)) {
            let [old, new] = costs.map(|side| side.get(name).copied().unwrap_or(0));
            let change = share(new, 1) - share(old, 0);
            if change.abs() >= LEAST_MOVE {
                functions.push(FunctionChange {
                    name: name.clone(),
                    instructions: [old, new],
                    change,
                });
            }
        }
        functions.sort_by(|a, b| b.change.abs().total_cmp(&a.change.abs()));
        functions.truncate(FUNCTIONS_SHOWN);
        Self { runnable, sides, instructions: totals, by_share, functions }
    }
}

//! What all traces of a run have in common: how slow the machine was, and how much each feels that.

use rayon::prelude::*;

use crate::robust::{biweight, consensus, median, quantile, spread};
use crate::series::Fit;

/// With fewer traces that have noise, a step in some could not be told from the machine.
const LEAST_TRACES: usize = 6;
/// With fewer at a commit, it says nothing of the machine.
const LEAST_PRESENT: usize = 3;
/// A trace that feels less than this share of the usual does not tell of the machine.
pub(crate) const LEAST_LOAD: f64 = 0.25;
/// How far loads are expected to lie from 1, before any is measured.
const LOAD_SPREAD: f64 = 0.5;
/// A witness with all the weight would seem to have endless noise, so no more than this counts.
const LARGEST_SHARE: f64 = 0.75;

/// A trace, on a scale where more is worse and 0.01 is 1%.
pub(crate) struct Scaled {
    pub(crate) commits: Vec<usize>,
    pub(crate) values: Vec<f64>,
    pub(crate) least_noise: f64,
    /// Whether the values are logarithms. Only those go with the machine's speed.
    pub(crate) is_logarithmic: bool,
    /// Whether it is a further quantity of another trace's benchmark, as `Copy/cpu_time` is. It
    /// shares that one's noise, so it is no second witness of the machine or of a step.
    pub(crate) is_echo: bool,
}

pub(crate) struct Machine {
    /// For each commit of the history. It is known up to a constant.
    pub(crate) slowness: Vec<f64>,
    /// Whether enough traces ran there to tell.
    pub(crate) is_known: Vec<bool>,
    /// For each trace, how much of that it feels. The usual is 1.
    pub(crate) loads: Vec<f64>,
    /// For each trace, the standard deviation of its own moves. An exact one has none.
    noises: Vec<f64>,
}

impl Scaled {
    /// Each move from one value to the next, with their commits.
    fn moves(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let pairs = self.commits.windows(2).zip(self.values.windows(2));
        pairs.map(|(commits, values)| (commits[0], commits[1], values[1] - values[0]))
    }
}

impl Machine {
    /// From how the traces move between commits, which their own steps disturb only once.
    pub(crate) fn of(traces: &[Scaled], commits: usize) -> Option<Self> {
        let noise = |trace: &Scaled| {
            let is_of_use = trace.is_logarithmic && trace.values.len() >= 4;
            if is_of_use { spread(trace.moves().map(|(.., size)| size)) } else { 0.0 }
        };
        let noises = Vec::from_par_iter(traces.par_iter().map(noise));
        let loads = Vec::from_iter(noises.iter().map(|&noise| f64::from(noise > 0.0)));
        let noisy = traces.iter().zip(&noises).filter(|(it, noise)| **noise > 0.0 && !it.is_echo);
        if noisy.count() < LEAST_TRACES {
            return None;
        }
        let mut machine =
            Self { slowness: vec![0.0; commits], is_known: vec![false; commits], loads, noises };
        for _ in 0..3 {
            machine.follow_moves(traces);
            machine.weigh_loads(traces, &[]);
        }
        machine.follow_moves(traces);
        Some(machine)
    }

    /// A trace's values without the machine's share.
    pub(crate) fn taken_from(&self, trace: &Scaled, place: usize) -> Vec<f64> {
        let pairs = trace.commits.iter().zip(&trace.values);
        pairs.map(|(&commit, value)| value - self.loads[place] * self.slowness[commit]).collect()
    }

    /// Moves across the commits `left_out` may be the code's, and say nothing of a load.
    pub(crate) fn weigh_loads(&mut self, traces: &[Scaled], left_out: &[usize]) {
        let weighed =
            traces.par_iter().zip(&self.loads).zip(&self.noises).map(|((trace, &load), &noise)| {
                if noise == 0.0 {
                    return (0.0, 0.0);
                }
                let counts =
                    |from: usize, to: usize| !left_out.iter().any(|&at| from < at && at <= to);
                let moves = trace.moves().filter(|&(from, to, _)| counts(from, to));
                let pairs =
                    moves.map(|(from, to, size)| (self.slowness[to] - self.slowness[from], size));
                load_of(&Vec::from_iter(pairs), load, noise)
            });
        let witnesses = self.witnesses(traces);
        (self.loads, self.noises) = weighed.unzip();
        // A witness pulls the machine towards itself, and so seems quieter than it is. Among few, it
        // would gain weight with each round, until its own noise passed for steps in the others.
        let weights: f64 = witnesses.iter().map(|(_, error)| error.powi(-2)).sum();
        for (place, error) in witnesses {
            let share = error.powi(-2) / weights;
            self.noises[place] /= 1.0 - share.min(LARGEST_SHARE);
        }
        let usual = median(self.loads.iter().copied().filter(|&load| load > LEAST_LOAD));
        if usual > 0.0 {
            self.loads.iter_mut().for_each(|load| *load /= usual);
            self.slowness.iter_mut().for_each(|slowness| *slowness *= usual);
        }
    }

    /// Adding up moves also adds up their errors. The traces' levels between steps put that right.
    pub(crate) fn settle(&mut self, traces: &[Scaled], fits: &[Fit]) {
        let mut measures = vec![Vec::new(); self.slowness.len()];
        for (place, error) in self.witnesses(traces) {
            let residuals = fits[place].residuals(&self.taken_from(&traces[place], place));
            for (&commit, residual) in traces[place].commits.iter().zip(residuals) {
                measures[commit]
                    .extend(residual.map(|residual| (residual / self.loads[place], error)));
            }
        }
        for (slowness, measures) in self.slowness.iter_mut().zip(measures) {
            if measures.len() >= LEAST_PRESENT {
                *slowness += consensus(&measures);
            }
        }
    }

    fn follow_moves(&mut self, traces: &[Scaled]) {
        // For each commit: where each trace was last, how far it has moved since, and the error of that.
        let mut moves = vec![Vec::new(); self.slowness.len()];
        for (place, error) in self.witnesses(traces) {
            for (from, to, size) in traces[place].moves() {
                moves[to].push((from, size / self.loads[place], error));
            }
        }
        for (commit, moves) in moves.into_iter().enumerate().skip(1) {
            let measures = Vec::from_iter(
                moves.iter().map(|&(from, size, error)| (self.slowness[from] + size, error)),
            );
            self.is_known[commit] = measures.len() >= LEAST_PRESENT;
            if self.is_known[commit] {
                self.slowness[commit] = consensus(&measures);
                // The first commit has no moves of its own.
                self.is_known[moves[0].0] = true;
            } else {
                self.slowness[commit] = self.slowness[commit - 1];
            }
        }
    }

    /// Whether a trace tells of the machine.
    pub(crate) fn is_witness(&self, traces: &[Scaled], place: usize) -> bool {
        self.loads[place] > LEAST_LOAD && !traces[place].is_echo
    }

    /// The place of each trace that tells of the machine, and its error in doing so. None is
    /// trusted so far that its own steps would pass for the machine's.
    fn witnesses(&self, traces: &[Scaled]) -> Vec<(usize, f64)> {
        let places = (0..self.loads.len()).filter(|&place| self.is_witness(traces, place));
        let errors =
            Vec::from_iter(places.map(|place| (place, self.noises[place] / self.loads[place])));
        let least = quantile(errors.iter().map(|(_, error)| *error), 0.3);
        errors.into_iter().map(|(place, error)| (place, error.max(least))).collect()
    }
}

/// How many traces there are, without the echoes.
pub(crate) fn own_count(traces: &[Scaled]) -> usize {
    traces.iter().filter(|trace| !trace.is_echo).count()
}

/// The slope of a trace's moves against the machine's, and the spread that is left.
fn load_of(pairs: &[(f64, f64)], mut load: f64, mut noise: f64) -> (f64, f64) {
    let least_noise = 0.01 * noise;
    for _ in 0..4 {
        noise = spread(pairs.iter().map(|(machine, own)| own - load * machine))
            .max(least_noise)
            .max(1e-6);
        let prior = (noise / LOAD_SPREAD).powi(2);
        let (mut products, mut squares) = (prior, prior);
        for &(machine, own) in pairs {
            // The load itself is not known exactly, which matters most in the largest moves.
            let weight = biweight((own - load * machine) / noise.hypot(0.1 * machine));
            products += weight * machine * own;
            squares += weight * machine * machine;
        }
        load = products / squares;
    }
    (load, noise)
}

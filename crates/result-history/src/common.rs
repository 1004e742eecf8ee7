//! Steps in what the traces have in common. Those that last may be the code, and must not be taken
//! out as the machine's.

use crate::machine::{LEAST_LOAD, Machine, Scaled, own_count};
use crate::robust::{median, quantile, spread};
use crate::series::{Event, Fit, Series};

/// The machine's usual moves are those over so many commits.
const LAG: usize = 8;
/// A lasting step is so many times nine in ten of those.
const BEYOND_USUAL: f64 = 2.0;
/// A move of so many standard deviations from one commit to the next is no jitter.
const BEYOND_JITTER: f64 = 4.0;
/// Fewer traces could lie on a line by chance.
const LEAST_ON_A_LINE: usize = 4;
/// A step is in every trace if it is in this share of those that feel the machine.
pub(crate) const NEARLY_ALL: f64 = 0.85;

/// A step of the machine's slowness.
#[derive(Clone, Copy)]
pub(crate) struct Common {
    /// Its places are those of commits.
    pub(crate) event: Event,
    /// Otherwise some traces stayed where they were, so it is the code of the others.
    pub(crate) is_in_all: bool,
}

/// The machine's slowness, where that is known.
pub(crate) struct Slowness {
    pub(crate) commits: Vec<usize>,
    pub(crate) values: Vec<f64>,
    pub(crate) fit: Fit,
}

impl Slowness {
    pub(crate) fn of(machine: &Machine) -> Self {
        let commits =
            Vec::from_iter((0..machine.slowness.len()).filter(|&commit| machine.is_known[commit]));
        let values = Vec::from_iter(commits.iter().map(|&commit| machine.slowness[commit]));
        let mut slowness = Self { commits, values, fit: Fit::default() };
        slowness.fit = slowness.series().fit();
        slowness
    }

    fn series(&self) -> Series<'_> {
        Series { commits: &self.commits, values: &self.values, least_noise: 0.0, hints: &[] }
    }

    /// The steps that stand out from all else that the machine does.
    pub(crate) fn lasting_steps(&self, tolerance: f64) -> Vec<Common> {
        let residuals = self.fit.residuals(&self.values);
        let moves = residuals
            .iter()
            .zip(residuals.iter().skip(LAG))
            .filter_map(|(a, b)| Some(((*b)? - (*a)?).abs()));
        let least = (BEYOND_USUAL * quantile(moves, 0.9)).max(tolerance);
        let lasting = self.fit.steps.iter().filter(|step| step.size.abs() > least);
        lasting.map(|step| self.common(*step)).collect()
    }

    /// Steps that most traces took, and that were too like the machine's to stand out. They show
    /// as opposite steps in the traces that did not move at all.
    pub(crate) fn steps_that_some_missed(
        &self,
        machine: &Machine,
        traces: &[Scaled],
        fits: &[Fit],
    ) -> Vec<Common> {
        let mut by_commit = vec![Vec::new(); machine.slowness.len()];
        for (place, fit) in
            fits.iter().enumerate().filter(|(place, _)| machine.is_witness(traces, *place))
        {
            for step in &fit.steps {
                by_commit[traces[place].commits[step.place]]
                    .push(-step.size / machine.loads[place]);
            }
        }
        let least = (own_count(traces) / 20).max(2);
        let jitter = spread(self.values.windows(2).map(|pair| pair[1] - pair[0]));
        let mut found = Vec::new();
        for (place, &commit) in self.commits.iter().enumerate().skip(1) {
            let jump = self.values[place] - self.values[place - 1];
            // The machine may have flipped the other way at the same commit.
            let undone = Vec::from_iter(
                by_commit[commit].iter().copied().filter(|own| (0.45..2.0).contains(&(jump / own))),
            );
            let usual = median(undone.iter().copied());
            let fitting = undone.iter().filter(|&&own| (own / usual - 1.0).abs() < 0.25).count();
            if fitting >= least && 3 * fitting >= by_commit[commit].len() {
                let size = self.series().step_at(place, &self.fit).map_or(jump, |step| step.size);
                // If most traces only jittered and came back, the step is that of the few.
                if size / usual > 0.45 || jump.abs() > BEYOND_JITTER * jitter {
                    found.push(self.common(Event { place, range: [place; 2], size, error: 0.0 }));
                }
            }
        }
        found
    }

    fn common(&self, step: Event) -> Common {
        let event = Event {
            place: self.commits[step.place],
            range: step.range.map(|it| self.commits[it]),
            ..step
        };
        Common { event, is_in_all: true }
    }
}

impl Common {
    /// Decides whether every trace took the step. If some did not, they show how large it is.
    ///
    /// Each of `steps` is a trace's load, and its own step there without the machine's share.
    pub(crate) fn settle(&mut self, steps: &[(f64, Event)]) {
        let size = self.event.size;
        let (mut telling, mut unmoved) = (0, Vec::new());
        for &(load, step) in steps.iter().filter(|(load, _)| *load > LEAST_LOAD) {
            // The machine would move it by its load, and the code by the same as others.
            let expected = size.abs() * load.min(1.0);
            if expected > 3.0 * step.error {
                telling += 1;
                let whole = (step.size + load * size) * size.signum();
                unmoved.extend((whole < expected / 2.0).then_some(-step.size / load));
            }
        }
        self.is_in_all = unmoved.len() as f64 <= (1.0 - NEARLY_ALL) * f64::from(telling);
        if !self.is_in_all {
            self.event.size = median(unmoved);
        }
    }
}

/// Steps of one size in every trace. The machine would have moved each by its load, so taking it out
/// has left steps that fall on a line against the loads. That shows the code even beside a flip.
pub(crate) fn steps_of_one_size(machine: &Machine, traces: &[Scaled], fits: &[Fit]) -> Vec<Common> {
    let mut by_commit = vec![Vec::new(); machine.slowness.len()];
    for ((trace, fit), &load) in traces.iter().zip(fits).zip(&machine.loads) {
        for step in fit.steps.iter().filter(|_| load > 0.0 && !trace.is_echo) {
            by_commit[trace.commits[step.place]].push((load, step.size));
        }
    }
    let least = (own_count(traces) / 12).max(LEAST_ON_A_LINE);
    let on_a_line = |(commit, steps): (usize, &Vec<(f64, f64)>)| {
        let count = Some(steps.len()).filter(|&count| count >= least)? as f64;
        let mean = |of: &dyn Fn(f64, f64) -> f64| {
            steps.iter().map(|&(load, size)| of(load, size)).sum::<f64>() / count
        };
        let (load, size) = (mean(&|load, _| load), mean(&|_, size| size));
        let (of_loads, of_sizes) =
            (mean(&|own, _| (own - load).powi(2)), mean(&|_, own| (own - size).powi(2)));
        let slope = mean(&|a, b| (a - load) * (b - size)) / of_loads;
        let explained = slope * slope * of_loads / of_sizes;
        let error = (of_sizes * (1.0 - explained).max(0.0) / of_loads / (count - 2.0)).sqrt();
        // What is left is nothing for a trace of the usual load.
        let crosses_near_one = (load - size / slope - 1.0).abs() < 0.3;
        let event = Event { place: commit, range: [commit; 2], size: -slope, error };
        (explained > 0.75 && slope.abs() > 6.0 * error && crosses_near_one)
            .then_some(Common { event, is_in_all: true })
    };
    by_commit.iter().enumerate().filter_map(on_a_line).collect()
}

//! A shared machine that jitters, drifts, spikes and has two speeds, and traces with noise of their own.

use result_compare::{Pairing, Settings};
use result_history::{Analysis, Entry, History};
use result_tracker::{Results, RunId, Sample};

pub(crate) struct World {
    pub(crate) random: fastrand::Rng,
    /// The logarithm of the machine's slowness at each commit.
    pub(crate) machine: Vec<f64>,
    /// The share of a trace's values that are spikes.
    pub(crate) spikes: f64,
    files: Vec<Results>,
}

impl World {
    pub(crate) fn quiet(commits: usize, seed: u64) -> Self {
        Self {
            random: fastrand::Rng::with_seed(seed),
            machine: vec![0.0; commits],
            spikes: 0.015,
            files: vec![Results::default(); commits],
        }
    }

    pub(crate) fn noisy(commits: usize, seed: u64) -> Self {
        let mut world = Self::quiet(commits, seed);
        let (gap, mut is_slow) = (world.between(0.03, 0.08), false);
        world.machine = world.wander(0.01, 0.01, 0.95);
        for level in &mut world.machine {
            is_slow ^= world.random.f64() < if is_slow { 0.12 } else { 0.05 };
            *level += gap * f64::from(is_slow);
        }
        world
    }

    pub(crate) fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.random.f64()).ln()).sqrt()
            * (std::f64::consts::TAU * self.random.f64()).cos()
    }

    /// Evenly by the logarithm.
    pub(crate) fn between(&mut self, low: f64, high: f64) -> f64 {
        low * (high / low).powf(self.random.f64())
    }

    fn wander(&mut self, jitter: f64, drift: f64, memory: f64) -> Vec<f64> {
        let mut level = drift * self.normal();
        let commits = 0..self.files.len();
        let next = |_| {
            level = memory * level + drift * (1.0 - memory * memory).sqrt() * self.normal();
            let spike =
                if self.random.f64() < self.spikes { self.between(0.05, 0.4).ln_1p() } else { 0.0 };
            level + jitter * self.normal() + spike
        };
        commits.map(next).collect()
    }

    /// Adds a trace named for its number. Odd ones are scores. `cost` has nothing where it did not run.
    pub(crate) fn add(&mut self, number: usize, jitter: f64, cost: impl Fn(usize) -> Option<f64>) {
        let (load, drift) = ((0.35 * self.normal()).exp(), jitter * self.random.f64());
        for (commit, own) in self.wander(jitter, drift, 0.9).into_iter().enumerate() {
            let Some(cost) = cost(commit) else { continue };
            for run in 0..5 {
                let time = cost
                    * (load * self.machine[commit] + own + 0.55 * jitter * self.normal()).exp();
                let (units, value) =
                    if number % 2 == 1 { ("score", 1e3 / time) } else { ("ms", time) };
                self.files[commit].add_sample(
                    &[number.to_string()],
                    units,
                    Sample::new(RunId(run), value),
                );
            }
        }
    }

    pub(crate) fn analyse(&self) -> (History, Analysis) {
        let entries = self
            .files
            .iter()
            .enumerate()
            .map(|(commit, results)| Entry::new(format!("{commit}.json"), results));
        let history = History::new(entries.collect());
        let analysis = history.analyse(&Settings::new(Pairing::Unpaired));
        (history, analysis)
    }
}

//! Several programs at the same time on one core.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use supervise::{CancelToken, CoreUse, Ending, Error, Invocation, Output, SharedCore};

use crate::desktop::spawn;
use crate::{CpuList, Desktop, Tuning, core_use};

/// A program that ends early is stood in for by a busy loop, for this share of its own time.
/// Beyond that it runs again, since a loop leaves the caches to the others.
const LOOP_SHARE: f64 = 0.1;

/// How long a turn on the core is. With the scheduler's own 4 ms, the slower program does its last
/// piece of work unshared, and +10% of 30 ms reads as +5%.
const TURN: Duration = Duration::from_micros(300);
/// The shortest slice that Linux gives, with which a thread that wakes goes first.
const SHORTEST_SLICE: Duration = Duration::from_micros(100);

impl SharedCore for Desktop {
    fn run_observed(
        &mut self,
        invocation: &Invocation,
        cancel: &CancelToken,
    ) -> Result<(Output, CoreUse), Error> {
        let child = spawn(self.tuning(), invocation)?;
        let (process, is_over) = (child.id(), AtomicBool::new(false));
        thread::scope(|scope| {
            let watcher = scope.spawn(|| core_use::watch(process, &is_over));
            let output = child.wait(cancel);
            is_over.store(true, Ordering::Relaxed);
            Ok((output?, joined(watcher)))
        })
    }

    fn run_together(
        &mut self,
        invocations: &[&Invocation],
        cancel: &CancelToken,
    ) -> Result<Vec<Output>, Error> {
        let mut tuning = self.tuning().clone();
        // The scheduler put this thread where there is room.
        let chosen = tuning.affinity.as_ref().and_then(|cpus| cpus.iter().next());
        tuning.affinity =
            Some(CpuList::of_one(chosen.unwrap_or_else(rustix::thread::sched_getcpu)));
        tuning.slice = Some(TURN);
        let core = Core {
            tuning,
            cancel,
            start: Barrier::new(invocations.len()),
            unfinished: AtomicUsize::new(invocations.len()),
        };
        thread::scope(|scope| {
            let core = &core;
            scope.spawn(|| core.keep_turns_short());
            let threads = Vec::from_iter(
                invocations.iter().map(|&invocation| scope.spawn(move || core.run(invocation))),
            );
            threads.into_iter().map(joined).collect()
        })
    }
}

/// What the threads that follow the programs share.
struct Core<'a> {
    tuning: Tuning,
    cancel: &'a CancelToken,
    start: Barrier,
    /// How many programs are still in the run that counts.
    unfinished: AtomicUsize,
}

impl Core<'_> {
    fn is_in_use(&self) -> bool {
        self.unfinished.load(Ordering::Relaxed) > 0 && !self.cancel.is_cancelled()
    }

    /// The scheduler ends a turn only at its tick, or when something wakes on the core.
    fn keep_turns_short(&self) {
        let mut tuning = self.tuning.clone();
        tuning.slice = Some(SHORTEST_SLICE);
        // If the tuning cannot be had, starting the programs says so.
        let _ = tuning.on_tuned_thread(|| {
            while self.is_in_use() {
                thread::sleep(TURN);
            }
        });
    }

    fn run(&self, invocation: &Invocation) -> Result<Output, Error> {
        self.start.wait();
        let output = spawn(&self.tuning, invocation).and_then(|child| child.wait(self.cancel));
        self.unfinished.fetch_sub(1, Ordering::Relaxed);
        let output = output?;
        if matches!(output.ending, Ending::Exited(_)) {
            self.keep_shared(invocation, &output)?;
        }
        Ok(output)
    }

    /// Otherwise the slowest would end alone at full speed, which halves a difference.
    fn keep_shared(&self, invocation: &Invocation, output: &Output) -> Result<(), Error> {
        let until = Instant::now() + output.duration.mul_f64(LOOP_SHARE);
        let busy_loop = || while self.is_in_use() && Instant::now() < until {};
        if self.is_in_use() {
            self.tuning
                .on_tuned_thread(busy_loop)
                .map_err(|error| Error::Platform(error.into()))?;
        }

        let mut again = invocation.clone();
        again.keep_only_tail = true;
        again.measure_memory = false;
        // Each runs to its own end. A kill could leave a lock taken, or a file half written.
        while self.is_in_use() {
            spawn(&self.tuning, &again)?.wait(self.cancel)?;
        }
        Ok(())
    }
}

fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

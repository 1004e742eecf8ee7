//! The trace's clock. Reading the system's costs more than all the rest of an event, so most readings
//! come from the cycle counter, on a line that is drawn afresh about once a millisecond.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, fence};

use crate::system;

/// How many ticks a line is used for. The error of its rate comes to a few nanoseconds in that time.
const LINE_TICKS: u64 = 1 << 21;
/// The least time over which the rate is measured.
const RATE_NANOSECONDS: u64 = 10_000_000;
/// A pair of readings that took longer than this was interrupted.
const PAIR_TICKS: u64 = 600;

static USES_TICKS: AtomicBool = AtomicBool::new(false);
static LINE: Line = Line {
    version: AtomicU64::new(0),
    ticks: AtomicU64::new(0),
    nanoseconds: AtomicU64::new(0),
    rate: AtomicU64::new(0),
    anchor_ticks: AtomicU64::new(0),
    anchor_nanoseconds: AtomicU64::new(0),
    measured_rate: AtomicU64::new(0),
};

/// A sequence lock that nobody waits for: whoever finds it changing asks the system instead.
#[repr(align(64))]
struct Line {
    /// It is odd during a change.
    version: AtomicU64,
    ticks: AtomicU64,
    nanoseconds: AtomicU64,
    /// Nanoseconds a tick, times 2^32. It is 0 while unknown.
    rate: AtomicU64,
    /// Where the measuring of the next rate began.
    anchor_ticks: AtomicU64,
    anchor_nanoseconds: AtomicU64,
    measured_rate: AtomicU64,
}

/// The time in nanoseconds. On Linux it is `CLOCK_BOOTTIME`, which is Perfetto's own clock.
#[inline(always)]
pub fn now() -> u64 {
    let version = LINE.version.load(Acquire);
    let rate = LINE.rate.load(Relaxed);
    if rate != 0 {
        let (start, base) = (LINE.ticks.load(Relaxed), LINE.nanoseconds.load(Relaxed));
        fence(Acquire);
        let is_whole = version.is_multiple_of(2) && LINE.version.load(Relaxed) == version;
        let elapsed = system::ticks().wrapping_sub(start);
        if is_whole && elapsed < LINE_TICKS {
            return base + (elapsed.wrapping_mul(rate) >> 32);
        }
    }
    ask_system()
}

pub(crate) fn start() {
    USES_TICKS.store(system::has_steady_ticks(), Relaxed);
}

#[inline(never)]
fn ask_system() -> u64 {
    if !USES_TICKS.load(Relaxed) {
        return system::nanoseconds();
    }
    let before = system::ticks();
    let nanoseconds = system::nanoseconds();
    let took = system::ticks().wrapping_sub(before);
    if took < PAIR_TICKS {
        LINE.redraw(before + took / 2, nanoseconds);
    }
    nanoseconds
}

impl Line {
    fn redraw(&self, ticks: u64, nanoseconds: u64) {
        let is_measurable = || {
            nanoseconds.saturating_sub(self.anchor_nanoseconds.load(Relaxed)) >= RATE_NANOSECONDS
        };
        if self.rate.load(Relaxed) == 0 && !is_measurable() {
            return;
        }
        let version = self.version.load(Relaxed) & !1;
        if self.version.compare_exchange(version, version + 1, Acquire, Relaxed).is_err() {
            return;
        }
        fence(Release);
        if is_measurable() {
            self.measure_rate(ticks, nanoseconds);
        }
        self.ticks.store(ticks, Relaxed);
        self.nanoseconds.store(nanoseconds, Relaxed);
        self.version.store(version + 2, Release);
    }

    /// A rate is used only if it agrees with the one before. After a suspend or a migration it does not.
    fn measure_rate(&self, ticks: u64, nanoseconds: u64) {
        let ticks = ticks.wrapping_sub(self.anchor_ticks.swap(ticks, Relaxed));
        let nanoseconds = nanoseconds - self.anchor_nanoseconds.swap(nanoseconds, Relaxed);
        let rate = ((u128::from(nanoseconds) << 32) / u128::from(ticks.max(1))) as u64;
        let agrees = rate.abs_diff(self.measured_rate.swap(rate, Relaxed)) <= rate / 10_000;
        self.rate.store(if agrees { rate } else { 0 }, Relaxed);
    }
}

#[cfg(test)]
#[test]
fn a_reading_lies_between_two_of_the_systems() {
    const MARGIN: u64 = 2000;
    start();
    let end = system::nanoseconds() + 10 * RATE_NANOSECONDS;
    loop {
        let [before, reading, after] = [system::nanoseconds(), now(), system::nanoseconds()];
        assert!(
            before <= reading + MARGIN && reading <= after + MARGIN,
            "{before} {reading} {after}"
        );
        if after > end {
            break;
        }
    }
}

//! Delivers what is left when the program exits, or the library is unloaded.
//!
//! It takes two steps. An `atexit` handler runs while the objects that were made before the newest
//! buffer still live, since callbacks use those. The library's finalizer then delivers what later
//! handlers and destructors wrote. Buffers stay usable after both.
#![allow(unsafe_code, reason = "it has a finalizer, and knows that an exit does not return")]

use std::io::{Cursor, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

use crate::directory::Directory;
use crate::entry::Entry;
use crate::error::Refusal;
use crate::os;
use crate::raw::roster;
use crate::sync::{Deadline, lock};

/// A handler cannot be taken back, so a program that makes buffers without end stops adding them.
const MOST_HANDLERS: u32 = 256;

/// How long the steps so far have waited. They share each buffer's time limit.
static WAITED_MICROS: AtomicU64 = AtomicU64::new(0);
static IS_ARMED: AtomicBool = AtomicBool::new(false);

/// Each new buffer calls this.
pub(crate) fn arm() {
    static HANDLERS: AtomicU32 = AtomicU32::new(0);
    extern "C" fn handler() {
        if IS_ARMED.swap(false, Relaxed) {
            deliver_all();
        }
    }
    IS_ARMED.store(true, Relaxed);
    let add_one = |count| (count < MOST_HANDLERS).then_some(count + 1);
    if HANDLERS.fetch_update(Relaxed, Relaxed, add_one).is_ok() {
        os::at_exit(handler);
    }
    // This keeps the finalizer in a program that links only some of the library's objects.
    std::hint::black_box(&FINALIZER);
}

/// The low number runs it after the destructors that are linked with it.
#[used]
#[cfg_attr(
    any(target_os = "linux", target_os = "android"),
    unsafe(link_section = ".fini_array.00100")
)]
static FINALIZER: extern "C" fn() = {
    extern "C" fn finalize() {
        deliver_all();
        // After a `dlclose`, a thread that woke would run code that has gone.
        let start = Instant::now();
        for entry in Directory::existing().into_iter().flat_map(|it| it.registry.all()) {
            let thread = lock(&entry.thread).clone();
            thread.inspect(|thread| thread.retire(deadline(&entry, start)));
        }
    }
    finalize
};

fn deliver_all() {
    let Some(directory) = Directory::existing() else { return };
    // SAFETY: if a signal handler has interrupted a write and called `exit`, it will not return.
    unsafe { roster::abandon_writes() };
    let start = Instant::now();
    let with_records = || {
        let has_time = |entry: &Entry| entry.exit_timeout > waited();
        let has_records = |entry: &Entry| !entry.shared.halves.head().is_empty();
        directory.registry.all().filter(move |entry| has_time(entry) && has_records(entry))
    };
    // The second round is for what callbacks wrote to other buffers in the first.
    for is_last_round in [false, true] {
        // All start at once, so that a callback that hangs costs the others no time.
        for entry in with_records() {
            entry.shared.requests.make_urgent();
            let _ = entry.shared.start_flush();
        }
        for entry in with_records() {
            if !flush(&entry, deadline(&entry, start)) && is_last_round {
                complain(&entry);
            }
        }
    }
    WAITED_MICROS.fetch_add(start.elapsed().as_micros() as u64, Relaxed);
}

/// Returns whether all was delivered.
fn flush(entry: &Entry, deadline: Deadline) -> bool {
    let shared = &entry.shared;
    let number = shared.requests.ask();
    shared.courier.bell.ring();
    match shared.waiting(|| shared.await_answer(number, deadline)) {
        // A callback has called `exit`, so its thread is free for the other buffers.
        Err(Refusal::WouldDeadlock) => {
            shared.try_turn();
            shared.requests.is_answered(number)
        }
        answer => answer.unwrap_or(true),
    }
}

fn waited() -> Duration {
    Duration::from_micros(WAITED_MICROS.load(Relaxed))
}

fn deadline(entry: &Entry, start: Instant) -> Deadline {
    let left = entry.exit_timeout.saturating_sub(waited());
    start.checked_add(left).map_or(Deadline::Never, Deadline::At)
}

/// There is no caller left to return an error to.
fn complain(entry: &Entry) {
    static HAS_COMPLAINED: AtomicBool = AtomicBool::new(false);
    if HAS_COMPLAINED.swap(true, Relaxed) {
        return;
    }
    let id = entry.shared.halves.id.get();
    let mut line = Cursor::new([0; 160]);
    let _ = writeln!(
        line,
        "gpu-buffer: the callback of buffer {id} had not returned when the program ended, so it \
         missed some records"
    );
    os::complain(&line.get_ref()[..line.position() as usize]);
}

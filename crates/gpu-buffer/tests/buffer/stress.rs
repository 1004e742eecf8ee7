//! Many threads at once. Each record proves that it is whole, and where it belongs.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use gpu_buffer::{Batch, Buffer, Error, Handle, Ordering, Outcome, Policy};

use crate::rig::{Calls, ORDERINGS, lossless, options, up_to};

#[derive(Clone, Copy, Debug)]
struct Case {
    ordering: Ordering,
    policy: Policy,
    writers: usize,
    size: usize,
    watermark: usize,
    is_slow: bool,
    panics: bool,
    flushes: bool,
    /// Whether to destroy the buffer under its writers.
    is_cut_short: bool,
    seed: u64,
}

/// What the callback has seen. A record's category is its writer, and its kind counts that
/// writer's stored records.
struct Ledger {
    next: Vec<AtomicU32>,
    dropped: AtomicU64,
    fault: Mutex<Option<String>>,
}

impl Ledger {
    fn enter(&self, batch: &Batch, pattern: &[u8]) {
        for record in batch.records() {
            let (writer, number) = (record.category(), record.kind());
            let (len, align) = shape(writer, number);
            let payload = record.payload();
            if self.next[writer as usize].fetch_add(1, SeqCst) != number
                || payload != &pattern[number as usize % 251..][..len]
                || payload.as_ptr().addr() % align != 0
            {
                self.fault
                    .lock()
                    .unwrap()
                    .get_or_insert(format!("record {number} of writer {writer}"));
            }
        }
        self.dropped.store(batch.dropped(), SeqCst);
    }
}

fn shape(writer: u32, number: u32) -> (usize, usize) {
    let mut random = fastrand::Rng::with_seed(u64::from(writer) << 32 | u64::from(number));
    let longest = if random.u8(..) < 4 { 3900 } else { 130 };
    (random.usize(..longest), 1 << random.u32(..8))
}

fn run(case: Case) {
    let mut random = fastrand::Rng::with_seed(case.seed);
    let pattern: Arc<[u8]> = std::iter::repeat_with(|| random.u8(..)).take(4200).collect();
    let next = (0..case.writers).map(|_| AtomicU32::new(0)).collect();
    let ledger = Arc::new(Ledger { next, dropped: 0.into(), fault: None.into() });
    let mut options = options(case.size, case.ordering, case.policy);
    options.watermark = case.watermark;
    let (own_ledger, own_pattern) = (Arc::clone(&ledger), Arc::clone(&pattern));
    let buffer = Buffer::new(options, move |batch| {
        own_ledger.enter(&batch, &own_pattern);
        if case.is_slow && random.u8(..) < 32 {
            thread::sleep(Duration::from_micros(300));
        }
        if case.panics && random.bool() {
            std::panic::resume_unwind(Box::new("on purpose"));
        }
    });
    let buffer = buffer.unwrap();
    let is_expected = |result: Result<(), Error>| match result {
        Ok(()) => true,
        Err(Error::CallbackPanicked { .. }) if case.panics => true,
        Err(Error::Destroyed) if case.is_cut_short => false,
        Err(error) => panic!("{error} in {case:?}"),
    };

    let dropped = AtomicU64::new(0);
    let write_all = |writer: u32| {
        let mut stored = 0;
        for attempt in 1..=12_000 / case.writers {
            let (len, align) = shape(writer, stored);
            let payload = &pattern[stored as usize % 251..][..len];
            let written = if writer.is_multiple_of(2) {
                buffer.write_bytes(writer, stored, payload, align)
            } else {
                buffer.id().write_bytes(writer, stored, payload, align)
            };
            match written {
                Ok(Outcome::Stored) => stored += 1,
                Ok(_) => _ = dropped.fetch_add(1, SeqCst),
                Err(error) => assert!(!is_expected(Err(error))),
            }
            if case.flushes && attempt % 67 == 0 && is_expected(buffer.flush()) {
                assert_eq!(ledger.next[writer as usize].load(SeqCst), stored, "{case:?}");
            }
            if case.is_cut_short && writer == 0 && attempt == 6000 / case.writers {
                assert!(is_expected(buffer.destroy()));
            }
        }
        stored
    };
    let is_done = AtomicBool::new(false);
    let stored: Vec<u32> = thread::scope(|scope| {
        scope.spawn(|| {
            while case.flushes && !is_done.load(SeqCst) && is_expected(buffer.start_flush()) {
                thread::sleep(Duration::from_micros(50));
            }
        });
        let writers: Vec<_> =
            (0..case.writers as u32).map(|it| scope.spawn(move || write_all(it))).collect();
        let joined: Vec<_> = writers.into_iter().map(|writer| writer.join()).collect();
        is_done.store(true, SeqCst);
        joined.into_iter().map(Result::unwrap).collect()
    });
    is_expected(buffer.destroy());

    assert_eq!(*ledger.fault.lock().unwrap(), None, "{case:?}");
    assert_eq!(
        Vec::from_iter(ledger.next.iter().map(|next| next.load(SeqCst))),
        stored,
        "{case:?}"
    );
    let dropped = dropped.into_inner();
    assert_eq!((ledger.dropped.load(SeqCst), buffer.dropped()), (dropped, dropped), "{case:?}");
    assert!(dropped == 0 || case.policy == Policy::Discard);
}

#[test]
fn nothing_is_lost_repeated_torn_or_out_of_order() {
    let mut random = fastrand::Rng::with_seed(1);
    for ordering in ORDERINGS {
        for policy in [Policy::Lossless, Policy::Discard] {
            for writers in [1, 2, 3, 8, 40, 150].repeat(6) {
                run(Case {
                    ordering,
                    policy,
                    writers,
                    size: random.choice([1, 1, 20_000, 1 << 20]).unwrap(),
                    watermark: random.choice([0, 3000, usize::MAX, usize::MAX]).unwrap(),
                    is_slow: random.bool(),
                    panics: random.bool(),
                    flushes: random.bool(),
                    is_cut_short: random.u8(..3) == 0,
                    seed: random.u64(..),
                });
            }
        }
    }
}

#[test]
fn ordered_keeps_the_order_across_threads() {
    for size in [1, 1 << 20] {
        let (buffer, calls) = Calls::of(lossless(size, Ordering::Ordered));
        let next = Mutex::new(0);
        let write = || {
            let mut next = next.lock().unwrap();
            buffer.write(0, *next, &[0_u8; 24]).unwrap();
            *next += 1;
        };
        thread::scope(|scope| {
            (0..50).for_each(|_| _ = scope.spawn(|| (0..1000).for_each(|_| write())))
        });
        buffer.flush().unwrap();
        assert_eq!(calls.kinds_so_far(), up_to(50_000));
    }
}

#[test]
fn a_thread_may_write_from_a_destructor_as_it_exits() {
    struct LastWords(Handle, u32);
    impl Drop for LastWords {
        fn drop(&mut self) {
            for kind in self.1..self.1 + 25 {
                self.0.write(0, 2 * kind, &0_u64).unwrap();
                self.0.id().write_bytes(0, 2 * kind + 1, &[], 1).unwrap();
            }
        }
    }
    thread_local!(static LAST_WORDS: RefCell<Option<LastWords>> = const { RefCell::new(None) });

    for (ordering, is_set_first) in ORDERINGS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let (buffer, calls) = Calls::of(lossless(1 << 16, ordering));
        for _ in 0..30 {
            let handle = buffer.handle();
            let work = move || {
                // Destructors run in the reverse of the order in which they were met.
                let set = || LAST_WORDS.set(Some(LastWords(handle.clone(), 25)));
                is_set_first.then(set);
                (0..50).for_each(|kind| _ = handle.id().write_bytes(0, kind, &[0; 8], 8).unwrap());
                (!is_set_first).then(set);
            };
            thread::spawn(work).join().unwrap();
            buffer.flush().unwrap();
            assert_eq!(calls.kinds_so_far(), up_to(100));
        }
    }
}

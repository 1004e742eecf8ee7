//! What the buffer allocates. The allocator counts for the whole process, so this is one test.
#![cfg(test)]
#![cfg(target_os = "linux")]
#![allow(unsafe_code, reason = "an allocator is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use gpu_buffer::{Buffer, CallbackThread, Options, Ordering, Policy};

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), SeqCst);
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), SeqCst);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}

/// The heap, and the pages of our own mappings, which alone are wiped in a fork.
fn memory_in_use() -> usize {
    let heap = LIVE_BYTES.load(SeqCst);
    let mut kilobytes = 0;
    let mut resident = 0;
    for line in std::fs::read_to_string("/proc/self/smaps").unwrap().lines() {
        let words = Vec::from_iter(line.split_whitespace());
        match words[..] {
            ["Rss:", size, _] => resident = size.parse().unwrap(),
            ["VmFlags:", ref flags @ ..] if flags.contains(&"wf") => kilobytes += resident,
            _ => {}
        }
    }
    heap + 1024 * kilobytes
}

#[test]
fn no_write_allocates_and_a_buffer_takes_little_more_than_its_halves() {
    let thread = CallbackThread::spawn().unwrap();
    let new = |size, ordering, policy| {
        let mut options = Options::new(size);
        (options.ordering, options.policy, options.thread) =
            (ordering, policy, Some(thread.clone()));
        Buffer::new(options, |batch| assert!(batch.is_empty() || batch.records().count() > 0))
            .unwrap()
    };
    let kinds = [Ordering::Ordered, Ordering::PerThread].into_iter();
    let kinds = kinds.flat_map(|it| [(it, Policy::Lossless), (it, Policy::Discard)]);
    let buffers: Vec<_> = kinds.map(|(ordering, policy)| new(1, ordering, policy)).collect();
    let allocations = || {
        let before = ALLOCATIONS.get();
        for len in (0..3000).map(|it| it % 300) {
            for buffer in &buffers {
                buffer.write(0, 0, &[len; 4]).unwrap();
                buffer.id().write_bytes(0, 0, &[0; 4000][..len * (len % 13)], 32).unwrap();
                buffer.write_bytes(0, 0, &[], 3).unwrap_err();
            }
        }
        ALLOCATIONS.get() - before
    };
    let counts = thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(allocations)).map(|it| it.join().unwrap())
    });
    assert_eq!(counts, [0; 8]);

    for (size, ordering) in [(1 << 14, Ordering::Ordered), (1 << 20, Ordering::PerThread)] {
        let before = memory_in_use();
        let buffer = new(size, ordering, Policy::Lossless);
        (0..300_000).for_each(|_| _ = buffer.write(0, 0, &0_u8).unwrap());
        let taken = || memory_in_use().saturating_sub(before);
        assert!((2 * size..=size * 5 / 2).contains(&taken()), "{}", taken());
        buffer.destroy().unwrap();
        assert!(taken() <= 2048, "{}", taken());
    }
}

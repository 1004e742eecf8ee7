use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use gpu_buffer::{Error, Handle, Options, Ordering, Outcome, Policy};

use crate::rig::{Call, Calls, ORDERINGS, lossless, options, up_to};

fn with_watermark(watermark: usize, ordering: Ordering) -> Options {
    let mut options = lossless(1 << 20, ordering);
    options.watermark = watermark;
    options
}

fn write_all(buffer: &Handle, kinds: std::ops::Range<u32>) {
    kinds
        .for_each(|kind| assert_eq!(buffer.write(0, kind, &[0_u8; 100]).unwrap(), Outcome::Stored));
}

#[test]
fn the_watermark_counts_payload_bytes() {
    let (buffer, calls) = Calls::of(with_watermark(10_000, Ordering::Ordered));
    write_all(&buffer, 0..199);
    assert_eq!(calls.next().kinds, up_to(100));
    write_all(&buffer, 199..200);
    assert_eq!(calls.next().kinds, Vec::from_iter(100..200));
}

#[test]
fn a_per_thread_watermark_may_come_early_but_never_late() {
    for count in [1, 2, 10, 100, 1000, 5000] {
        let (buffer, calls) = Calls::of(with_watermark(100 * count as usize, Ordering::PerThread));
        write_all(&buffer, 0..count);
        assert!(calls.next().kinds.len() as u32 >= count / 2);
    }
}

#[test]
fn a_watermark_of_0_delivers_each_record_even_during_a_flush() {
    for ordering in ORDERINGS {
        let (buffer, calls) = Calls::of(with_watermark(0, ordering));
        let stall = calls.stall();
        buffer.write(0, 0, &()).unwrap();
        assert_eq!(calls.next().kinds, [0]);
        buffer.write(0, 1, &()).unwrap();
        drop(stall);
        assert_eq!(calls.next().kinds, [1]);
    }
}

#[test]
fn a_flush_that_nobody_waits_for_delivers_and_one_with_nothing_new_calls_nobody() {
    for ordering in ORDERINGS {
        let (buffer, calls) = Calls::of(lossless(1 << 20, ordering));
        let stall = calls.stall();
        write_all(&buffer, 0..50);
        buffer.start_flush().unwrap();
        assert_eq!(calls.next().kinds, up_to(50));
        drop(stall);
        buffer.flush().unwrap();
        buffer.destroy().unwrap();
        assert_eq!(calls.so_far(), []);
    }
}

#[test]
fn a_flush_reaches_idle_threads_however_many_there_are() {
    for (ordering, size) in ORDERINGS.into_iter().flat_map(|it| [(it, 4096), (it, 1 << 20)]) {
        let (buffer, calls) = Calls::of(lossless(size, ordering));
        let (handle, barrier) = (&*buffer, &Barrier::new(151));
        let mut kinds = thread::scope(|scope| {
            for writer in 0..150 {
                scope.spawn(move || {
                    write_all(handle, 20 * writer..20 * (writer + 1));
                    barrier.wait();
                    barrier.wait();
                });
            }
            barrier.wait();
            buffer.flush().unwrap();
            let kinds = calls.kinds_so_far();
            barrier.wait();
            kinds
        });
        kinds.sort_unstable();
        assert_eq!(kinds, up_to(3000));
    }
}

#[test]
fn discard_fills_both_halves_never_waits_and_counts_the_rest() {
    for ordering in ORDERINGS {
        let (buffer, calls) = Calls::of(options(1 << 16, ordering, Policy::Discard));
        let stall = calls.stall();
        let write = |&kind: &u32| buffer.write(0, kind, &[0_u8; 48]).unwrap() == Outcome::Stored;
        let stored: Vec<_> = (0..200_000).filter(write).collect();
        assert!(stored.len() * 64 > 2 * buffer.size() * 9 / 10, "{}", stored.len());
        // Nobody has asked for this one: the half was full.
        let mut delivered = calls.next().kinds;
        drop(stall);
        buffer.flush().unwrap();

        let later = calls.so_far();
        let dropped = 200_000 - stored.len() as u64;
        assert_eq!((later.last().unwrap().dropped, buffer.dropped()), (dropped, dropped));
        delivered.extend(later.into_iter().flat_map(|call| call.kinds));
        assert_eq!(delivered, stored);
    }
}

#[test]
fn leases_leave_most_of_the_room_to_records_of_any_size() {
    for len in [8, 500, 1000, 4096, 9000] {
        let [ordered, per_thread] = ORDERINGS.map(|ordering| {
            let (buffer, calls) = Calls::of(options(1 << 16, ordering, Policy::Discard));
            let _stall = calls.stall();
            (0..)
                .take_while(|_| {
                    buffer.write_bytes(0, 0, &vec![0; len], 1).unwrap() == Outcome::Stored
                })
                .count()
        });
        assert!(per_thread >= ordered * 4 / 5, "{len}: {per_thread} of {ordered}");
    }
}

#[test]
fn a_late_write_is_refused_and_so_is_a_second_destroy() {
    for ordering in ORDERINGS {
        let (buffer, calls) = Calls::of(lossless(1 << 20, ordering));
        let handle = buffer.handle();
        write_all(&buffer, 0..50);
        drop(buffer);
        assert_eq!(calls.so_far(), [Call { kinds: up_to(50), dropped: 0 }]);
        let write = handle.write(0, 0, &()).map(drop);
        for result in [write, handle.flush(), handle.start_flush(), handle.destroy()] {
            assert!(matches!(result, Err(Error::Destroyed)));
        }
    }
}

#[test]
fn small_records_do_not_starve_one_that_needs_a_whole_half() {
    for ordering in ORDERINGS {
        let slow = |_: gpu_buffer::Batch| thread::sleep(std::time::Duration::from_millis(1));
        let buffer = gpu_buffer::Buffer::new(lossless(4096, ordering), slow).unwrap();
        let (is_done, whole) = (AtomicBool::new(false), vec![0; buffer.size()]);
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    while !is_done.load(Relaxed) {
                        write_all(&buffer, 0..1);
                    }
                });
            }
            let outcomes: Vec<_> =
                (0..30).map(|_| buffer.write_bytes(0, 0, &whole, 1).ok()).collect();
            is_done.store(true, Relaxed);
            assert_eq!(outcomes, [Some(Outcome::Stored); 30]);
        });
    }
}

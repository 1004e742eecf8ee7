use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use gpu_buffer::{Error, Ordering, Outcome, Policy, Snapshot};

use crate::rig::{Calls, ORDERINGS, lossless, options};

fn kinds(snapshot: &Snapshot) -> Vec<u32> {
    snapshot.records().map(|record| record.kind()).collect()
}

#[test]
fn the_newest_records_stay_until_a_flush_and_the_rest_are_counted() {
    for ordering in ORDERINGS {
        let mut options = options(1 << 16, ordering, Policy::KeepNewest);
        options.watermark = 0;
        let (buffer, calls) = Calls::of(options);
        assert_eq!(kinds(&buffer.snapshot().unwrap()), []);
        for kind in 0..100_000 {
            assert_eq!(buffer.write(0, kind, &[0_u8; 48]).unwrap(), Outcome::Stored);
        }
        let snapshot = buffer.snapshot().unwrap();
        let newest = Vec::from_iter(snapshot.dropped() as u32..100_000);
        assert!(newest.len() * 64 > buffer.size() * 9 / 10, "{}", newest.len());
        assert_eq!((kinds(&snapshot), calls.so_far()), (newest.clone(), vec![]));

        buffer.flush().unwrap();
        assert_eq!((calls.kinds_so_far(), kinds(&buffer.snapshot().unwrap())), (newest, vec![]));
        buffer.write(0, 7, &()).and_then(|_| buffer.destroy()).unwrap();
        assert_eq!(calls.kinds_so_far(), [7]);
        assert!(matches!(buffer.snapshot(), Err(Error::Destroyed)));
    }
}

#[test]
fn snapshots_among_writers_have_whole_records_in_order_and_the_counts_add_up() {
    const WRITERS: u32 = 6;
    for ordering in ORDERINGS {
        let (buffer, calls) = Calls::of(options(1 << 14, ordering, Policy::KeepNewest));
        let is_done = AtomicBool::new(false);
        let write = |writer| {
            let (buffer, is_done) = (&buffer, &is_done);
            move || {
                let numbers = (0..).take_while(|_| !is_done.load(Relaxed));
                let write =
                    |number: u32| buffer.write_bytes(writer, number, &[number as u8; 33], 32);
                numbers.inspect(|&number| _ = write(number).unwrap()).count() as u64
            }
        };
        let offered: u64 = thread::scope(|scope| {
            let writers = Vec::from_iter((0..WRITERS).map(|writer| scope.spawn(write(writer))));
            let snapshots = Vec::from_iter((0..200).map(|_| buffer.snapshot()));
            is_done.store(true, Relaxed);
            for snapshot in snapshots {
                let mut last = [None; WRITERS as usize];
                for record in snapshot.unwrap().records() {
                    assert_eq!(record.payload(), [record.kind() as u8; 33]);
                    assert_eq!(record.payload().as_ptr().addr() % 32, 0);
                    assert!(
                        last[record.category() as usize].replace(record.kind())
                            < Some(record.kind())
                    );
                }
            }
            writers.into_iter().map(|writer| writer.join().unwrap()).sum()
        });
        buffer.destroy().unwrap();
        assert_eq!(calls.kinds_so_far().len() as u64 + buffer.dropped(), offered);
    }
}

#[test]
fn a_write_never_waits_for_the_callback() {
    let (buffer, calls) = Calls::of(options(4096, Ordering::Ordered, Policy::KeepNewest));
    let stall = calls.stall();
    buffer.write(0, 0, &()).and_then(|_| buffer.start_flush()).unwrap();
    calls.next();
    (0..1000).for_each(|kind| _ = buffer.write(0, kind, &0_u64).unwrap());
    drop(stall);
    buffer.destroy().unwrap();
    assert_eq!(calls.kinds_so_far().len() as u64 + buffer.dropped(), 1000);
}

#[test]
fn a_snapshot_inside_a_write_has_all_but_that_record() {
    for ordering in ORDERINGS {
        let (buffer, _calls) = Calls::of(options(4096, ordering, Policy::KeepNewest));
        buffer.write(0, 1, &()).unwrap();
        let crash = |_: &mut [u8]| {
            buffer.write(0, 3, &()).unwrap();
            let snapshot = buffer.snapshot().unwrap();
            assert_eq!((kinds(&snapshot), snapshot.unfinished()), (vec![1, 3], 1));
        };
        buffer.write_with(0, 2, 100, 8, crash).unwrap();
        assert_eq!(kinds(&buffer.snapshot().unwrap()), [1, 2, 3]);
    }
}

#[test]
fn other_policies_have_no_snapshots() {
    let (buffer, _calls) = Calls::of(lossless(1, Ordering::Ordered));
    assert!(matches!(buffer.snapshot(), Err(Error::NoSnapshots)));
}

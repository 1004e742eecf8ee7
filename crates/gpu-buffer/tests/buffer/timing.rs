//! The delay, the time limit of a write, and delivery on the caller's thread.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use gpu_buffer::{Buffer, Error, Options, Outcome};

use crate::rig::{Calls, ORDERINGS, kinds, lossless, up_to};

#[test]
fn records_are_delivered_after_the_delay_again_and_again() {
    assert_eq!(Options::new(1).max_delay, Some(Duration::from_secs(1)));
    for ordering in ORDERINGS {
        let mut options = lossless(1 << 20, ordering);
        options.max_delay = Some(Duration::from_millis(5));
        let (buffer, calls) = Calls::of(options);
        for count in [1, 1000, 3] {
            (0..count).for_each(|kind| _ = buffer.write(0, kind, &0_u64).unwrap());
            let mut seen = Vec::new();
            while seen.len() < count as usize {
                seen.extend(calls.next().kinds);
            }
            assert_eq!(seen, up_to(count));
        }
    }
}

#[test]
fn a_lossless_write_with_a_time_limit_drops_its_record_and_counts_it() {
    for ordering in ORDERINGS {
        let mut options = lossless(4096, ordering);
        options.write_timeout = Some(Duration::from_millis(2));
        let (buffer, calls) = Calls::of(options);
        let stall = calls.stall();
        let is_stored = |&kind: &u32| buffer.write(0, kind, &0_u64).unwrap() == Outcome::Stored;
        let stored = (0..).take_while(is_stored).count() as u32;
        drop(stall);
        buffer.flush().unwrap();
        assert_eq!((calls.kinds_so_far(), buffer.dropped()), (up_to(stored), 1));
    }
}

#[test]
fn a_buffer_with_no_thread_delivers_in_polls_flushes_full_writes_and_its_destroy() {
    for ordering in ORDERINGS {
        let mut options = Options::new(4096);
        options.ordering = ordering;
        options.delivers_on_caller = true;
        options.max_delay = Some(Duration::ZERO);
        let (sender, seen) = mpsc::channel();
        let caller = thread::current().id();
        let buffer = Buffer::new(options, move |batch| {
            assert_eq!(thread::current().id(), caller);
            assert!(matches!(batch.buffer_id().find().unwrap().flush(), Err(Error::WouldDeadlock)));
            kinds(&batch).into_iter().for_each(|kind| sender.send(kind).unwrap());
        });
        let buffer = buffer.unwrap();
        let write = |count| (0..count).for_each(|kind| _ = buffer.write(0, kind, &0_u64).unwrap());
        let seen = || Vec::from_iter(seen.try_iter());

        write(5);
        assert_eq!(seen(), []);
        buffer.poll().and_then(|()| buffer.poll()).unwrap();
        assert_eq!(seen(), up_to(5));
        write(5000);
        buffer.flush().unwrap();
        assert_eq!(seen(), up_to(5000));
        write(5);
        buffer.destroy().unwrap();
        assert_eq!((seen(), buffer.dropped()), (up_to(5), 0));
    }
}

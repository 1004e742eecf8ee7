//! Records in parts, in place and of other crates' types, and writes inside writes.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::thread;

use gpu_buffer::{Buffer, Error, Handle, Outcome, Record};

use crate::rig::{Calls, ORDERINGS, lossless, up_to};

/// What `read` makes of each record that `write` writes, often enough that leases are used too.
fn carried<T: Send + PartialEq + std::fmt::Debug + 'static>(
    write: impl Fn(&Handle),
    read: fn(Record) -> T,
    expected: T,
) {
    for ordering in ORDERINGS {
        let (sender, seen) = mpsc::channel();
        let send = move |batch: gpu_buffer::Batch| {
            batch.records().for_each(|it| sender.send(read(it)).unwrap())
        };
        let buffer = Buffer::new(lossless(1 << 14, ordering), send).unwrap();
        (0..2000).for_each(|_| write(&buffer));
        drop(buffer);
        assert_eq!(seen.iter().inspect(|value| assert_eq!(*value, expected)).count(), 2000);
    }
}

#[test]
fn a_head_and_a_tail_are_read_back_apart() {
    carried(
        |buffer| _ = buffer.write_parts(0, 0, &[7_u32; 3], b"matmul").unwrap(),
        |record| {
            assert!(record.split::<[u64; 3]>().is_none());
            record.split::<[u32; 3]>().map(|(head, tail)| (*head, tail.to_vec()))
        },
        Some(([7; 3], b"matmul".to_vec())),
    );
}

#[test]
fn a_payload_that_is_filled_in_place_is_aligned_and_otherwise_zero() {
    carried(
        |buffer| _ = buffer.write_with(0, 0, 21, 32, |room| room[3] = 9).unwrap(),
        |record| (record.payload().as_ptr().addr() % 32, record.payload().iter().sum::<u8>()),
        (0, 9),
    );
}

#[test]
fn types_of_bytemuck_and_zerocopy_are_records() {
    #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C, align(16))]
    struct Copied([u64; 2]);
    let write = |buffer: &Handle| _ = buffer.write_pod(0, 0, &Copied([1, 2])).unwrap();
    carried(write, |record| record.get_pod::<Copied>().copied(), Some(Copied([1, 2])));

    #[derive(zerocopy::FromBytes, zerocopy::Immutable, zerocopy::KnownLayout)]
    #[repr(C)]
    struct Stack {
        thread: u64,
        frames: [u64],
    }
    let write = |buffer: &Handle| _ = buffer.write_zerocopy(0, 0, &[5_u64, 6, 7][..]).unwrap();
    let read =
        |record: Record| record.get_zerocopy::<Stack>().map(|it| (it.thread, it.frames.to_vec()));
    carried(write, read, Some((5, vec![6, 7])));
}

#[test]
fn a_panic_in_filling_a_record_leaves_the_others_whole() {
    for ordering in ORDERINGS {
        let (buffer, calls) = Calls::of(lossless(1 << 14, ordering));
        for kind in 0..1000 {
            buffer.write(0, kind, &0_u64).unwrap();
            let fail = |room: &mut [u8]| {
                room.fill(0xff);
                panic::resume_unwind(Box::new(()))
            };
            let align = 8 << (kind % 3);
            panic::catch_unwind(AssertUnwindSafe(|| buffer.write_with(0, 9999, 40, align, fail)))
                .unwrap_err();
        }
        buffer.flush().unwrap();
        assert_eq!((calls.kinds_so_far(), buffer.dropped()), (up_to(1000), 0));
    }
}

#[test]
fn a_write_inside_a_write_is_stored_in_order_or_counted() {
    for ordering in ORDERINGS {
        let (buffer, calls) = Calls::of(lossless(1 << 14, ordering));
        let mut stored = Vec::new();
        for kind in (0..20_000).step_by(2) {
            stored.push(kind);
            let nested = |_: &mut [u8]| {
                if kind % 50 == 0
                    && buffer.write(0, kind + 1, &[0_u8; 900]).unwrap() == Outcome::Stored
                {
                    stored.push(kind + 1);
                }
                assert!(matches!(buffer.flush(), Err(Error::WouldDeadlock)));
            };
            buffer.write_with(0, kind, 8, 8, nested).unwrap();
        }
        buffer.flush().unwrap();
        assert_eq!(stored.len() as u64 + buffer.dropped(), 10_400);
        assert_eq!(calls.kinds_so_far(), stored);
    }
}

#[test]
fn a_destroy_inside_a_write_delivers_all_but_that_record() {
    for ordering in ORDERINGS {
        let (buffer, calls) = Calls::of(lossless(1 << 16, ordering));
        (0..100).for_each(|kind| _ = buffer.write(0, kind, &0_u64).unwrap());
        let destroy = |room: &mut [u8]| {
            (100..200).for_each(|kind| _ = buffer.write(0, kind, &0_u64).unwrap());
            buffer.destroy().unwrap();
            room.fill(1);
        };
        buffer.write_with(0, 9999, 8, 8, destroy).unwrap();
        assert_eq!(calls.kinds_so_far(), up_to(200));
    }
}

#[test]
fn a_writer_that_has_stopped_holds_up_no_other_buffer_and_loses_nothing() {
    for ordering in ORDERINGS {
        let options = lossless(4096, ordering);
        let (buffer, calls) = Calls::of(options.clone());
        // More buffers than lanes would share one, so the test takes whichever does not.
        let others = [(); 2].map(|()| Calls::of(options.clone()));
        let is_apart = |other: &&(Buffer, Calls)| other.0.id().get() % 16 != buffer.id().get() % 16;
        let Some((other, other_calls)) = others.iter().find(is_apart) else { continue };
        let stop = |_: &mut [u8]| {
            buffer.start_flush().unwrap();
            let flush_other = || other.write(0, 2, &()).and_then(|_| other.flush()).unwrap();
            thread::scope(|scope| drop(scope.spawn(flush_other)));
        };
        buffer.write_with(0, 1, 8, 8, stop).unwrap();
        assert_eq!((calls.next().kinds, other_calls.next().kinds), (vec![1], vec![2]));
    }
}

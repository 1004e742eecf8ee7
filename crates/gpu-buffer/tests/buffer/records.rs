use std::sync::mpsc;

use gpu_buffer::{Buffer, BufferId, Error, MAX_SIZE, Options, Outcome};

use crate::rig::{Calls, ORDERINGS, lossless, up_to};

gpu_buffer::plain! {
    #[derive(Debug, PartialEq)]
    struct Span { start: u64, end: u64, queue: u32, grid: [u16; 2] }

    #[derive(Debug, PartialEq)]
    #[repr(align(128))]
    struct Wide { spans: [Span; 5], rest: u64 }
}

#[test]
fn typed_records_are_read_in_place_as_their_own_type() {
    let span = Span { start: 1, end: 2, queue: 3, grid: [4, 5] };
    let wide = Wide { spans: [span; 5], rest: 6 };
    for ordering in ORDERINGS {
        let mut options = lossless(4096, ordering);
        options.context_id = 77;
        let (sender, seen) = mpsc::channel();
        let buffer = Buffer::new(options, move |batch| {
            for record in batch.records() {
                let values = (record.get::<Span>().copied(), record.get::<Wide>().copied());
                let ids = (batch.context_id(), batch.buffer_id(), record.category(), record.kind());
                sender.send((ids, values)).unwrap();
            }
        });
        let buffer = buffer.unwrap();
        for _ in 0..100 {
            buffer.write(u32::MAX, 1, &span).unwrap();
            buffer.write(0, u32::MAX, &wide).unwrap();
            buffer.write(0, 0, &()).unwrap();
        }
        buffer.destroy().unwrap();
        let round = [
            ((77, buffer.id(), u32::MAX, 1), (Some(span), None)),
            ((77, buffer.id(), 0, u32::MAX), (None, Some(wide))),
            ((77, buffer.id(), 0, 0), (None, None)),
        ];
        assert_eq!(seen.iter().collect::<Vec<_>>(), round.repeat(100));
    }
}

#[test]
fn bytes_of_any_length_and_alignment_arrive_whole() {
    let bytes: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(3 << 20).collect();
    let small = (0..600).flat_map(|len| [1, 8, 16, 64, 4096].map(|align| (len, align)));
    let shapes: Vec<_> = small.chain([(3 << 20, 1 << 20), (1 << 20, 2), (5, 1)]).collect();
    for ordering in ORDERINGS {
        let (sender, seen) = mpsc::channel();
        let buffer = Buffer::new(lossless(4 << 20, ordering), move |batch| {
            for record in batch.records() {
                let excess = record.payload().as_ptr().addr() % record.kind().max(8) as usize;
                sender.send((record.payload().to_vec(), excess)).unwrap();
            }
        });
        let buffer = buffer.unwrap();
        // The source's own alignment varies with the length.
        let payload = |len: usize| &bytes[bytes.len() - len..];
        for &(len, align) in &shapes {
            buffer.write_bytes(0, align as u32, payload(len), align).unwrap();
        }
        drop(buffer);
        assert!(seen.iter().eq(shapes.iter().map(|&(len, _)| (payload(len).to_vec(), 0))));
    }
}

#[test]
fn a_payload_may_fill_a_half_and_no_more() {
    for ordering in ORDERINGS {
        let (buffer, calls) = Calls::of(lossless(1, ordering));
        let size = buffer.size();
        assert!(size >= 4096 && size.is_power_of_two());
        let write = |kind, len, align| buffer.write_bytes(0, kind, &vec![0; len], align);
        for (kind, (len, align)) in (0..).zip([(size, 1), (size, 64), (size - 64, 128), (64, size)])
        {
            assert_eq!(write(kind, len, align).unwrap(), Outcome::Stored);
        }
        for (len, align) in
            [(size + 1, 1), (size - 63, 128), (0, 2 * size), (0, usize::MAX / 2 + 1)]
        {
            assert!(matches!(write(9, len, align), Err(Error::TooLarge)), "{len} {align}");
        }
        for align in [0, 3, usize::MAX] {
            assert!(matches!(write(9, 8, align), Err(Error::Alignment)));
        }
        buffer.flush().unwrap();
        assert!(matches!(write(9, size + 1, 1), Err(Error::TooLarge)));
        assert_eq!((calls.kinds_so_far(), buffer.dropped()), (up_to(4), 0));
    }
}

#[test]
fn a_size_out_of_range_is_refused() {
    for size in [0, MAX_SIZE + 1, usize::MAX] {
        let error = Buffer::new(Options::new(size), |_| {}).unwrap_err();
        assert!(error.to_string().ends_with(&format!("to 1 GiB, and not {size}")), "{error}");
    }
}

#[test]
fn an_id_finds_its_buffer_until_that_is_destroyed_and_never_another() {
    let mut ids = Vec::new();
    for ordering in ORDERINGS.repeat(20) {
        let (buffer, calls) = Calls::of(lossless(4096, ordering));
        let id = buffer.detach().id();
        assert_eq!(BufferId::new(id.get()), Some(id));
        (0..100).for_each(|kind| _ = id.write_bytes(0, kind, &[0; 8], 8).unwrap());
        for old in &ids {
            assert!(matches!(BufferId::write_bytes(*old, 0, 0, &[], 1), Err(Error::Destroyed)));
            assert!(matches!(old.find(), Err(Error::Destroyed)));
        }
        id.find().unwrap().destroy().unwrap();
        assert_eq!(calls.kinds_so_far(), up_to(100));
        ids.push(id);
    }
    assert_eq!(BufferId::new(0), None);
}

#[test]
fn one_thread_may_write_to_more_buffers_than_it_has_lanes() {
    let all: Vec<_> =
        ORDERINGS.repeat(20).into_iter().map(|it| Calls::of(lossless(4096, it))).collect();
    for burst in 0..10 {
        for (buffer, _) in &all {
            (0..30).for_each(|kind| _ = buffer.write(0, 30 * burst + kind, &0_u64).unwrap());
        }
    }
    for (buffer, calls) in all {
        buffer.flush().unwrap();
        assert_eq!(calls.kinds_so_far(), up_to(300));
    }
}

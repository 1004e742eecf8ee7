use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;

use gpu_buffer::{Batch, Buffer, CallbackThread, Error, Handle, Options, Ordering};

use crate::rig::{Calls, ORDERINGS, PATIENCE, kinds, lossless, up_to};

/// Runs `act` in a callback, with the handle of its buffer.
fn from_callback<T: Send + 'static>(
    options: Options,
    act: impl FnOnce(Handle) -> T + Send + 'static,
) -> T {
    let (sender, result) = mpsc::channel();
    let mut act = Some(act);
    let buffer = Buffer::new(options, move |batch| {
        if let Some(act) = act.take() {
            sender.send(act(batch.buffer_id().find().unwrap())).unwrap();
        }
    });
    let buffer = buffer.unwrap();
    buffer.write(0, 0, &()).unwrap();
    buffer.start_flush().unwrap();
    result.recv_timeout(PATIENCE).unwrap()
}

fn is_deadlock<T>(result: Result<T, Error>) -> bool {
    matches!(result, Err(Error::WouldDeadlock))
}

#[test]
fn a_callback_may_write_and_start_a_flush_but_not_wait_for_its_own_thread() {
    for ordering in ORDERINGS {
        let options = lossless(4096, ordering);
        let (neighbour, calls) = Calls::of(options.clone());
        let other = neighbour.handle();
        let (refusals, stored) = from_callback(options, move |own| {
            own.start_flush().unwrap();
            let fill = |buffer: &Handle| {
                let stored =
                    (0..).take_while(|&kind| buffer.write(0, kind, &0_u64).is_ok()).count();
                (stored as u32, is_deadlock(buffer.write(0, 0, &0_u64)))
            };
            let (stored, is_refused) = fill(&other);
            let waits = [own.flush(), own.destroy(), other.flush(), other.destroy()];
            ((waits.map(is_deadlock), fill(&own).1, is_refused), stored)
        });
        assert_eq!(refusals, ([true; 4], true, true));
        neighbour.flush().unwrap();
        assert_eq!((calls.kinds_so_far(), stored > 300), (up_to(stored), true));
    }
}

#[test]
fn a_callback_may_wait_for_another_thread() {
    for ordering in ORDERINGS {
        let (next, calls) = Calls::of(lossless(4096, ordering));
        from_callback(lossless(4096, ordering), move |_| {
            (0..2000).for_each(|kind| _ = next.write(0, kind, &0_u64).unwrap());
            next.destroy().unwrap();
        });
        assert_eq!(calls.kinds_so_far(), up_to(2000));
    }
}

#[test]
fn of_two_callbacks_that_wait_for_each_other_one_is_refused() {
    let (handles, barrier) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Barrier::new(2)));
    let side = || {
        let (handles, barrier) = (Arc::clone(&handles), Arc::clone(&barrier));
        from_callback(lossless(4096, Ordering::Ordered), move |own| {
            handles.lock().unwrap().push(own.clone());
            barrier.wait();
            let other = handles.lock().unwrap().iter().find(|it| it.id() != own.id()).cloned();
            is_deadlock(other.unwrap().flush())
        })
    };
    let refused =
        thread::scope(|scope| [scope.spawn(side), scope.spawn(side)].map(|it| it.join().unwrap()));
    assert_ne!(refused[0], refused[1]);
}

#[test]
fn a_buffer_dropped_on_its_own_callback_thread_is_still_delivered() {
    for ordering in ORDERINGS {
        let options = lossless(4096, ordering);
        let (neighbour, calls) = Calls::of(options.clone());
        neighbour.write(0, 5, &()).unwrap();
        from_callback(options, move |_| drop(neighbour));
        assert_eq!(calls.next().kinds, [5]);
    }
}

#[test]
fn buffers_share_one_thread_unless_given_another() {
    let dedicated = Some(CallbackThread::spawn().unwrap());
    let (sender, threads) = mpsc::channel();
    let buffers = [None, None, dedicated.clone(), dedicated].map(|thread| {
        let (mut options, sender) = (Options::new(1), sender.clone());
        options.thread = thread;
        Buffer::new(options, move |_| sender.send(thread::current().id()).unwrap()).unwrap()
    });
    let [a, b, c, d] = buffers.each_ref().map(|buffer| {
        buffer.write(0, 0, &()).and_then(|_| buffer.flush()).unwrap();
        threads.try_recv().unwrap()
    });
    assert!(a == b && b != c && c == d && a != thread::current().id());
}

#[test]
fn a_panic_is_reported_once_and_later_batches_still_come() {
    for ordering in ORDERINGS {
        let (sender, seen) = mpsc::channel();
        let buffer = Buffer::new(lossless(4096, ordering), move |batch: Batch| {
            let kinds = kinds(&batch);
            assert!(kinds[0] != 7, "kind {} is unlucky", kinds[0]);
            sender.send(kinds).unwrap();
        });
        let buffer = buffer.unwrap();
        let write =
            |kinds: &[u32]| kinds.iter().for_each(|&kind| _ = buffer.write(0, kind, &()).unwrap());
        write(&[7, 8]);
        assert_eq!(
            buffer.flush().unwrap_err().to_string(),
            "the callback panicked, and may have missed any of 2 records: kind 7 is unlucky"
        );
        write(&[9]);
        buffer.flush().unwrap();
        write(&[7]);
        assert!(matches!(buffer.destroy(), Err(Error::CallbackPanicked { records: 1, .. })));
        assert_eq!(seen.iter().collect::<Vec<_>>(), [[9]]);
    }
}

#[test]
fn a_panic_in_dropping_the_callback_or_what_it_threw_is_caught_too() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("dropped");
        }
    }
    let bomb = Bomb;
    let buffer = Buffer::new(lossless(1, Ordering::Ordered), move |_| {
        let _ = &bomb;
        std::panic::panic_any(Bomb)
    });
    let buffer = buffer.unwrap();
    buffer.write(0, 0, &()).unwrap();
    assert!(buffer.flush().unwrap_err().to_string().ends_with("the panic has no message"));
    assert!(buffer.destroy().unwrap_err().to_string().ends_with("dropped"));
}

//! How the buffer behaves as a guest in a process.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, panic, thread};

use gpu_buffer::{Buffer, Error, Options, Ordering};

use crate::rig::{Calls, ORDERINGS, PATIENCE, lossless, up_to};

/// Runs `check` in a forked child, which an alarm ends if it hangs.
fn in_child(check: impl FnOnce()) {
    // SAFETY: the child runs only `check`, and leaves without unwinding into the harness.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            libc::_exit(panic::catch_unwind(panic::AssertUnwindSafe(check)).is_err().into());
        }
        let mut status = -1;
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
}

#[test]
fn a_forked_child_is_refused_inherited_buffers_and_can_make_new_ones() {
    for ordering in ORDERINGS {
        let options = lossless(1 << 20, ordering);
        let (buffer, calls) = Calls::of(options.clone());
        let busy = Buffer::new(Options::new(1), |_| {}).unwrap();
        let is_done = AtomicBool::new(false);
        let churn = || {
            while !is_done.load(Relaxed) {
                let brief = Buffer::new(Options::new(1), |_| {}).unwrap();
                (0..300).for_each(|_| _ = busy.id().write_bytes(0, 0, &[0; 50], 1).unwrap());
                brief.flush().unwrap();
            }
        };
        let refuses_all = || {
            let id = buffer.id();
            let writes =
                [buffer.write(0, 0, &()), id.write_bytes(0, 0, &[], 1)].map(|it| it.map(drop));
            let others =
                [buffer.flush(), buffer.start_flush(), buffer.destroy(), id.find().map(drop)];
            assert!(writes.iter().chain(&others).all(|it| matches!(it, Err(Error::Inherited))));
        };
        let child = || {
            refuses_all();
            assert!(matches!(Buffer::new(options.clone(), |_| {}), Err(Error::Inherited)));
            let mut options = Options::new(1);
            options.ordering = ordering;
            let (new, new_calls) = Calls::of(options);
            (0..1000).for_each(|kind| _ = new.write(0, kind, &0_u64).unwrap());
            refuses_all();
            in_child(|| assert!(matches!(new.flush(), Err(Error::Inherited))));
            new.destroy().unwrap();
            assert_eq!((new_calls.kinds_so_far(), new.id() > buffer.id()), (up_to(1000), true));
        };
        let forks = thread::scope(|scope| {
            let _churners = [scope.spawn(churn), scope.spawn(churn)];
            let forks = scope.spawn(|| {
                for round in 0..20 {
                    (0..50).for_each(|it| {
                        _ = buffer.id().write_bytes(0, 50 * round + it, &[], 1).unwrap()
                    });
                    in_child(child);
                }
            });
            let forks = forks.join();
            is_done.store(true, Relaxed);
            forks
        });
        forks.unwrap();
        buffer.flush().unwrap();
        assert_eq!(calls.kinds_so_far(), up_to(1000));
    }
}

#[test]
fn dropping_what_was_inherited_from_a_fork_does_nothing() {
    let options = lossless(1, Ordering::Ordered);
    let (buffer, calls) = Calls::of(options.clone());
    buffer.write(0, 0, &()).unwrap();
    let mut inherited = Some((buffer, options));
    in_child(|| {
        drop(inherited.take());
        assert_eq!(calls.so_far(), []);
    });
}

fn own_status() -> String {
    let task = fs::read_link("/proc/thread-self").unwrap();
    format!("/proc/{}/status", task.display())
}

/// Returns once the thread has slept through a tenth of a second without waking.
fn await_sound_sleep(status: &str) {
    let look = || {
        let status = fs::read_to_string(status).unwrap();
        let lines =
            status.lines().filter(|it| it.contains("ctxt_switches") || it.starts_with("State"));
        lines.collect::<String>()
    };
    let start = Instant::now();
    loop {
        let before = look();
        thread::sleep(Duration::from_millis(100));
        if before.contains("sleeping") && before == look() {
            return;
        }
        assert!(start.elapsed() < PATIENCE, "it keeps waking: {before}");
    }
}

#[test]
fn an_idle_callback_thread_sleeps_takes_no_signals_and_ends_with_its_buffer() {
    for ordering in ORDERINGS {
        let (sender, statuses) = mpsc::channel();
        let tell = move |_: gpu_buffer::Batch| sender.send(own_status()).unwrap();
        let mut options = lossless(1, ordering);
        options.max_delay = Some(Duration::from_millis(10));
        let buffer = Buffer::new(options, tell).unwrap();
        (0..10_000).for_each(|_| _ = buffer.write(0, 0, &0_u64).unwrap());
        let status = statuses.recv().unwrap();
        await_sound_sleep(&status);

        let text = fs::read_to_string(&status).unwrap();
        let blocked = text.lines().find_map(|line| line.strip_prefix("SigBlk:\t")).unwrap();
        let is_blocked =
            |signal: i32| u64::from_str_radix(blocked, 16).unwrap() >> (signal - 1) & 1;
        assert_eq!([libc::SIGINT, libc::SIGPROF, libc::SIGSEGV].map(is_blocked), [1, 1, 0]);

        buffer.destroy().unwrap();
        let start = Instant::now();
        while fs::exists(&status).unwrap_or(false) {
            assert!(start.elapsed() < PATIENCE);
            thread::yield_now();
        }
    }
}

#[test]
fn a_blocked_writer_sleeps() {
    for ordering in ORDERINGS {
        let (buffer, calls) = Calls::of(lossless(1, ordering));
        let (sender, status) = mpsc::channel();
        thread::scope(|scope| {
            let _stall = calls.stall();
            scope.spawn(|| {
                sender.send(own_status()).unwrap();
                (0..20_000).for_each(|kind| _ = buffer.write(0, kind, &0_u64).unwrap());
            });
            await_sound_sleep(&status.recv().unwrap());
        });
        buffer.flush().unwrap();
        assert_eq!(calls.kinds_so_far(), up_to(20_000));
    }
}

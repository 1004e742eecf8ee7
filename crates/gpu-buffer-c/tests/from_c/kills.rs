//! Real kills, at random moments, of a program with eight writers.

use std::fs;
use std::io::Read;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use crate::rig::{Bench, STATIC};

const WRITERS: usize = 8;
const LOSSLESS: u32 = 2;
const KEEP_NEWEST: u32 = 16;

#[test]
fn after_a_kill_every_write_that_had_returned_is_there_and_none_is_torn() {
    let bench = Bench::new();
    let Some(program) = bench.compile("cc", "tests/programs/victim.c", &[&STATIC]) else { return };
    let mut random = fastrand::Rng::with_seed(1);
    let mut recovered_in_all = 0;
    for round in 0..200 {
        let (policy, flags) = ([LOSSLESS, KEEP_NEWEST][round / 2 % 2], round % 2);
        let mut victim = bench.command(&program, &format!("{policy} {flags}"));
        let mut victim = victim.stdout(Stdio::piped()).spawn().unwrap();
        victim.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        thread::sleep(Duration::from_micros(random.u64(..20_000)));
        victim.kill().and_then(|()| victim.wait()).unwrap();

        let ledger = fs::read(bench.path("ledger")).unwrap();
        let ledger = Vec::from_iter(ledger.as_chunks().0.iter().copied().map(u32::from_ne_bytes));
        let (returned, delivered) = ledger.split_at(WRITERS);
        let recovered = gpu_buffer::recover(bench.path("buffer")).unwrap();
        let snapshot = &recovered.snapshot;
        assert!(!recovered.is_in_use && snapshot.damaged() == 0);

        let mut numbers = [const { Vec::new() }; WRITERS];
        for record in snapshot.records() {
            let (writer, number) = (record.category(), record.kind());
            let bytes = (0..number * 7 % 200).map(|index| (number + writer + index) as u8);
            assert!(bytes.eq(record.payload().iter().copied()), "round {round}: torn");
            numbers[writer as usize].push(number);
        }
        let mut missing = 0;
        for (writer, numbers) in numbers.iter().enumerate() {
            let first = numbers.first().copied().unwrap_or(returned[writer]);
            let end = first + numbers.len() as u32;
            assert!(numbers.iter().copied().eq(first..end), "round {round}: {numbers:?}");
            // A write may have ended without the writer noting that.
            assert!((returned[writer]..=returned[writer] + 1).contains(&end), "round {round}");
            assert!(policy == KEEP_NEWEST || first <= delivered[writer], "round {round}");
            missing += u64::from(first);
            recovered_in_all += numbers.len();
        }
        assert!(policy == LOSSLESS || missing <= snapshot.dropped(), "round {round}");
        fs::remove_file(bench.path("buffer")).unwrap();
    }
    assert!(recovered_in_all > 20_000, "{recovered_in_all}");
}

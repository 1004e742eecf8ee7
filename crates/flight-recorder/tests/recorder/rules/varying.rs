//! Shapes that differ in every entry, of which a dump keeps only the lengths.

use flight_recorder::{Job, Rank};

use crate::sketch::{Sketch, sketch};

/// Far more sizes than get a site of their own.
const STEPS: usize = 600;

/// `call` gives each of four ranks' entry at a step.
fn job(call: impl Fn(usize, usize) -> String) -> Sketch {
    let entries = |rank| Vec::from_iter((0..STEPS).map(|step| call(rank, step))).join(" ");
    let ranks = [0, 1, 2, 3].map(entries);
    sketch("nccl", &[], &ranks.each_ref().map(String::as_str))
}

#[test]
fn each_entry_keeps_its_own_sizes() {
    let size = |step: usize| step * step * 9973 % 3_000_000_000;
    let mut job = job(|_, step| format!("ar/{}@{}", size(step), step % 3));
    for bytes in [job_simulator::pickle(job.dump(0)), job.dump(0).to_string().into()] {
        let job = Job::from_bytes([(Rank(0), bytes)]).unwrap();
        let sizes = job.entries(Rank(0)).map(|entry| entry.call().outputs().sizes[0][0] as usize);
        assert!(sizes.eq((0..STEPS).map(size)));
    }
}

#[test]
fn a_wrong_size_among_them_is_found() {
    assert_eq!(job(|_, step| format!("ar/{}", 100 + step)).verdict(), "healthy");
    let wrong =
        job(|rank, step| format!("ar/{}", 100 + step + usize::from((rank, step) == (2, 500))));
    assert_eq!(wrong.verdict(), "mismatch SizeMismatch 2 world#501");
}

#[test]
fn ranks_agree_though_they_began_to_vary_at_different_entries() {
    let call = |rank: usize, step: usize| match step % 2 {
        0 => format!("all_to_all/{}", 8 + rank * step),
        _ => format!("ar/{}@2", 100 + step),
    };
    assert_eq!(job(call).verdict(), "healthy");
}

#[test]
fn an_all_to_all_must_still_add_up() {
    let mut job = job(|rank, step| format!("all_to_all/{}", 8 + rank + step));
    job.entries(1)[550]["output_sizes"][0][0] = 5.into();
    assert!(job.verdict().starts_with("mismatch SizeMismatch"), "{}", job.verdict());
}

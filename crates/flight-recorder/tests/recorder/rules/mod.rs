//! A file for each rule of the diagnosis.

mod cycles;
mod dead;
mod device;
mod late;
mod mismatch;
mod running;
mod sizes;
mod skip;
mod straggler;
mod stuck;
mod varying;

use crate::sketch::{Sketch, sketch};

const PAIRS: &[(&str, &[usize])] = &[("tp0", &[0, 1]), ("tp1", &[2, 3])];

fn gloo(ranks: &[&str]) -> Sketch {
    sketch("gloo", &[], ranks)
}

fn nccl(ranks: &[&str]) -> Sketch {
    sketch("nccl", &[], ranks)
}

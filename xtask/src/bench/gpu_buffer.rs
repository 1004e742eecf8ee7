use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Figure, Target};
use crate::workspace::{cargo, printed, release_binary, run};

/// Prints every case, and returns those that have targets.
pub(super) fn figures() -> Result<Vec<Figure>> {
    run(&mut cargo("build --release --locked --package gpu-buffer-c"))?;
    let bench = release_binary("buffer-bench")?;
    let library = bench.with_file_name(format!("{DLL_PREFIX}gpu_buffer_c{DLL_SUFFIX}"));
    let lines = printed(Command::new(bench).arg(&library))?;
    let cases = lines.lines().map(serde_json::from_str);
    let cases: Vec<Value> = cases.collect::<Result<_, _>>()?;
    print_table(&cases, "mean", "ns a record", 1);
    print_table(&cases, "tail", "ns, 99.9th percentile", 0);

    let targets = [
        ("per-thread, 64 bytes, 1 writer", 1, "per-thread", "rtrb", 1.3),
        ("per-thread, 2 writers", 2, "per-thread", "rtrb", 1.3),
        ("per-thread, 8 writers", 8, "per-thread", "rtrb", 1.3),
        ("ordered, 1 writer", 1, "ordered", "mutex", 0.8),
        ("ordered, 2 writers", 2, "ordered", "mutex", 0.8),
        ("ordered, 8 writers", 8, "ordered", "mutex", 0.8),
        ("per-thread through C, 2 writers", 2, "C per-thread", "mutex", 0.333),
        ("ordered through C, 1 writer", 1, "C ordered", "ordered", 2.0),
    ];
    let figure = |(what, writers, ours, peer, most)| {
        let case = cases.iter().find(|case| case["bytes"] == 64 && case["writers"] == writers)?;
        let medians = [case["mean"][ours].as_f64()?, case["mean"][peer].as_f64()?];
        Some(Figure { what, peer, unit: "ns", medians, target: Target::RatioAtMost(most) })
    };
    let figures: Option<Vec<_>> = targets.into_iter().map(figure).collect();
    let mut figures = figures.context("buffer-bench left out a case")?;
    figures.extend(super::gpu_trace::figures(&library)?);
    Ok(figures)
}

fn print_table(cases: &[Value], measure: &str, title: &str, decimals: usize) {
    let heads = cases.iter().map(|case| format!(" {} B × {} |", case["bytes"], case["writers"]));
    println!("| {title} |{}\n|---|{}", heads.collect::<String>(), "---|".repeat(cases.len()));
    for (carrier, _) in cases.iter().take(1).filter_map(|case| case[measure].as_object()).flatten()
    {
        let figures = cases.iter().map(|case| case[measure][carrier].as_f64().unwrap_or(f64::NAN));
        println!(
            "| {carrier} |{}",
            figures.map(|it| format!(" {it:.decimals$} |")).collect::<String>()
        );
    }
    println!();
}

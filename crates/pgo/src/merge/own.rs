//! Merging without LLVM, on all cores.

use std::collections::{BTreeSet, VecDeque};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use supervise::CancelToken;

use super::inputs::{files, note_format, paths};
use super::seen::Seen;
use super::sum::Total;
use super::worker::Worker;
use super::{Input, MergeError, MergeOptions, Merged, check};
use crate::format::write;
use crate::{Format, Profile};

/// Each thread holds all the counters, and more would only wait for the disk.
const MAX_THREADS: usize = 16;
/// Threads take this many files at once, since a small file costs less than waiting for the queue.
const MAX_BATCH: usize = 64;

/// The inner error is a file that only LLVM can merge.
pub(super) fn merge(
    inputs: &[Input],
    options: &MergeOptions,
    cancel: &CancelToken,
    on_progress: &mut dyn FnMut(usize),
) -> Result<Result<Merged, (PathBuf, Format)>, MergeError> {
    // The workers drop repeats far more cheaply, but either of two paths may reach one first.
    let has_one_weight = inputs.iter().all(|input| input.weight == inputs[0].weight);
    let found: Box<dyn Iterator<Item = _> + Send> =
        if has_one_weight { Box::new(paths(inputs)) } else { Box::new(files(inputs, None)) };
    let queue = Mutex::new(found);
    let seen = Seen::new(options.output.as_deref());
    let done = AtomicUsize::new(0);
    let is_over = AtomicBool::new(false);
    let work = |on_progress: &mut dyn FnMut(usize)| {
        let (mut worker, mut buffer) = (Worker::default(), Vec::new());
        let mut batch = VecDeque::new();
        let mut next = || {
            if batch.is_empty() {
                let mut queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
                // One at a time at first, so that a few large files are shared out too.
                let size = (done.load(Ordering::Relaxed) / MAX_THREADS).clamp(1, MAX_BATCH);
                batch.extend(queue.by_ref().take(size));
            }
            batch.pop_front()
        };
        while !is_over.load(Ordering::Relaxed)
            && !cancel.is_cancelled()
            && let Some(file) = next()
        {
            let added =
                file.and_then(|(path, weight)| worker.add_file(path, weight, &seen, &mut buffer));
            if added.is_err() || worker.unsupported.is_some() {
                is_over.store(true, Ordering::Relaxed);
                added?;
            }
            on_progress(done.fetch_add(1, Ordering::Relaxed) + 1);
        }
        Ok((worker.take_sum(), worker))
    };
    let threads = thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MAX_THREADS);
    let shares: Vec<Result<_, MergeError>> = thread::scope(|scope| {
        let helpers = (1..threads)
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, || work(&mut |_| {})).ok());
        let helpers = Vec::from_iter(helpers);
        let own = work(on_progress);
        let theirs = helpers
            .into_iter()
            .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        theirs.chain([own]).collect()
    });
    if cancel.is_cancelled() {
        return Err(MergeError::Interrupted);
    }

    let mut shares = shares.into_iter().collect::<Result<Vec<_>, _>>()?;
    let (mut sum, mut all) = shares.pop().unwrap_or_default();
    for (own_sum, worker) in shares {
        sum.absorb(own_sum);
        worker
            .formats
            .iter()
            .for_each(|(&format, path)| note_format(&mut all.formats, format, path));
        all.damaged.extend(worker.damaged);
        all.files += worker.files;
        all.unsupported = all.unsupported.or(worker.unsupported);
    }
    if let Some(unsupported) = all.unsupported {
        return Ok(Err(unsupported));
    }
    all.damaged.sort();
    let format = check(&all.formats, &all.damaged, options)?.as_merged();

    let total = sum.finish();
    let warnings = warnings(&total, all.formats.keys());
    let profile = Profile::new(format, total.functions);
    Ok(Ok(Merged {
        bytes: write::indexed(&profile),
        profile: Some(profile),
        files: all.files,
        skipped: all.damaged,
        warnings,
        tool: None,
    }))
}

fn warnings<'a>(total: &Total, formats: impl Iterator<Item = &'a Format>) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(name) = total.overruled.first() {
        warnings.push(format!(
            "{} of the functions, such as {name}, have counts in one input and LLVM's hot or warm \
            marker in another; the marker was kept",
            total.overruled.len()
        ));
    }
    if let Some(name) = total.conflicts.first() {
        warnings.push(format!(
            "{} of the functions, such as {name}, came in two shapes with one hash; the one with \
            fewer counts was left out",
            total.conflicts.len()
        ));
    }
    let raw = formats.filter(|format| format.is_raw());
    if BTreeSet::from_iter(raw.map(|format| format.version())).len() > 1 {
        warnings.push(
            "the profiles come from different versions of LLVM, and a compiler can use few counts \
            of another"
                .to_owned(),
        );
    }
    warnings
}

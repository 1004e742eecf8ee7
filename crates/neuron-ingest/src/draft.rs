//! The profiles that a run's files make, before they are named.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::file::key_of;
use crate::item::Source;
use crate::trace_name::{REPLAY, TraceName};
use crate::{
    Item, Kind, Need, Neff, PlanOptions, Problem, ProfileFile, Run, Session, Severity, State, Trace,
};

pub(crate) struct Draft<'a> {
    pub(crate) run: &'a Run,
    pub(crate) neff: Option<&'a Neff>,
    pub(crate) item: Item,
}

pub(crate) fn drafts_of<'a>(
    run: &'a Run,
    state: &State,
    options: &PlanOptions,
    problems: &mut Vec<Problem>,
) -> Vec<Draft<'a>> {
    let whole: HashSet<_> =
        run.sessions.iter().filter(|_| options.linked).map(|it| &*it.folder).collect();
    let is_unfinished = |trace: &Trace| {
        trace
            .file
            .capture_targets()
            .iter()
            .any(|it| state.captures.contains(&key_of(&real_target(it))))
    };
    let taken =
        LazyCell::new(|| run.all_traces.iter().flat_map(ProfileFile::capture_targets).collect());
    let (suspects, traces): (Vec<_>, Vec<_>) =
        run.traces.iter().partition(|trace| !state.captures.is_empty() && is_unfinished(trace));
    let message = "a capture of this name was killed, so it is left out; the next one renames it to .unfinished";
    problems.extend(suspects.iter().map(|trace| Severity::Warning.at(&trace.file.path, message)));

    let mut devices = Vec::new();
    for trace in traces.iter().filter(|trace| !whole.contains(trace.file.folder())) {
        devices.push((trace.neff, Item::of_trace(&run.name, &run.neffs[trace.neff].file, trace)));
    }
    let linked =
        run.sessions.iter().filter(|_| options.linked).flat_map(|it| it.neffs.iter().copied());
    for copies in run.not_among(traces.iter().map(|trace| trace.neff).chain(linked)) {
        let rank = |&copy: &usize| TraceName::of(&run.neffs[copy].file.stem()).rank;
        let copy =
            copies.iter().find(|copy| options.selection.has_rank(rank(copy))).unwrap_or(&copies[0]);
        let item = Item::new(&run.name, Kind::Device, capture_of(&run.neffs[*copy], &taken, state));
        devices
            .push((*copy, Item { rank: rank(copy), is_replay: true, need: Need::Capture, ..item }));
    }
    devices.sort_by_key(|&(neff, _)| neff);

    let systems =
        run.sessions.iter().filter(|it| !options.linked && !it.system.is_empty()).map(|session| {
            let (path, real, files) =
                (session.folder.clone(), session.real.clone(), session.system.clone());
            Item::new(
                &run.name,
                Kind::System,
                Source::Folder { path, real, files, is_staged: true },
            )
        });
    let mut by_folder = HashMap::<&Path, Vec<&Trace>>::new();
    run.traces.iter().for_each(|it| by_folder.entry(it.file.folder()).or_default().push(it));
    let sessions =
        run.sessions.iter().filter(|it| options.linked || !it.traces.is_empty()).map(|it| {
            whole_session(run, it, by_folder.get(&*it.folder).map_or(&[], Vec::as_slice))
        });
    let folders = systems.chain(sessions).map(|item| Draft { run, neff: None, item });
    folders
        .chain(devices.into_iter().map(|(neff, item)| Draft {
            run,
            neff: Some(&run.neffs[neff]),
            item,
        }))
        .collect()
}

/// `traces` are those of single NEFFs in its folder.
fn whole_session(run: &Run, session: &Session, traces: &[&Trace]) -> Item {
    let mut elsewhere: BTreeSet<_> = traces.iter().map(|trace| trace.neff).collect();
    session.neffs.iter().for_each(|neff| _ = elsewhere.remove(neff));
    let neffs = session
        .neffs
        .iter()
        .chain(&elsewhere)
        .map(|&neff| &run.neffs[neff].file)
        .chain(&session.outside_neffs);
    let files: Vec<_> = neffs
        .chain(traces.iter().map(|it| &it.file))
        .chain(&session.traces)
        .chain(&session.system)
        .cloned()
        .collect();
    let is_staged = files.iter().any(|file| file.folder() != session.folder || file.is_packed());
    let source = Source::Folder {
        path: session.folder.clone(),
        real: session.real.clone(),
        files,
        is_staged,
    };
    Item::new(&run.name, Kind::Session, source)
}

/// The trace goes beside the NEFF and has its stem, unless that would overwrite another's.
fn capture_of(neff: &Neff, taken: &HashSet<PathBuf>, state: &State) -> Source {
    let (mut target, mut attempt) = (neff.file.path.with_extension("ntff"), 0);
    while taken.contains(&target) && !state.captures.contains(&key_of(&real_target(&target))) {
        attempt += 1;
        target.set_file_name(format!("{}{REPLAY}{attempt}.ntff", neff.file.stem()));
    }
    Source::Capture { neff: neff.file.clone(), real: real_target(&target), target }
}

/// Its path with no links, whether or not it exists.
fn real_target(target: &Path) -> PathBuf {
    let folder = target.parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(target.file_name()).map_or(target.to_owned(), |(folder, name)| folder.join(name))
}

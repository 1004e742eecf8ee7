//! From runs to named profiles, each with the reason to ingest it or to leave it.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::file::{key_of, stamp};
use crate::item::{Landing, Source};
use crate::naming::Names;
use crate::state::Entry;
use crate::trace_name::{REPLAY, TraceName};
use crate::{
    Item, Kind, NameStyle, Need, Neff, Problem, ProfileFile, Run, Selection, Session, Severity,
    State, Trace,
};

/// How to [`plan`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PlanOptions {
    /// The explorer's [version](crate::Explorer::version). Without it, any version's output stands.
    pub explorer_version: Option<String>,
    /// Whether to ingest again what is in. No trace is captured again.
    pub force: bool,
    /// Whether to leave out the NEFFs that have no trace, and not replay them.
    pub no_capture: bool,
    /// More arguments for each capture.
    pub capture_args: Vec<OsString>,
    /// Whether each session goes in whole, as one profile, and not file by file.
    pub linked: bool,
    /// The style of new names.
    pub names: NameStyle,
    /// If it leaves anything out, only device profiles are planned.
    pub selection: Selection,
}

/// What an ingest would do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The profiles of each run in turn, system profiles first. An embedder may remove some.
    pub items: Vec<Item>,
    /// The files that are left out.
    pub problems: Vec<Problem>,
    pub(crate) options: PlanOptions,
    pub(crate) names: Names,
    data_path: PathBuf,
}

impl Plan {
    /// The arguments of the explorer's first call for an item. A system profile's real call gets a
    /// temporary folder, with only the `.pb` files.
    pub fn args(&self, item: &Item) -> Vec<OsString> {
        item.args(&self.data_path, None, &self.options.capture_args)
    }
}

/// Names every profile of `runs`, and says which need ingesting. It changes nothing.
pub fn plan(runs: &[Run], state: &State, options: &PlanOptions) -> Plan {
    let mut problems = Vec::new();
    let mut drafts: Vec<_> =
        runs.iter().flat_map(|run| drafts_of(run, state, options, &mut problems)).collect();
    // A trace that one run has by a link to another's is one profile.
    let is_link = |item: &Item| matches!(&item.source, Source::Pair { trace, .. } if trace.is_link);
    let mut present: HashSet<_> =
        drafts.iter().filter(|it| !is_link(&it.item)).map(|it| it.item.key()).collect();
    drafts.retain(|draft| !is_link(&draft.item) || present.insert(draft.item.key()));

    let mut absent = HashMap::<_, Vec<_>>::new();
    for (_, entry) in state.profiles.iter().filter(|(key, _)| !present.contains(key)) {
        absent.entry((entry.inputs.clone(), &*entry.run, entry.kind)).or_default().push(entry);
    }
    for Draft { run, item, neff } in &mut drafts {
        let inputs = stamp(item.files());
        let entry =
            state.profiles.get(&item.key()).filter(|_| item.need != Need::Capture).or_else(|| {
                let alike = absent.get_mut(&(Some(inputs.clone()), &*run.name, item.kind))?;
                let has_moved =
                    |source: &Path| source.ends_with(run.within(item.path())) && !source.exists();
                let moved =
                    alike.remove(alike.iter().position(|entry| has_moved(entry.source.as_ref()))?);
                item.moved_from = Some(moved.source.clone());
                Some(moved)
            });
        let unchanged = entry.filter(|entry| entry.inputs.as_ref() == Some(&inputs));
        // The stored one saves searching a NEFF whose header does not parse.
        item.program = unchanged
            .and_then(|it| it.program.clone())
            .or_else(|| Some((*neff)?.program().to_owned()));
        if let Some(entry) = entry {
            item.name.clone_from(&entry.name);
            item.need = need_of(item, entry, &inputs, state, options);
        }
    }

    // Names are given before the selection, so that they do not depend on it.
    let mut named: Vec<_> = drafts.into_iter().map(|draft| (draft.run, draft.item)).collect();
    let mut names = Names::new(options.names, state);
    names.give_all(&mut named);
    let mut items: Vec<_> =
        named.into_iter().map(|(_, item)| item).filter(|item| is_selected(item, options)).collect();
    let left_out = items.extract_if(.., |item| item.need == Need::Capture && options.no_capture);
    problems.extend(left_out.filter_map(|item| {
        Some(Severity::Warning.at(item.neff()?, "it has no trace, and is not captured"))
    }));
    Plan { items, problems, options: options.clone(), names, data_path: state.data_path.clone() }
}

struct Draft<'a> {
    run: &'a Run,
    neff: Option<&'a Neff>,
    item: Item,
}

fn drafts_of<'a>(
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
    let sessions = run
        .sessions
        .iter()
        .filter(|it| options.linked || !it.traces.is_empty())
        .map(|it| whole_session(run, it));
    let folders = systems.chain(sessions).map(|item| Draft { run, neff: None, item });
    folders
        .chain(devices.into_iter().map(|(neff, item)| Draft {
            run,
            neff: Some(&run.neffs[neff]),
            item,
        }))
        .collect()
}

fn whole_session(run: &Run, session: &Session) -> Item {
    let traces = run.traces.iter().filter(|trace| trace.file.folder() == session.folder);
    let elsewhere: BTreeSet<_> = traces
        .clone()
        .map(|trace| trace.neff)
        .filter(|neff| !session.neffs.contains(neff))
        .collect();
    let neffs = session
        .neffs
        .iter()
        .chain(&elsewhere)
        .map(|&neff| &run.neffs[neff].file)
        .chain(&session.outside_neffs);
    let files: Vec<_> = neffs
        .chain(traces.map(|it| &it.file))
        .chain(&session.traces)
        .chain(&session.system)
        .cloned()
        .collect();
    let is_staged = files.iter().any(|file| file.folder() != session.folder);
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

fn need_of(item: &Item, entry: &Entry, inputs: &str, state: &State, options: &PlanOptions) -> Need {
    match &entry.inputs {
        None => Need::Unfinished,
        Some(then) if then != inputs => Need::InputsChanged,
        _ if options.explorer_version.is_some() && options.explorer_version != entry.explorer => {
            Need::ExplorerChanged
        }
        _ if !matches!(item.landing(&state.data_path), Landing::Whole(..)) => Need::OutputMissing,
        _ if options.force => Need::Forced,
        _ => Need::UpToDate,
    }
}

fn is_selected(item: &Item, PlanOptions { selection, capture_args, .. }: &PlanOptions) -> bool {
    // More arguments may make a capture write a trace for each of several ranks.
    let has_any_rank = item.need == Need::Capture && !capture_args.is_empty();
    let is_wanted = |program: &String| {
        selection.has_program(program) && (has_any_rank || selection.has_rank(item.rank))
    };
    item.program.as_ref().map_or(selection.is_all(), is_wanted)
}

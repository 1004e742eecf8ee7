//! From runs to named profiles, each with the reason to ingest it or to leave it.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::draft::{Draft, drafts_of};
use crate::file::stamp;
use crate::item::Source;
use crate::landing::Landing;
use crate::naming::Names;
use crate::state::Entry;
use crate::{Item, NameStyle, Need, Problem, Run, Selection, Severity, State};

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
    /// More arguments for each view. With others than last time, a profile is ingested again.
    pub view_args: Vec<OsString>,
    /// Whether each session goes in whole, as one profile, and not file by file.
    pub linked: bool,
    /// The style of new names.
    pub names: NameStyle,
    /// If it leaves anything out, only device profiles are planned.
    pub selection: Selection,
}

impl PlanOptions {
    /// The explorer and its arguments, as the state records them.
    pub(crate) fn maker(&self) -> Option<String> {
        let version = self.explorer_version.clone()?;
        Some(self.view_args.iter().fold(version, |text, arg| format!("{text} {}", arg.display())))
    }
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
    /// temporary folder with only its own files, and a gzipped trace's gets an unpacked copy.
    pub fn args(&self, item: &Item) -> Vec<OsString> {
        item.args(&self.data_path, None, &self.options)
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

fn need_of(item: &Item, entry: &Entry, inputs: &str, state: &State, options: &PlanOptions) -> Need {
    match &entry.inputs {
        None => Need::Unfinished,
        Some(then) if then != inputs => Need::InputsChanged,
        _ if options.explorer_version.is_some() && options.maker() != entry.explorer => {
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

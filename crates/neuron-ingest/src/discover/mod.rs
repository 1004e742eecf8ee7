//! From folders to runs, reading only the headers of files.

mod pair;
mod walk;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use supervise::CancelToken;

use self::pair::Pairing;
use self::walk::{Folder, Walk, unreadable};
use crate::Severity::{self, Note, Warning};
use crate::file::files_in;
use crate::ntrace::{self, INFO_FILE, RECORDS_FILE};
use crate::trace_name::TraceName;
use crate::{Error, Neff, Problem, ProfileFile, Run, Session, Trace, ntff, run, trace_name};

pub(crate) const EXECUTION: &str = "execution";
/// Where vLLM keeps the NEFFs of all its workers.
const SHARED_NEFFS: &str = "neffs";
/// The first two are needed.
const SYSTEM_FILES: [&str; 4] = [RECORDS_FILE, INFO_FILE, "cpu_util.pb", "host_mem.pb"];
/// The framework's own events. Many other files have this name, so it counts only beside the rest.
const FRAMEWORK_FILE: &str = "trace.json";

/// What [`discover`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Found {
    /// The runs, in the order of the paths, and then of their names' bytes.
    pub runs: Vec<Run>,
    /// What is amiss outside any of them.
    pub problems: Vec<Problem>,
}

impl Found {
    /// Keeps only the run that was [written](Run::modified) last.
    pub fn keep_latest(&mut self) {
        self.runs = Vec::from_iter(self.runs.drain(..).max_by_key(|run| run.modified));
    }

    /// Its own problems, and then each run's.
    pub fn all_problems(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().chain(self.runs.iter().flat_map(|run| &run.problems))
    }
}

/// Searches `paths` to any depth, through links, and past hidden files.
///
/// A folder that holds `execution/` is a run. Otherwise each folder in a path is one, and the path
/// itself is the run of the profile files and workers' folders directly in it.
pub fn discover(paths: &[impl AsRef<Path>], cancel: &CancelToken) -> Result<Found, Error> {
    let walk = Walk::of(paths, cancel)?;
    let mut found = Found::default();
    for ((_, path), folders) in walk.runs {
        if cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        found.runs.push(read_run(path, folders));
    }
    let places = found.runs.iter().enumerate().map(|(place, run)| (run.path.clone(), place));
    let places: HashMap<_, _> = places.rev().collect();
    for (path, problem) in walk.problems {
        let run = path.and_then(|path| found.runs.get_mut(*places.get(&path)?));
        run.map_or(&mut found.problems, |run| &mut run.problems).push(problem);
    }
    found.runs.iter_mut().for_each(|run| run.problems.sort_by(|a, b| a.path.cmp(&b.path)));
    Ok(found)
}

fn read_run(path: PathBuf, mut folders: Vec<Folder>) -> Run {
    folders.sort_by(|a, b| a.path.cmp(&b.path));
    let files = folders.iter().flat_map(|folder| &folder.files);
    let modified = files.filter(|file| !file.is_replay()).map(|file| file.modified).max();
    let mut run = Run {
        name: name_of(&path),
        path,
        sessions: Vec::new(),
        neffs: Vec::new(),
        traces: Vec::new(),
        problems: Vec::new(),
        modified,
        all_traces: Vec::new(),
        spare_replays: Vec::new(),
        damaged_traces: Vec::new(),
    };
    let mut neffs = Vec::new();
    for Folder { path, real, files } in folders {
        let (system, traces, own_neffs, outside_neffs) = Default::default();
        let mut session =
            Session { folder: path, real, system, traces, neffs: own_neffs, outside_neffs };
        for file in files {
            match file.path.extension().and_then(|it| it.to_str()) {
                Some("neff") => neffs.push(file),
                Some("pb" | "json") => session.system.push(file),
                _ if file.size == 0 => run.problems.push(empty_trace(&file)),
                _ if trace_name::is_of_session(&file.stem()) => match ntff::Header::read(&file) {
                    Ok(_) => session.traces.push(file),
                    Err(cause) => run.problems.push(unreadable(&file.path, &cause)),
                },
                _ => run.all_traces.push(file),
            }
        }
        run.problems.extend(check_system(&mut session).or_else(|| dropped_records(&session)));
        if !session.system.is_empty() || !session.traces.is_empty() {
            run.sessions.push(session);
        }
    }
    let damaged = add_neffs(&mut run, neffs);
    add_traces(&mut run, damaged);
    find_sessions_neffs(&mut run);
    run
}

fn empty_trace(file: &ProfileFile) -> Problem {
    if file.is_replay() && TraceName::of(&file.stem()).rank.is_some() {
        Warning.at(&file.path, "it is empty, so that rank's trace may be lost")
    } else if TraceName::of(&file.stem()).execution.is_some() {
        Warning.at(&file.path, "it is empty, so that execution's trace is lost")
    } else {
        Note.at(&file.path, "it is empty, as an unused core's trace is")
    }
}

fn dropped_records(session: &Session) -> Option<Problem> {
    let trace = ntrace::SystemTrace::of(session)?.ok()?;
    let dropped = trace.info.dropped();
    (dropped > 0).then(|| Warning.at(trace.path, ntrace::dropped_message(dropped)))
}

fn name_of(path: &Path) -> String {
    let real = || Path::new(".").join(path).canonicalize().ok()?.file_name().map(ToOwned::to_owned);
    let name = path.file_name().map(ToOwned::to_owned).or_else(real);
    name.map_or("run".to_owned(), |name| name.to_string_lossy().into_owned())
}

fn check_system(session: &mut Session) -> Option<Problem> {
    session.system.first()?;
    let fault = SYSTEM_FILES[..2].iter().find_map(|needed| {
        match session.system.iter().find(|file| file.name() == *needed) {
            None => Some(format!("{needed} is missing")),
            Some(file) => {
                (file.size == 0).then(|| format!("{needed} is empty, as a killed worker leaves it"))
            }
        }
    })?;
    session.system.clear();
    Some(Warning.at(&session.folder, format!("no system profile: {fault}")))
}

/// Returns the stems of those that cannot be used.
fn add_neffs(run: &mut Run, files: Vec<ProfileFile>) -> HashSet<String> {
    let (mut damaged, mut unusable) = (Vec::new(), HashSet::new());
    for file in files {
        let (path, stem, count) = (file.path.clone(), file.stem().into_owned(), run.neffs.len());
        match Neff::read(file) {
            Err(cause) => run.problems.push(unreadable(&path, &cause)),
            Ok(neff) if neff.file.size == 0 => run.problems.push(Warning.at(&path, "it is empty")),
            Ok(neff) => match neff.header.clone().filter(|header| neff.file.size < header.size) {
                Some(header) => damaged.push((neff.file, header)),
                None => run.neffs.push(neff),
            },
        }
        unusable.extend((run.neffs.len() == count).then_some(stem));
    }
    let sound: HashSet<_> = run.neffs.iter().filter_map(Neff::uuid).collect();
    for (file, header) in damaged {
        let message = format!("it is truncated, to {} of {} bytes", file.size, header.size);
        run.problems.push(match header.uuid.is_some_and(|uuid| sound.contains(&uuid)) {
            true => Warning.at(&file.path, message + "; another copy is used"),
            false => Severity::Error.at(&file.path, message),
        });
    }
    unusable
}

fn find_sessions_neffs(run: &mut Run) {
    let mut by_folder = HashMap::<&Path, Vec<usize>>::new();
    for (index, neff) in run.neffs.iter().enumerate() {
        by_folder.entry(neff.file.folder()).or_default().push(index);
    }
    let beside =
        |folder: &Path| Vec::from_iter(folder.ancestors().take(3).map(|it| it.join(SHARED_NEFFS)));
    for session in &mut run.sessions {
        let shared = beside(&session.folder).iter().find_map(|folder| by_folder.get(&**folder));
        session.neffs =
            by_folder.get(&*session.folder).into_iter().chain(shared).flatten().copied().collect();
        if session.traces.is_empty() || shared.is_some() {
            continue;
        }
        // They may be above the path that was given, or shared with another run.
        let mut outside = beside(&session.real)
            .into_iter()
            .map(|folder| files_in(&folder, |name| name.ends_with(".neff")));
        session.outside_neffs = outside.find(|files| !files.is_empty()).unwrap_or_default();
        if session.neffs.is_empty() && session.outside_neffs.is_empty() {
            run.problems.push(
                Warning.at(&session.folder, "its traces have no NEFF, here or in ../../neffs"),
            );
        }
    }
}

/// `damaged` has the stems of the NEFFs that cannot be used.
fn add_traces(run: &mut Run, damaged: HashSet<String>) {
    let pairing = Pairing::new(&run.path, &run.neffs, damaged);
    let mut seen: HashSet<_> =
        run.all_traces.iter().filter(|it| !it.is_link).map(|it| &it.real).collect();
    for file in run.all_traces.iter().filter(|file| !file.is_link || seen.insert(&file.real)) {
        match ntff::Header::read(file).map(|header| pairing.neff_of(file, header.as_ref())) {
            Ok(Ok(neff)) => run.traces.push(Trace::new(file.clone(), neff)),
            Ok(Err(reason)) => {
                run.problems.push(Warning.at(&file.path, format!("an orphan: {reason}")))
            }
            Err(cause) => {
                run.problems.push(unreadable(&file.path, &cause));
                let header = ntff::Header::read_unchecked(file);
                let neff = pairing.neff_of(file, header.as_ref()).ok();
                run.damaged_traces.extend(neff.map(|neff| Trace::new(file.clone(), neff)));
            }
        }
    }
    let has_both =
        [false, true].map(|kind| run.traces.iter().any(|it| it.is_replay == kind)) == [true; 2];
    let originals = if has_both { run.originals() } else { Vec::from_iter(0..run.neffs.len()) };
    let live: HashSet<_> =
        run.traces.iter().filter(|it| !it.is_replay).map(|it| originals[it.neff]).collect();
    for replay in run.traces.extract_if(.., |it| it.is_replay && live.contains(&originals[it.neff]))
    {
        run.problems
            .push(Note.at(&replay.file.path, "a replay, passed over for the runtime's own trace"));
        run.spare_replays.push(replay);
    }
    for cold in run::remove_cold(&mut run.traces) {
        run.problems
            .push(Note.at(&cold.file.path, "a cold first execution, passed over for a later one"));
    }
}

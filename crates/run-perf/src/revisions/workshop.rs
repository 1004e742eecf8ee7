//! Flags to built revisions, and those to a schedule.

use std::collections::{BTreeSet, HashSet};
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use cli_support::{Level, say};
use display_text::{printable, shell_word};
use git_revisions::{
    Build, Event, Isolation, Recipe, Repository, SHARED_FOLDER_VARIABLES, Source, Store,
};
use result_tracker::Revision;
use suite_model::{Arch, Plan};
use suite_runner::{Engine, Options, Refusal, Schedule};
use text_file::normal_path;

use super::Guard;
use super::python::Python;
use super::search_paths::SearchPaths;
use crate::exit::Exit;
use crate::flags::WorkFlags;
use crate::session::{Session, Subject};
use crate::settings::{self, given};
use crate::sides::{self, Sketch};
use crate::{engines, lines};

pub(crate) struct Workshop<'a> {
    pub(crate) repository: Repository,
    pub(crate) cache: PathBuf,
    flags: &'a WorkFlags,
    here: PathBuf,
    recipe: Recipe,
    search_paths: SearchPaths,
    /// The files that the command names by absolute paths.
    named: Vec<PathBuf>,
    plans: Vec<Plan>,
    /// Under `--rebuild`, what has been built anew already.
    rebuilt: HashSet<String>,
}

/// A revision that is built, and stays so while this lives.
pub(crate) struct Side {
    pub(crate) revision: Revision,
    /// Its folder is the counterpart of the current one.
    sketch: Sketch,
    build: Build,
}

impl<'a> Workshop<'a> {
    pub(crate) fn open(flags: &'a WorkFlags) -> Result<Self> {
        ensure!(
            flags.session.sides.folder.is_empty(),
            "each revision has a folder of its own; write `cd DIR && ...` in place of --folder"
        );
        ensure!(
            flags.session.revision.is_none(),
            "each side records its own revision, so --revision has no place here"
        );
        let here = settings::current_folder()?;
        let repository = Repository::around(&here).context("this needs a git repository")?;
        let root = repository.root();
        let cache = match &flags.cache {
            Some(folder) => normal_path(&here.join(folder)),
            None => settings::default_cache()?,
        };

        let mut recipe = Recipe::new(flags.build.clone());
        recipe.folder = here.strip_prefix(root).unwrap_or("".as_ref()).to_owned();
        let inside = |path: &PathBuf| {
            let inside = normal_path(&here.join(path)).strip_prefix(root).map(Path::to_owned);
            inside.map_err(|_| anyhow!("--copy {} is not in the work tree", path.display()))
        };
        recipe
            .copy(&repository, &flags.copy.iter().map(inside).collect::<Result<Vec<_>>>()?)
            .context("--copy")?;
        let inherited = settings::variables();
        recipe.note_surroundings(&here, &inherited);

        let program = flags.command.as_ref().or(flags.engine.as_ref()).map_or("", String::as_str);
        let words = shlex::split(program).unwrap_or_default().into_iter().map(PathBuf::from);
        let named = Vec::from_iter(words.filter(|word| word.is_absolute() && !word.is_dir()));
        let python = Python::survey([root, &here], program);
        let programs = inherited.get(OsStr::new("PATH")).into_iter().flat_map(env::split_paths);
        recipe.shared = programs
            .filter(|it| it.is_absolute())
            .chain(python.sites)
            .chain(named.clone())
            .collect();
        let arch = Arch::host().unwrap_or(Arch::X64);
        let plans =
            flags.suite.iter().map(|path| Plan::load_reading(path, arch, flags.session.read));
        Ok(Self {
            plans: plans.collect::<Result<_, _>>()?,
            search_paths: SearchPaths::new(root, &python.editable, &inherited),
            named,
            rebuilt: HashSet::new(),
            repository,
            cache,
            flags,
            here,
            recipe,
        })
    }

    /// Our own outputs are left out, or each run would change what is built.
    pub(crate) fn work_tree(&self) -> Result<Source> {
        let session = &self.flags.session;
        let files = [&session.json_test_results, &session.json_test_results_secondary].map(given);
        let others =
            [&session.journal, &session.report.html, &session.results_dir].map(Option::as_deref);
        let outputs = files.into_iter().chain(others).flatten().chain([self.cache.as_path()]);
        let outputs = Vec::from_iter(outputs.map(|path| normal_path(&self.here.join(path))));
        Ok(Source::of_work_tree(&self.repository, &outputs)?)
    }

    pub(crate) fn sketch(&self, labels: &[String]) -> Result<Vec<Sketch>> {
        let flags = self.flags;
        let texts = [&flags.build, &flags.command, &flags.engine, &flags.extra_flags];
        let texts = Vec::from_iter(texts.into_iter().flatten().map(String::as_str));
        sides::sketch(&flags.session.sides, labels, &texts, true)
    }

    pub(crate) fn begin(&self, sketches: &[Sketch]) -> Result<Session<'a>> {
        let subject =
            if self.plans.is_empty() { Subject::Lines } else { Subject::SuitesOfRevisions };
        let suites = self.flags.suite.iter().map(|suite| (suite.as_path(), "a suite"));
        let mut session = Session::begin(&self.flags.session, suites, subject, sketches)?;
        // A fault that needs no build is told before any.
        self.flags.session.count.as_ref().map(|_| settings::counter()).transpose()?;
        self.plans
            .iter()
            .flat_map(Plan::problems)
            .for_each(|problem| session.console.problem(problem));
        Ok(session)
    }

    pub(crate) fn print_plan(&self, sketches: &[Sketch], sources: &[Source]) -> Result<Exit> {
        let mut script = String::new();
        for sketch in sketches {
            script += &format!("# in a checkout of {}\n", printable(&sources[sketch.base].name()));
            let lines = [&self.flags.build, &self.flags.command, &self.flags.engine];
            script.extend(lines.into_iter().flatten().map(|line| sketch.fill(line) + "\n"));
        }
        cli_support::print(&script)?;
        Ok(Exit::Fine)
    }

    pub(crate) fn build(
        &mut self,
        source: &Source,
        mut sketch: Sketch,
        session: &mut Session,
    ) -> Result<Side, git_revisions::Error> {
        let mut recipe = self.recipe.clone();
        recipe.command = recipe.command.map(|line| sketch.fill(&line));
        recipe.env.clone_from(&sketch.env);
        let mut store = Store::new(self.cache.clone(), (self.flags.cache_limit * 1e9) as u64);
        let what = format!("{:?} {:?} {:?}", source.revision, recipe.command, recipe.env);
        store.rebuilds = self.flags.rebuild && self.rebuilt.insert(what);

        let cancel = session.cancel_token();
        let (console, name) = (&mut session.console, source.name());
        let subject = source.revision.subject.as_ref().filter(|_| !source.revision.is_modified);
        let subject = subject.map(|subject| format!(" ({subject})")).unwrap_or_default();
        let build = store.build(&self.repository, source, &recipe, &cancel, |event| match event {
            Event::Waiting => {
                console.tell(&format!("Waiting for another process that uses {name}"))
            }
            Event::Building if recipe.command.is_some() => {
                console.tell(&format!("Building {name}{subject}"))
            }
            Event::Kept if recipe.command.is_some() => {
                console.tell(&format!("Using the kept build of {name}"))
            }
            Event::Printed(bytes) => console.build_output(bytes),
            _ => {}
        });
        console.clear();
        let build = build?;
        sketch.folder = Some(build.root().join(&self.recipe.folder));
        sketch.env.splice(..0, self.search_paths.variables_for(build.root()));
        sketch.env.splice(..0, recipe.variables_for(build.root()));
        Ok(Side { revision: self.repository.with_depth(source.revision.clone()), sketch, build })
    }

    /// The outer error is a program that is lacking.
    pub(crate) fn schedule(
        &self,
        sides: &[&Side],
        adjust: impl FnOnce(&mut Options),
    ) -> Result<Result<Schedule, Refusal>> {
        let flags = self.flags;
        let filled =
            sides.iter().filter_map(|side| Some(side.sketch.fill(flags.command.as_ref()?)));
        let shell = lines::shell_for(&Vec::from_iter(filled), &flags.running)?;
        let engines = sides.iter().map(|side| {
            let name = side.sketch.name.as_deref().unwrap_or(side.revision.short());
            self.engine(side, shell.as_deref()).with_context(|| format!("in the build of {name}"))
        });
        let mut options =
            lines::options(engines.collect::<Result<_>>()?, &flags.running, &flags.session)?;
        ensure!(
            !engines::are_for_android(&options)?,
            "revisions cannot run on a device; build them yourself, and use --binary-secondary"
        );
        options.home = Some(self.repository.root().to_owned());
        let is_set = |name: &&str| options.inherited.contains_key(OsStr::new(name));
        options.env = SHARED_FOLDER_VARIABLES
            .into_iter()
            .filter(is_set)
            .map(|it| (it.into(), None))
            .collect();
        options.filter.clone_from(&flags.filter);
        options.d8_compat = flags.d8_compat;
        options.python = settings::find_tool("python3".as_ref());
        adjust(&mut options);
        Ok(if self.plans.is_empty() {
            Schedule::of_commands(options, &self.here, flags.running.timeout)
        } else {
            Schedule::new(self.plans.clone(), options)
        })
    }

    pub(crate) fn guard(&self, sides: &[&Side], schedule: &Schedule) -> Option<Guard> {
        let builds = Vec::from_iter(sides.iter().map(|side| &side.build));
        let isolation = Isolation::watch(&self.repository, &builds)?;
        Some(Guard::new(isolation, self.named.clone(), schedule.jobs().count()))
    }

    fn engine(&self, side: &Side, shell: Option<&Path>) -> Result<Engine> {
        let (sketch, tree) = (&side.sketch, side.build.root());
        let mut engine = match &self.flags.command {
            Some(line) => lines::engine(&sketch.fill(line), shell, sketch)?,
            None => {
                let name =
                    PathBuf::from(sketch.fill(self.flags.engine.as_deref().unwrap_or_default()));
                let own = lines::program_of(&Path::new(".").join(&name), sketch);
                let path = own.or_else(|| lines::program_of(&name, sketch));
                let path =
                    path.ok_or_else(|| anyhow!("the engine {} is not a program", name.display()))?;
                sketch.engine(path, sketch.split(self.flags.extra_flags.as_ref()))
            }
        };
        engine.path = self.search_paths.moved(&engine.path, tree);
        engine.folder = Some(tree.to_owned());
        engine.revision = Some(side.revision.clone());
        engine.recipe = self.flags.as_words();
        Ok(engine)
    }

    /// The usual reason why a revision fails: its benchmark is new, or not committed.
    pub(crate) fn suggest_copies(&self, sides: &[&Side]) {
        let words =
            self.flags.command.iter().flat_map(|line| shlex::split(line).unwrap_or_default());
        let runnables = self.plans.iter().flat_map(Plan::runnables);
        let scripts = runnables.filter_map(|it| Some(it.folder.value.join(it.main.as_ref()?)));
        let files = BTreeSet::from_iter(
            words.map(|word| self.here.join(word)).chain(scripts).map(|it| normal_path(&it)),
        );
        for file in files.iter().filter(|file| file.is_file()) {
            let Ok(inside) = file.strip_prefix(self.repository.root()) else { continue };
            if let Some(side) = sides.iter().find(|side| !side.build.root().join(inside).exists()) {
                // A folder that is lacking whole, such as a virtual environment, is needed whole.
                let lacking =
                    inside.ancestors().take_while(|it| !side.build.root().join(it).exists()).last();
                let lacking = self.repository.root().join(lacking.unwrap_or(inside));
                let path = shell_word(lacking.strip_prefix(&self.here).unwrap_or(&lacking));
                let name = side.revision.short();
                let message = format!(
                    "{path} is in the work tree, and not in {name}; unless --build should make it, add --copy {path}"
                );
                say(Level::Note, &message);
            }
        }
    }
}

//! Where each of this machine's files goes on the device.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use supervise::Staging;
use tempfile::TempDir;
use text_file::normal_path;
use walkdir::WalkDir;

use crate::error::file_error;
use crate::{Error, FOLDER, claim};

const BLOBS: [&str; 3] = ["natives_blob.bin", "snapshot_blob.bin", "icudtl.dat"];

/// Paths on the device are relative to `FOLDER` until they are handed out.
#[derive(Default)]
pub(crate) struct Layout {
    /// The deepest folder that has all suites and their files, which keep their places below it.
    anchor: PathBuf,
    /// Where that goes.
    base: PathBuf,
    programs: HashMap<PathBuf, PathBuf>,
    /// From each place on the device to its source.
    files: BTreeMap<PathBuf, PathBuf>,
}

impl Layout {
    /// Fails if a file is missing.
    pub(crate) fn of(needs: &[Staging]) -> Result<Self, Error> {
        let mut files = BTreeSet::new();
        for wanted in needs.iter().flat_map(|it| &it.files).collect::<BTreeSet<_>>() {
            let top =
                if wanted.ends_with("*") { wanted.with_file_name("") } else { wanted.clone() };
            fs::metadata(&top).map_err(file_error("stage the resource", &top))?;
            for entry in WalkDir::new(&top).follow_links(true) {
                match entry {
                    Ok(entry) => {
                        files.extend(entry.file_type().is_file().then(|| entry.into_path()))
                    }
                    // A link that leads nowhere, or round in a circle.
                    Err(error)
                        if error
                            .io_error()
                            .is_none_or(|it| it.kind() == io::ErrorKind::NotFound) => {}
                    Err(error) => return Err(file_error("stage the resource", &top)(error.into())),
                }
            }
        }
        let folders = needs.iter().flat_map(|it| [&*it.root, &it.folder]);
        let folders = folders.chain(files.iter().filter_map(|file| file.parent())).map(normal_path);
        let shared = |a: PathBuf, b: PathBuf| {
            a.iter().zip(&b).take_while(|(a, b)| a == b).map(|it| it.0).collect()
        };
        let mut layout =
            Self { anchor: folders.reduce(shared).unwrap_or_default(), ..Self::default() };

        let ours =
            BTreeSet::from_iter(needs.iter().map(|it| &*it.program_folder).chain([claim::FILE]));
        let is_ours = |place: PathBuf| ours.iter().any(|it| place.starts_with(it));
        if files.iter().any(|file| is_ours(layout.place_of(file))) {
            layout.base = "suite".into();
        }
        files.into_iter().try_for_each(|file| layout.add(layout.place_of(&file), file))?;
        needs.iter().try_for_each(|need| layout.add_program(need))?;
        Ok(layout)
    }

    /// Two sides with one binary share it.
    fn add_program(
        &mut self,
        Staging { program, program_folder, .. }: &Staging,
    ) -> Result<(), Error> {
        if self.programs.contains_key(program) {
            return Ok(());
        }
        let blobs =
            BLOBS.into_iter().map(|name| program.with_file_name(name)).filter(|it| it.is_file());
        let place =
            |file: &Path| Path::new(program_folder).join(file.file_name().unwrap_or_default());
        for file in blobs.chain([program.clone()]) {
            self.add(place(&file), file)?;
        }
        self.programs.insert(program.clone(), place(program));
        Ok(())
    }

    /// Links and `..` can give two files one place.
    fn add(&mut self, place: PathBuf, file: PathBuf) -> Result<(), Error> {
        let is_another = |other: &PathBuf| other.canonicalize().ok() != file.canonicalize().ok();
        let Some(other) = self.files.insert(place, file.clone()).filter(is_another) else {
            return Ok(());
        };
        let reason =
            format!("{} and {} would be one file on the device", other.display(), file.display());
        Err(Error::Failed { action: "stage the files", reason })
    }

    /// The place of a staged file that is named by its whole path.
    pub(crate) fn file(&self, path: &Path) -> Option<String> {
        let place = path.is_absolute().then(|| self.place_of(path))?;
        self.files.get(&place).filter(|source| *source == path).map(|_| on_device(&place))
    }

    pub(crate) fn program(&self, program: &Path) -> Option<String> {
        self.programs.get(program).map(|place| on_device(place))
    }

    pub(crate) fn programs(&self) -> impl Iterator<Item = String> {
        self.programs.values().map(|place| on_device(place))
    }

    pub(crate) fn folder(&self, folder: &Path) -> String {
        on_device(&self.place_of(folder))
    }

    fn place_of(&self, path: &Path) -> PathBuf {
        // The device has no links, so `..` there undoes the name before it.
        let path = normal_path(path);
        let below = path.strip_prefix(&self.anchor).unwrap_or(&path).components();
        self.base
            .components()
            .chain(below.filter(|part| matches!(part, Component::Normal(_))))
            .collect()
    }

    /// A temporary folder with `FOLDER`'s contents as `name`, so that one push takes all.
    pub(crate) fn mirror(&self, name: &str) -> Result<TempDir, Error> {
        let mirror = tempfile::tempdir().map_err(file_error("make", "a temporary folder"))?;

        for (place, source) in &self.files {
            let copy = mirror.path().join(name).join(place);
            let link = || {
                fs::create_dir_all(copy.with_file_name(""))?;
                // adb would push a symbolic link as a link.
                let real = source.canonicalize()?;
                fs::hard_link(&real, &copy).or_else(|_| fs::copy(&real, &copy).map(drop))
            };
            link().map_err(file_error("stage", source))?;
        }
        Ok(mirror)
    }
}

fn on_device(place: &Path) -> String {
    place.iter().fold(FOLDER.to_owned(), |path, part| path + "/" + &part.to_string_lossy())
}

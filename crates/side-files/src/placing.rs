//! Making a kept build the one that runs.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use crate::products::Stamp;
use crate::{Error, Kept, file};

impl Kept {
    /// Writes the files to where they were built.
    pub fn put_back(&self) -> Result<(), Error> {
        self.place(file::copy)
    }

    /// Like [`put_back`](Self::put_back), but by hard links where it can. That is quick, and keeps
    /// the files in memory. They are dated now, as if just built, so make neither builds them again nor
    /// trusts what it made with others. Call `put_back` before anything writes to them.
    pub fn swap_in(&self) -> Result<(), Error> {
        let now = SystemTime::now();
        self.place(|copy, path| {
            file::replace(path, |draft| fs::hard_link(copy, draft))
                .or_else(|_| file::copy(copy, path))?;
            file::set_modified(path, now).map_err(Error::writing(path))
        })
    }

    fn place(&self, place_file: impl Fn(&Path, &Path) -> Result<(), Error>) -> Result<(), Error> {
        for (path, target) in &self.files {
            match target {
                None => place_file(&self.copy_of(path), path)?,
                Some(target) if path.read_link().is_ok_and(|own| own == *target) => {}
                Some(target) => file::link(target, path)?,
            }
        }
        Ok(())
    }

    /// Swaps the files in, and does `work`. Also returns a file that was replaced meanwhile, if any.
    pub fn while_in_place<T>(&self, work: impl FnOnce() -> T) -> Result<(T, Option<&Path>), Error> {
        self.swap_in()?;
        let stamps = Vec::from_iter(self.real_files().map(|path| (path, Stamp::of(path))));
        let result = work();
        let replaced = stamps.into_iter().find(|(path, stamp)| Stamp::of(path) != *stamp);
        Ok((result, replaced.map(|(path, _)| path)))
    }

    /// Links all else in the project beside the copies, so that they find their files where they are.
    pub fn link_surroundings(&self) -> Result<(), Error> {
        let inside = self.paths().filter(|path| path.starts_with(&self.root));
        let parents = inside.flat_map(|path| path.ancestors().skip(1));
        let mut folders = Vec::from_iter(parents.filter(|folder| folder.starts_with(&self.root)));
        folders.extend(self.paths().filter_map(Path::parent));
        folders.sort();
        folders.dedup();
        for folder in folders {
            for entry in folder.read_dir().map_err(Error::reading(folder))?.flatten() {
                let link = self.copy_of(&entry.path());
                if link.symlink_metadata().is_err() {
                    file::link(&entry.path(), &link)?;
                }
            }
        }
        Ok(())
    }
}

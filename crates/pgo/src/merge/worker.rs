//! One thread's share of a merge.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::inputs::{note_format, unreadable};
use super::module::Module;
use super::seen::Seen;
use super::sum::Sum;
use super::{Damaged, MergeError};
use crate::Format;
use crate::format::{Flaw, indexed, raw};

const MAX_FILE_BYTES: u64 = u32::MAX as u64;
const FIRST_BYTES: u64 = 1 << 16;
/// With more, they are folded into the sum, so that a merge of many builds stays linear.
const MAX_MODULES: usize = 256;

#[derive(Default)]
pub(super) struct Worker {
    modules: Vec<Module>,
    sum: Sum,
    pub(super) files: usize,
    pub(super) formats: BTreeMap<Format, PathBuf>,
    pub(super) damaged: Vec<Damaged>,
    /// A file that only LLVM can merge.
    pub(super) unsupported: Option<(PathBuf, Format)>,
}

impl Worker {
    /// A damaged file adds nothing.
    pub(super) fn add_file(
        &mut self,
        path: PathBuf,
        weight: u64,
        seen: &Seen,
        buffer: &mut Vec<u8>,
    ) -> Result<(), MergeError> {
        let failed = |cause| unreadable(&path, cause);
        let file = File::open(&path).map_err(failed)?;
        let facts = file.metadata().map_err(failed)?;
        if !seen.admits(&path, &facts)? {
            return Ok(());
        }
        let bytes = read_open(file, facts.len(), buffer).map_err(failed)?;
        match self.add(&path, bytes, weight) {
            Ok(()) => self.files += 1,
            Err(Flaw::Unsupported(format)) => self.unsupported = Some((path, format)),
            Err(flaw) => self.damaged.push(Damaged::new(path, flaw)),
        }
        Ok(())
    }

    fn add(&mut self, path: &Path, bytes: &[u8], weight: u64) -> Result<(), Flaw> {
        let format = Format::of_header(bytes)?;
        if !format.is_mergeable() {
            return Err(Flaw::Unsupported(format));
        } else if !format.is_raw() {
            let (profile, true) = indexed::read(bytes)? else {
                return Err(Flaw::Unsupported(format));
            };
            if let Some(function) = profile.implausible() {
                return Err(Flaw::Implausible(function.display_name()));
            }
            profile.functions.into_iter().for_each(|function| self.sum.add(function, weight, 1));
            note_format(&mut self.formats, format, path);
            return Ok(());
        }
        if self.modules.len() > MAX_MODULES {
            self.fold_modules();
        }
        let profiles = raw::read_all(bytes)?;
        let places: Vec<_> =
            profiles.iter().map(|profile| self.module_of(profile)).collect::<Result<_, _>>()?;
        for (profile, &(module, _)) in profiles.iter().zip(&places) {
            self.modules[module].check_counts(profile)?;
        }
        for (profile, (module, slide)) in profiles.iter().zip(places) {
            self.modules[module].add(profile, slide, weight);
            note_format(&mut self.formats, profile.format, path);
        }
        Ok(())
    }

    /// Returns its place, and the profile's slide.
    fn module_of(&mut self, profile: &raw::Raw) -> Result<(usize, u64), Flaw> {
        let recent = self.modules.iter().enumerate().rev().take(MAX_MODULES);
        if let Some(known) =
            recent.into_iter().find_map(|(place, module)| Some((place, module.slide_of(profile)?)))
        {
            return Ok(known);
        }
        self.modules.push(Module::new(profile)?);
        Ok((self.modules.len() - 1, 0))
    }

    fn fold_modules(&mut self) {
        for module in self.modules.drain(..).filter(|module| module.profiles > 0) {
            let profiles = module.profiles;
            module.into_functions().for_each(|function| self.sum.add(function, 1, profiles));
        }
    }

    pub(super) fn take_sum(&mut self) -> Sum {
        self.fold_modules();
        std::mem::take(&mut self.sum)
    }
}

pub(crate) fn read<'a>(path: &Path, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_open(file, size, buffer)
}

/// A small file takes one system call, and those are most of its cost.
fn read_open(mut file: File, size: u64, buffer: &mut Vec<u8>) -> io::Result<&[u8]> {
    let start = size.min(FIRST_BYTES) as usize;
    buffer.resize(buffer.len().max(start), 0);
    file.read_exact(&mut buffer[..start])?;
    // What is no profile is not worth reading to its end.
    if Format::of_header(&buffer[..start]).is_err() {
        return Ok(&buffer[..start]);
    } else if size >= MAX_FILE_BYTES {
        return Err(io::Error::other("it is larger than the limit of 4 GiB"));
    }
    let size = size as usize;
    buffer.resize(buffer.len().max(size), 0);
    file.read_exact(&mut buffer[start..size])?;
    Ok(&buffer[..size])
}

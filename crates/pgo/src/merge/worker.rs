//! One thread's share of a merge.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::inputs::{note_format, unreadable};
use super::module::Module;
use super::sum::Sum;
use super::{Damaged, MergeError};
use crate::Format;
use crate::format::{Flaw, indexed, raw};

const MAX_FILE_BYTES: usize = u32::MAX as usize;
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
        buffer: &mut Vec<u8>,
    ) -> Result<(), MergeError> {
        let bytes = read(&path, buffer).map_err(|cause| unreadable(&path, cause))?;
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

/// Asks for no size and keeps the buffer, as with small files the system calls are most of the cost.
pub(crate) fn read<'a>(path: &Path, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
    let (mut file, mut length) = (File::open(path)?, 0);
    loop {
        if length == buffer.len() {
            // What is no profile is not worth reading to its end.
            if length > 0 && Format::of_header(buffer).is_err() {
                return Ok(buffer);
            }
            let size = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX).max(length);
            if size >= MAX_FILE_BYTES {
                return Err(io::Error::other("it is larger than the limit of 4 GiB"));
            }
            buffer.resize(if length == 0 { 1 << 16 } else { size + (1 << 16) }, 0);
        }
        match file.read(&mut buffer[length..]) {
            Ok(0) => return Ok(&buffer[..length]),
            Ok(more) => length += more,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

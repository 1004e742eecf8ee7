//! Finds each trace's NEFF: by UUID, or else by name.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::neff::as_c_string;
use crate::ntff::Header;
use crate::trace_name::{TraceName, split_digits};
use crate::{Neff, ProfileFile};

/// What `capture` calls a trace unless told otherwise.
const DEFAULT_STEM: &str = "profile";

#[derive(Clone, PartialEq, Eq, Hash)]
enum Clue {
    Uuid(Vec<u8>),
    Stem(String),
    Any,
}

pub(super) struct Pairing<'a> {
    neffs: &'a [Neff],
    /// The stems of the NEFFs that cannot be used.
    damaged: HashSet<String>,
    /// The NEFFs at or below each folder of the run.
    below: HashMap<&'a Path, HashMap<Clue, Vec<usize>>>,
}

impl<'a> Pairing<'a> {
    pub(super) fn new(run: &Path, neffs: &'a [Neff], damaged: HashSet<String>) -> Self {
        let mut below = HashMap::<_, HashMap<_, Vec<_>>>::new();
        for (index, neff) in neffs.iter().enumerate() {
            let stem = neff.file.stem();
            // The runtime writes one NEFF again for each core, and any copy will do.
            let coreless = split_digits(&stem, "_vnc_")
                .map(|(rest, _)| rest)
                .filter(|it| it.starts_with("neff_"));
            let stems =
                std::iter::once(&*stem).chain(coreless).map(|stem| Clue::Stem(stem.to_owned()));
            let uuid = neff.uuid().map(|uuid| Clue::Uuid(as_c_string(uuid).to_vec()));
            for clue in stems.chain(uuid).chain([Clue::Any]) {
                for folder in neff.file.folder().ancestors().take_while(|it| it.starts_with(run)) {
                    below.entry(folder).or_default().entry(clue.clone()).or_default().push(index);
                }
            }
        }
        Self { neffs, damaged, below }
    }

    /// The nearest NEFF wins: that of the trace's own folder, then of its worker's, and so on up.
    pub(super) fn neff_of(
        &self,
        trace: &ProfileFile,
        header: Option<&Header>,
    ) -> Result<usize, &'static str> {
        let stem = trace.stem();
        let name = TraceName::of(&stem);
        let stems = name.neff_stems(&stem);
        let verdict = |&index: &usize| header?.is_of(&self.neffs[index]);
        let levels = || trace.folder().ancestors().filter_map(|folder| self.below.get(folder));
        let is_beside = |&index: &usize| self.neffs[index].file.folder() == trace.folder();
        let with_stems = |level: &HashMap<Clue, Vec<usize>>| -> Vec<Vec<usize>> {
            stems.iter().filter_map(|stem| level.get(&Clue::Stem(stem.clone())).cloned()).collect()
        };

        if let Some(header) = header {
            let clue = Clue::Uuid(header.uuid.clone());
            for level in levels() {
                let named = with_stems(level).into_iter().flatten();
                let mut all = named.chain(level.get(&clue).into_iter().flatten().copied());
                if let Some(index) = all.find(|index| verdict(index) == Some(true)) {
                    return Ok(index);
                }
            }
        }

        let mut reason = "no sound NEFF in its run has its UUID or its name";
        let only_one = self.below.get(trace.folder()).filter(|_| name.base == DEFAULT_STEM);
        let only_one = only_one.and_then(|level| level.get(&Clue::Any).cloned());
        for mut named in levels().flat_map(with_stems).chain(only_one) {
            if named.iter().any(is_beside) {
                named.retain(is_beside);
            } else if name.runtime_id.is_none() && stems.iter().any(|it| self.damaged.contains(it))
            {
                return Err("its name fits a damaged NEFF");
            }
            named.retain(|index| verdict(index).is_none());
            let is_same = |&other: &usize| {
                let [first, other] = [named[0], other].map(|index| &self.neffs[index]);
                name.runtime_id.is_some() || first.uuid().is_some() && first.header == other.header
            };
            match named[..] {
                [] => reason = "the NEFF with its name has another UUID, and none has its own",
                [first, ref rest @ ..] if rest.iter().all(is_same) => return Ok(first),
                _ => return Err("its name fits several NEFFs, and its header fits none"),
            }
        }
        Err(reason)
    }
}

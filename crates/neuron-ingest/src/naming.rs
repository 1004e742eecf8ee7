//! Gives each profile a name that no other in the data path has.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use crate::file::digest;
use crate::file::stem_of;
use crate::trace_name::TraceName;
use crate::{Item, Run, State};

/// Which characters a new profile's name may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum NameStyle {
    /// Any that a folder's name may: `<run>:<program>_<core>`.
    #[default]
    Original,
    /// Only `A-Za-z0-9_.-`, starting with neither of the last two, and at most 150.
    Portable,
}

impl NameStyle {
    fn fit(self, name: &str) -> String {
        let is_portable = self == Self::Portable;
        let allowed = |(at, it): (usize, char)| match it {
            '-' | '.' if is_portable && at > 0 => it,
            _ if is_portable && !it.is_ascii_alphanumeric() => '_',
            _ if it.is_control() || std::path::is_separator(it) => '_',
            _ => it,
        };
        let fitted: String = name.char_indices().map(allowed).collect();
        // A file's name has at most 255 bytes, and the explorer and our logs add to this one.
        let longest = if is_portable { 150 } else { 240 };
        if fitted.len() <= longest {
            return fitted;
        }
        format!(
            "{}_{}",
            &fitted[..fitted.floor_char_boundary(longest - 9)],
            &digest(name.as_bytes())[..8]
        )
    }
}

/// Whether a profile could have been given this name, in either style.
pub(crate) fn is_possible(name: &str) -> bool {
    NameStyle::Original.fit(name) == name
}

#[derive(Clone, Debug)]
pub(crate) struct Names {
    style: NameStyle,
    /// In lower case, since a data path may be on a file system that ignores case.
    taken: HashSet<String>,
}

impl Names {
    pub(crate) fn new(style: NameStyle, state: &State) -> Self {
        Self {
            style,
            taken: state.profiles.values().map(|entry| entry.name.to_lowercase()).collect(),
        }
    }

    /// Names the items that have no name yet. Those that would share one get what tells them apart.
    pub(crate) fn give_all(&mut self, items: &mut [(&Run, Item)]) {
        if items.iter().all(|(_, item)| !item.name.is_empty()) {
            return;
        }
        let mut rivals = BTreeMap::<_, Vec<_>>::new();
        for pair in items {
            rivals
                .entry(self.style.fit(&pair.1.plain_name()).to_lowercase())
                .or_default()
                .push(pair);
        }
        // A plain name is given first, so that no qualified one can take it.
        let (lone, shared): (Vec<_>, Vec<_>) =
            rivals.into_iter().partition(|(name, it)| it.len() == 1 && !self.taken.contains(name));
        for (_, item) in lone.into_iter().flat_map(|(_, one)| one) {
            self.give(item);
        }
        for (_, group) in shared {
            let marks: Vec<_> = group.iter().map(|(run, item)| marks_of(run, item)).collect();
            for ((_, item), qualifier) in group.into_iter().zip(qualifiers(&marks)) {
                item.qualifier = qualifier;
                self.give(item);
            }
        }
    }

    pub(crate) fn give(&mut self, item: &mut Item) {
        let mut name = item.plain_name() + &item.qualifier;
        // The traces of a capture can collide where their NEFFs did not.
        let mut neff =
            item.neff().and_then(Path::file_stem).map(|stem| stem.to_string_lossy().into_owned());
        while item.name.is_empty() {
            let fitted = self.style.fit(&name);
            if self.taken.insert(fitted.to_lowercase()) {
                item.name = fitted;
            } else {
                name = format!(
                    "{name}_{}",
                    neff.take().unwrap_or_else(|| digest(item.key().1.as_bytes())[..8].to_owned())
                );
            }
        }
    }

    /// For a name that was given to a capture, and now passes to its trace.
    pub(crate) fn free(&mut self, name: &str) {
        self.taken.remove(&name.to_lowercase());
    }
}

/// What may tell a profile from another, the most telling first.
fn marks_of(run: &Run, item: &Item) -> Vec<String> {
    let text =
        |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    let folder = item.neff().and(item.path().parent()).unwrap_or(item.path());
    let worker = item.files().last().and_then(|file| file.worker.clone()).unwrap_or_default();
    let inner: Vec<_> = run
        .within(folder)
        .iter()
        .map(|part| text(Some(part)))
        .filter(|part| *part != worker)
        .collect();
    let stem = item.neff().map(|_| stem_of(item.path()).into_owned()).unwrap_or_default();
    let execution =
        TraceName::of(&stem).execution.map(|number| format!("exec_{number}")).unwrap_or_default();
    let above = std::path::absolute(&run.path).unwrap_or_default();
    let above = text(above.parent().and_then(Path::file_name));
    vec![
        worker,
        inner.join("_"),
        text(item.neff().and_then(Path::file_stem)),
        execution,
        stem,
        above,
    ]
}

/// For each row, the marks that tell it from the others. A lone row gets its first.
pub(crate) fn qualifiers(rows: &[Vec<String>]) -> Vec<String> {
    let with_mark = |qualifier: &str, mark: &str| {
        if mark.is_empty() { qualifier.to_owned() } else { format!("{qualifier}_{mark}") }
    };
    if let [row] = rows {
        return vec![with_mark(
            "",
            row.iter().find(|mark| !mark.is_empty()).map_or("", |mark| mark),
        )];
    }
    let distinct = |all: &[String]| all.iter().collect::<HashSet<_>>().len();
    let mut best = vec![String::new(); rows.len()];
    for column in 0..rows.first().map_or(0, Vec::len) {
        let longer: Vec<_> =
            best.iter().zip(rows).map(|(so_far, row)| with_mark(so_far, &row[column])).collect();
        if distinct(&longer) > distinct(&best) {
            best = longer;
        }
    }
    best
}

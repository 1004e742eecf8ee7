//! Whether a compiler used the profile. It only warns when it cannot.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pgo::Function;

use super::{GccFolder, Profile};
use crate::Error;
use crate::building::Built;
use crate::cycle::Cycle;

/// The share of the counts that a compiler may ignore with just a warning.
const MOST_IGNORED: f64 = 0.1;
const RENAMED: &str = "most functions have other symbols than in the instrumented build. \
    Both builds need the same rustc, features and -C metadata";
const SAME_CODE: &str = "the machine code is the same as the baseline's. \
    The flags may not reach the compiler, or optimisation may be off";
const SAME_SOURCES: &str = "Both builds need the same sources, flags and spelling of paths";

/// The part of a profile that a compiler did not use.
struct Loss {
    share: f64,
    example: String,
    /// Whether the compiler may have meant another program of the build.
    is_doubtful: bool,
}

impl Cycle<'_> {
    /// `saved` is where the compiler was told that the profile is. The `stale` share is known not to fit.
    pub(crate) fn check_use(
        &mut self,
        profile: &Profile,
        saved: &Path,
        stale: f64,
        [baseline, instrumented, optimized]: [&Built; 3],
    ) -> Result<(), Error> {
        let fail = |sign| Err(Error::Ignored { sign, log: optimized.log.clone() });
        if let Some(line) = &optimized.complaints.of_the_whole {
            return fail(format!("it said `{line}`"));
        }
        let losses = match (profile, profile.llvm_counts()) {
            (Profile::Gcc(folder), _) => gcc_losses(folder, saved, &self.root, optimized, stale),
            (_, Some(counts)) if is_renamed(counts, optimized) => return fail(RENAMED.to_owned()),
            (_, Some(counts)) => {
                llvm_losses(counts, optimized, &profile.loaded_of(instrumented).unwrap_or_default())
            }
            (_, None) => Vec::new(),
        };
        for Loss { share, example, is_doubtful } in losses {
            let percent = 100.0 * share;
            let phrase = format!(
                "{percent:.1}% of the counts, such as those of {example}, no longer fit the code"
            );
            let is_serious = share > stale + MOST_IGNORED;
            if is_doubtful && is_serious {
                let log = optimized.log.display();
                self.warn(&format!(
                    "{phrase}, unless the compiler meant another program of the build; see {log}"
                ));
            } else if is_serious {
                return fail(format!("{phrase}. {SAME_SOURCES}"));
            } else if !is_doubtful && share > stale + 1e-6 {
                self.warn(&format!("{phrase}. {SAME_SOURCES}"));
            }
        }
        if optimized.has_code_of(baseline) { fail(SAME_CODE.to_owned()) } else { Ok(()) }
    }
}

fn is_renamed(profile: &pgo::Profile, built: &Built) -> bool {
    let unknown = built.complaints.unknown.iter().map(|(_, symbol)| symbol.as_str());
    built.code.get(&built.main).is_some_and(|binary| profile.is_renamed_in(binary, unknown))
}

/// `trained` are the programs and libraries that the counts are from.
fn llvm_losses(profile: &pgo::Profile, built: &Built, trained: &[PathBuf]) -> Vec<Loss> {
    let binaries = trained.iter().chain([&built.main]).filter_map(|path| built.code.get(path));
    let ignored = built.complaints.ignored(profile, &Vec::from_iter(binaries));
    let loss = |functions: &[&Function], is_doubtful| {
        let counts: u128 = functions.iter().map(|function| function.total()).sum();
        let share = counts as f64 / profile.total() as f64;
        Some(Loss { share, example: functions.first()?.display_name(), is_doubtful })
    };
    [loss(&ignored.surely, false), loss(&ignored.perhaps, true)].into_iter().flatten().collect()
}

/// GCC's profile has no names of functions, so this goes by whole files.
fn gcc_losses(
    folder: &GccFolder,
    saved: &Path,
    root: &Path,
    built: &Built,
    stale: f64,
) -> Vec<Loss> {
    let loss = |files: Vec<(&Path, u128)>, is_doubtful| {
        let counts: u128 = files.iter().map(|(_, counts)| counts).sum();
        let (hottest, _) = files.into_iter().max_by_key(|&(_, counts)| counts)?;
        let share = counts as f64 / folder.counts.total() as f64;
        Some(Loss { share, example: object_name(hottest), is_doubtful })
    };
    let is_among = |file: &Path, places: &BTreeSet<(String, String)>| {
        places.iter().any(|(source, _)| is_of_source(file, source))
    };
    let named_in =
        |places| Vec::from_iter(folder.counts.files().filter(|(it, _)| is_among(it, places)));
    let unread = match folder.unread(saved, root) {
        Some(unread) => loss(unread, false),
        // libtool compiles each source twice, and only one of the two has counts.
        None => loss(named_in(&built.complaints.unknown), true),
    };
    // One stale function makes GCC complain of a file that is otherwise used.
    let changed = if stale > 0.0 { None } else { loss(named_in(&built.complaints.changed), false) };
    unread.into_iter().chain(changed).collect()
}

fn object_name(gcda: &Path) -> String {
    let stem = gcda.file_stem().unwrap_or_default().to_string_lossy();
    stem.rsplit('#').next().unwrap_or_default().to_owned()
}

/// The object of `a.c` is `a`, `a.c`, or either after a program's name and a dash.
fn is_of_source(gcda: &Path, source: &str) -> bool {
    let object = object_name(gcda);
    let stem = source.rsplit_once('.').map_or(source, |(stem, _)| stem);
    [source, stem].iter().any(|name| object == *name || object.ends_with(&format!("-{name}")))
}

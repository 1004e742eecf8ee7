//! Which keys and architecture names a suite may hold, and what a stranger may have meant.

use crate::Arch;

/// Keys that may end in `_` and an architecture.
pub(crate) const PER_ARCH: [&str; 3] = ["run_count", "retry_count", "timeout"];

const KEYS: [&str; 25] = [
    "archs",
    "binary",
    "env",
    "flags",
    "main",
    "name",
    "owners",
    "path",
    "process_size",
    "read",
    "resources",
    "results_default",
    "results_match",
    "results_processor",
    "results_regexp",
    "results_skip",
    "retry_count",
    "run_count",
    "stddev_regexp",
    "test_flags",
    "tests",
    "timeout",
    "total",
    "units",
    "variants",
];

/// Stems of what V8 has been ported to, beyond the architectures that its runner takes.
const OTHER_ARCHS: [&str; 8] = ["android", "loong", "mips", "nacl", "ppc", "riscv", "s390", "x87"];

/// Returns what to say of a key that is not read on this architecture, if anything.
pub(crate) fn complaint(key: &str) -> Option<String> {
    // JSON has no comments, so people use such keys instead.
    if key.starts_with(['_', '$', '#', '/']) && !KEYS.contains(&key.trim_start_matches('_')) {
        return None;
    }
    let per_arch =
        PER_ARCH.iter().find_map(|base| Some((*base, key.strip_prefix(base)?.strip_prefix('_')?)));
    let meant = match per_arch {
        Some((_, arch)) if is_arch(arch) => return None,
        Some((base, arch)) => {
            Some(arch_meant_by(arch).map_or(base.to_owned(), |arch| format!("{base}_{arch}")))
        }
        None => nearest_key(key),
    };
    Some(match meant {
        Some(meant) => format!("unknown key `{key}` is ignored; did you mean `{meant}`?"),
        None => format!("unknown key `{key}` is ignored"),
    })
}

/// Returns the supported architecture that `name` is a misspelling of, or another name for.
pub(crate) fn arch_meant_by(name: &str) -> Option<Arch> {
    if is_arch(name) {
        return None;
    }
    let is_near = |arch: &Arch| name.len() < 10 && strsim::osa_distance(name, arch.name()) == 1;
    Arch::from_foreign_name(name).or_else(|| Arch::ALL.iter().copied().find(is_near))
}

fn is_arch(name: &str) -> bool {
    name.parse::<Arch>().is_ok() || OTHER_ARCHS.iter().any(|stem| name.starts_with(stem))
}

fn nearest_key(key: &str) -> Option<String> {
    if key.len() > 40 {
        return None;
    }
    let key = key.to_lowercase();
    let arch = Arch::ALL.iter().find(|arch| key.ends_with(&format!("_{arch}")));
    let per_arch = arch.into_iter().flat_map(|arch| PER_ARCH.map(|base| format!("{base}_{arch}")));
    (KEYS.into_iter().map(str::to_owned).chain(per_arch))
        .map(|real| (strsim::osa_distance(&key, &real), real))
        .min()
        .filter(|(distance, real)| distance * 2 <= real.len().max(key.len()))
        .map(|(_, real)| real)
}

#[cfg(test)]
#[test]
fn the_schema_has_these_keys() {
    let schema = std::fs::read(test_rig::fixture("../docs/schemas/suite.json")).unwrap();
    let schema: serde_json::Value = serde_json::from_slice(&schema).unwrap();
    let entry = &schema["$defs"]["entry"];
    let mut keys = Vec::from_iter(entry["properties"].as_object().unwrap().keys());
    keys.sort();
    assert_eq!(keys, KEYS);
    assert!(PER_ARCH.iter().all(|key| entry["patternProperties"][format!("^{key}_")].is_object()));
}

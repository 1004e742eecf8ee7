//! A group that is made again has its old name and a new private number, and counts from 1 again.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::files::Loaded;

/// Which of the groups of one name a site uses.
#[derive(Clone, Copy, Default)]
pub(crate) struct Generation {
    /// 0 is the newest that any rank has.
    pub(super) age: usize,
    /// Whether this rank has since replaced the group, or the default group before it.
    pub(crate) is_abandoned: bool,
}

/// One rank's use of one generation.
#[derive(Clone, Copy)]
struct Stretch {
    first_created: i64,
    last_seq: u32,
}

/// A rank's stretches under each name, by their private numbers, so oldest first.
type Uses = FxHashMap<String, BTreeMap<Option<i64>, Stretch>>;

/// For each file and each of its sites.
pub(super) fn of_sites(files: &[Loaded]) -> Vec<Vec<Generation>> {
    if !files.iter().any(reuses_a_name) {
        return files
            .iter()
            .map(|file| vec![Generation::default(); file.raw.sites.len()])
            .collect();
    }
    let all: Vec<Uses> = files.iter().map(uses).collect();
    // For each name, the stretches of a rank that shows the most.
    let mut fullest: FxHashMap<(u32, &str), Vec<Stretch>> = FxHashMap::default();
    for (file, uses) in files.iter().zip(&all) {
        for (name, stretches) in uses {
            let known = fullest.entry((file.replica, name)).or_default();
            if stretches.len() > known.len() {
                *known = stretches.values().copied().collect();
            }
        }
    }

    let of_file = |(file, uses): (&Loaded, &Uses)| {
        let default = uses.get("0").and_then(|stretches| *stretches.keys().last()?);
        let generations = file.raw.sites.iter().map(|site| {
            let name = site.group_name();
            let own = &uses[&*name];
            let later = own.keys().filter(|&&pg_id| pg_id > site.pg_id).count();
            Generation {
                age: later + age_of_last(own, &fullest[&(file.replica, &*name)]),
                is_abandoned: later > 0 || site.pg_id < default,
            }
        });
        generations.collect()
    };
    files.iter().zip(&all).map(of_file).collect()
}

fn reuses_a_name(file: &Loaded) -> bool {
    let mut pg_ids = FxHashMap::default();
    let mut sites = file.raw.sites.iter();
    sites.any(|site| *pg_ids.entry(site.group_name()).or_insert(site.pg_id) != site.pg_id)
}

fn uses(file: &Loaded) -> Uses {
    let mut by_pg_id: FxHashMap<Option<i64>, Stretch> = FxHashMap::default();
    for record in &file.raw.records {
        let first = Stretch { first_created: record.created, last_seq: 0 };
        let pg_id = file.raw.sites[record.site as usize].pg_id;
        by_pg_id.entry(pg_id).or_insert(first).last_seq = record.seq;
    }
    let mut uses = Uses::default();
    for site in &file.raw.sites {
        let stretches = uses.entry(site.group_name().into_owned()).or_default();
        stretches.insert(site.pg_id, by_pg_id[&site.pg_id]);
    }
    uses
}

/// A rank that shows fewer generations stopped early, joined late, or has lost the old entries.
/// Its last is the one that ends nearest to it, or failing that begins nearest.
fn age_of_last(own: &BTreeMap<Option<i64>, Stretch>, fullest: &[Stretch]) -> usize {
    let Some(last) = own.values().last() else { return 0 };
    let distance = |age: &usize| {
        let other = fullest[fullest.len() - 1 - age];
        // Peers of a rank that stopped may be a few calls further.
        let seqs = (last.last_seq.abs_diff(other.last_seq) + 1).ilog2() / 3;
        (seqs, last.first_created.abs_diff(other.first_created))
    };
    (0..=fullest.len() - own.len()).min_by_key(distance).unwrap_or(0)
}

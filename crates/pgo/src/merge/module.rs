//! The sums of all raw profiles of one binary or shared library.
//!
//! Its profiles have the same names and records, but for where it was loaded. So those are worked
//! out once, and each further profile costs one comparison and one pass over its counters.

use rustc_hash::FxHashMap;

use super::sum::{add_counts, add_values};
use crate::Function;
use crate::format::raw::{Raw, Record};
use crate::format::{Flaw, names};
use crate::profile::{MAX_COUNT, Site};

pub(super) struct Module {
    packed_names: Vec<u8>,
    names: FxHashMap<u64, Box<[u8]>>,
    /// Those of the first profile.
    records: Vec<Record>,
    /// From a function's address in the first profile to its name's digest.
    targets: FxHashMap<u64, u64>,
    counts: Vec<u64>,
    /// For each record. They stay empty until one has a value.
    sites: Vec<[Vec<Site>; 2]>,
    pub(super) profiles: u64,
}

impl Module {
    pub(super) fn new(raw: &Raw) -> Result<Self, Flaw> {
        let (names, records) = (names::by_digest(raw.names)?, Vec::from_iter(raw.records()));
        let size = raw.counters.len() as u64;
        let fits = |record: &Record| {
            record.counters > 0
                && record.offset.is_multiple_of(8)
                && record.offset.saturating_add(8 * u64::from(record.counters)) <= size
        };
        // Weak functions may share counters, but not so many that a small file fills the memory.
        let claimed: u64 = records.iter().map(|record| u64::from(record.counters)).sum();
        if !records.iter().all(fits) || claimed > size {
            return Err(Flaw::Damaged("has a function whose counters are out of bounds"));
        } else if !records.iter().all(|record| names.contains_key(&record.name_digest)) {
            return Err(Flaw::Damaged("has a function with no name"));
        }
        let distinct: u64 = names.values().map(|name| name.len() as u64).sum();
        let copied: u64 = records.iter().map(|it| names[&it.name_digest].len() as u64).sum();
        if copied > 4 * distinct + 1024 * records.len() as u64 {
            return Err(names::REPEATED);
        }
        let mut targets = FxHashMap::default();
        for record in records.iter().filter(|record| record.address != 0) {
            // Of functions that the linker folded into one, LLVM takes the least digest.
            let digest = targets.entry(record.address).or_insert(record.name_digest);
            *digest = record.name_digest.min(*digest);
        }
        let (counts, sites) =
            (vec![0; raw.counters.len() / 8], vec![Default::default(); records.len()]);
        Ok(Self {
            packed_names: raw.names.to_vec(),
            names,
            records,
            targets,
            counts,
            sites,
            profiles: 0,
        })
    }

    /// If `raw` is of this module: how much higher it was loaded than the first.
    pub(super) fn slide_of(&self, raw: &Raw) -> Option<u64> {
        let pairs = raw.records().zip(&self.records);
        let slide = pairs
            .clone()
            .find(|(_, own)| own.address != 0)
            .map_or(0, |(theirs, own)| theirs.address.wrapping_sub(own.address));
        let is_same = |(theirs, own): (Record, &Record)| {
            theirs
                == Record {
                    address: if own.address == 0 { 0 } else { own.address.wrapping_add(slide) },
                    ..*own
                }
        };
        let has_same_sizes = (raw.records().len(), raw.counters.len())
            == (self.records.len(), 8 * self.counts.len());
        (has_same_sizes && raw.names == self.packed_names && pairs.into_iter().all(is_same))
            .then_some(slide)
    }

    /// `raw` must be of this module.
    pub(super) fn check_counts(&self, raw: &Raw) -> Result<(), Flaw> {
        // This pass is vectorised, and nearly always enough.
        if raw.counts().fold(0, |bits, count| bits | count) <= MAX_COUNT {
            return Ok(());
        }
        let counts = Vec::from_iter(raw.counts());
        for record in &self.records {
            let function = self.function(record, &counts);
            if function.counts.iter().any(|&count| count > MAX_COUNT) {
                return Err(Flaw::Implausible(function.display_name()));
            }
        }
        Ok(())
    }

    pub(super) fn add(&mut self, raw: &Raw, slide: u64, weight: u64) {
        add_counts(&mut self.counts, raw.counts(), weight);
        for &(place, [calls, sizes]) in &raw.values {
            let [own_calls, own_sizes] = &mut self.sites[place];
            own_calls.resize(calls.lengths.len(), Site::new());
            own_sizes.resize(sizes.lengths.len(), Site::new());
            // A target outside the module has no name, and becomes zero.
            let target =
                |address: u64| self.targets.get(&address.wrapping_sub(slide)).copied().unwrap_or(0);
            for (site, values) in own_calls.iter_mut().zip(calls.iter()) {
                add_values(site, values.map(|(address, count)| (target(address), count)), weight);
            }
            own_sizes
                .iter_mut()
                .zip(sizes.iter())
                .for_each(|(site, values)| add_values(site, values, weight));
        }
        self.profiles += 1;
    }

    pub(super) fn into_functions(mut self) -> impl Iterator<Item = Function> {
        let all_sites = std::mem::take(&mut self.sites);
        all_sites.into_iter().enumerate().map(move |(place, mut sites)| {
            let record = &self.records[place];
            (0..2).for_each(|kind| sites[kind].resize(record.sites[kind].into(), Site::new()));
            Function { sites, ..self.function(record, &self.counts) }
        })
    }

    /// With no value profile.
    fn function(&self, record: &Record, counts: &[u64]) -> Function {
        Function {
            name: self.names[&record.name_digest].clone(),
            hash: record.hash,
            counts: counts[record.offset as usize / 8..][..record.counters as usize].to_vec(),
            sites: Default::default(),
            marker: None,
        }
    }
}

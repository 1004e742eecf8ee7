//! Adding up functions, in any order, to one result.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::Function;
use crate::profile::Site;

const MAX_VALUES: usize = 255;

#[inline]
pub(super) fn add_counts(sums: &mut [u64], counts: impl Iterator<Item = u64>, weight: u64) {
    let pairs = sums.iter_mut().zip(counts);
    // Without the product, the loop is vectorised.
    match weight {
        1 => pairs.for_each(|(sum, count)| *sum = sum.saturating_add(count)),
        _ => pairs.for_each(|(sum, count)| *sum = sum.saturating_add(count.saturating_mul(weight))),
    }
}

/// Zero can be there several times, once for each target with no name. As in LLVM these stay
/// apart, first with first, so that together they do not outrank a target that could be inlined.
pub(super) fn add_values(site: &mut Site, values: impl Iterator<Item = (u64, u64)>, weight: u64) {
    let mut zeros = 0;
    for (value, count) in values {
        let count = count.saturating_mul(weight);
        match site.iter_mut().filter(|own| own.0 == value).nth(if value == 0 { zeros } else { 0 }) {
            Some(own) => own.1 = own.1.saturating_add(count),
            None => site.push((value, count)),
        }
        zeros += usize::from(value == 0);
    }
}

/// A name and a hash, and then the numbers of counters and of each kind of site.
type Key = ((Box<[u8]>, u64), [usize; 3]);

/// Each function, and how many profiles it was in.
#[derive(Default)]
pub(super) struct Sum(BTreeMap<Key, (Function, u64)>);

/// The functions, ready to be written.
pub(super) struct Total {
    pub(super) functions: Vec<Function>,
    /// Those whose counts gave way to a marker.
    pub(super) overruled: Vec<String>,
    /// Those that came in two shapes under one hash. The one with more counts was kept.
    pub(super) conflicts: Vec<String>,
}

impl Sum {
    pub(super) fn add(&mut self, function: Function, weight: u64, profiles: u64) {
        let shape = [function.counts.len(), function.sites[0].len(), function.sites[1].len()];
        let key = ((function.name.clone(), function.hash), shape);
        let (sum, seen) = self.0.entry(key).or_insert_with(|| {
            let empty = Function {
                name: function.name,
                hash: function.hash,
                counts: vec![0; shape[0]],
                sites: [1, 2].map(|kind| vec![Site::new(); shape[kind]]),
                marker: None,
            };
            (empty, 0)
        });
        sum.marker = sum.marker.max(function.marker);
        add_counts(&mut sum.counts, function.counts.into_iter(), weight);
        for (site, values) in
            sum.sites.iter_mut().flatten().zip(function.sites.into_iter().flatten())
        {
            add_values(site, values.into_iter(), weight);
        }
        *seen += profiles;
    }

    pub(super) fn absorb(&mut self, other: Self) {
        other.0.into_values().for_each(|(function, profiles)| self.add(function, 1, profiles));
    }

    pub(super) fn finish(self) -> Total {
        let mut total =
            Total { functions: Vec::new(), overruled: Vec::new(), conflicts: Vec::new() };
        for (mut function, profiles) in self.0.into_values() {
            if function.is_marked() && function.total() > 0 {
                total.overruled.push(function.display_name());
                function.counts.fill(0);
            }
            for site in function.sites.iter_mut().flatten() {
                // Ties go as in LLVM, since their order can reach the machine code.
                site.sort_by_key(|&(value, count)| {
                    (Reverse(count), if profiles > 1 { value } else { 0 })
                });
                site.truncate(MAX_VALUES);
            }
            match total.functions.last_mut() {
                Some(last) if (&last.name, last.hash) == (&function.name, function.hash) => {
                    total.conflicts.push(function.display_name());
                    if function.total() > last.total() {
                        *last = function;
                    }
                }
                _ => total.functions.push(function),
            }
        }
        total
    }
}

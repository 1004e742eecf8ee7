//! Writes indexed 7.

use super::{INDEXED_MAGIC, names, values};
use crate::summary::Summary;
use crate::{Function, Profile};

const TABLE_OFFSET_AT: usize = 32;

pub(crate) fn indexed(profile: &Profile) -> Vec<u8> {
    let (mut out, summary) = (Vec::new(), Summary::of(profile));
    // The three zeros are an unused field, the choice of MD5, and room for the table's offset.
    put(&mut out, &[INDEXED_MAGIC, profile.format.word, 0, 0, 0]);
    put(&mut out, &[summary.fields.len() as u64, summary.cutoffs.len() as u64]);
    put(&mut out, &summary.fields);
    put(&mut out, summary.cutoffs.as_flattened());

    let by_name = profile.functions.chunk_by(|a, b| a.name == b.name);
    let mut entries =
        Vec::from_iter(by_name.map(|versions| (names::digest(&versions[0].name), versions)));
    let mut offsets = vec![0; (entries.len() * 4 / 3 + 1).next_power_of_two()];
    let mask = offsets.len() as u64 - 1;
    entries.sort_by_key(|(digest, _)| digest & mask);
    for bucket in entries.chunk_by(|a, b| a.0 & mask == b.0 & mask) {
        offsets[(bucket[0].0 & mask) as usize] = out.len() as u64;
        out.extend((bucket.len() as u16).to_le_bytes());
        bucket.iter().for_each(|&(digest, versions)| entry(&mut out, digest, versions));
    }

    out.resize(out.len().next_multiple_of(8), 0);
    let table = out.len() as u64;
    out[TABLE_OFFSET_AT..][..8].copy_from_slice(&table.to_le_bytes());
    put(&mut out, &[offsets.len() as u64, entries.len() as u64]);
    put(&mut out, &offsets);
    out
}

fn entry(out: &mut Vec<u8>, digest: u64, versions: &[Function]) {
    let mut data = Vec::new();
    for function in versions {
        put(&mut data, &[function.hash, function.counts.len() as u64]);
        match (function.marker, function.counts.split_first()) {
            (Some(marker), Some((_, rest))) => put(&mut data, &[&[marker.count()], rest].concat()),
            _ => put(&mut data, &function.counts),
        }
        values::write(&function.sites, &mut data);
    }
    let name = &versions[0].name;
    put(out, &[digest, name.len() as u64, data.len() as u64]);
    out.extend(name);
    out.extend(data);
}

fn put(out: &mut Vec<u8>, words: &[u64]) {
    out.extend(words.iter().flat_map(|word| word.to_le_bytes()));
}

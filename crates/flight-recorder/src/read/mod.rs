//! One file's bytes to one rank's raw dump. Nothing in a file is ever executed.
//!
//! Both formats are parsed into a [`tree`] that holds one entry at a time. [`entries`] turns each
//! into a record, [`sites`] keeps what entries share, and [`header`] reads what is left.

mod entries;
mod header;
mod json;
mod pickle;
mod sites;
mod stencil;
mod tree;

use std::hash::{Hash, Hasher};
use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHasher};

pub(crate) use self::header::{Config, Status};
pub(crate) use self::sites::RawSite;
use crate::model::{Call, Frame, Pool, Rank, Record, Shared, Sizes};

/// Why a file is no usable dump.
type Fault = String;

/// A dump as its file has it. Groups are still private names and numbers.
pub(crate) struct RawDump {
    pub(crate) version: String,
    pub(crate) configs: Vec<Config>,
    pub(crate) statuses: Vec<Status>,
    pub(crate) records: Vec<Record>,
    pub(crate) sites: Vec<RawSite>,
    pub(crate) sizes: Sizes,
}

impl RawDump {
    /// The times of its first and its last call.
    pub(crate) fn span(&self) -> Option<(i64, i64)> {
        let (first, last) = (self.records.first()?.created, self.records.last()?.created);
        (first > 0).then_some((first, last.max(first)))
    }

    /// Equal for copies of one dump, in whatever form, and for two looks between which nothing happened.
    pub(crate) fn digest(&self) -> u64 {
        let mut hasher = FxHasher::default();
        for (index, record) in self.records.iter().enumerate() {
            let site = &self.sites[record.site as usize];
            (
                record.created,
                record.id,
                record.seq,
                record.p2p_seq,
                record.state,
                record.is_retired,
            )
                .hash(&mut hasher);
            (site.pg_id, site.call.signature.operation).hash(&mut hasher);
            if site.sizes_vary {
                self.sizes.encoded(index).hash(&mut hasher)
            } else {
                site.call.signature.sizes.hash(&mut hasher)
            }
        }
        self.statuses.iter().for_each(|it| (it.pg_id, it.enqueued, it.completed).hash(&mut hasher));
        self.configs.iter().for_each(|it| (&it.name, it.members.len()).hash(&mut hasher));
        hasher.finish()
    }

    /// The size of the default group, if that is listed.
    pub(crate) fn world_size(&self) -> Option<u32> {
        let is_default = |config: &&Config| &*config.name == "0" || &*config.desc == "default_pg";
        let default = self.configs.iter().filter(|config| config.is_listed()).find(is_default)?;
        Some(default.members.len() as u32)
    }

    /// The size of the group that was made last, which is all that Gloo up to 2.14 lists.
    pub(crate) fn latest_group_size(&self) -> Option<u32> {
        let unnamed = self.configs.iter().find(|config| config.name.is_empty())?;
        Some(unnamed.members.len() as u32)
    }
}

/// What ranks have in common, kept once.
#[derive(Default)]
pub(crate) struct Pools {
    texts: Pool<str>,
    frames: Pool<Frame>,
    pub(crate) stacks: Pool<[Shared<Frame>]>,
    pub(crate) calls: Pool<Call>,
    pub(crate) members: Pool<[Rank]>,
    /// Every rank lists the whole world as text, which is worth parsing only once. The key is its hash.
    members_by_text: Mutex<FxHashMap<u128, Shared<[Rank]>>>,
}

pub(crate) fn read(bytes: &[u8], pools: &Pools) -> Result<RawDump, Fault> {
    let mut entries = entries::Entries::new(pools, bytes.len());
    let mut tree = tree::Tree::default();
    let root = match bytes.trim_ascii_start().first() {
        None => return Err("the file is empty".to_owned()),
        Some(0x80) => pickle::parse(bytes, &mut tree, &mut entries)?,
        Some(b'{') => json::parse(bytes, &mut tree, &mut entries)?,
        Some(_) if bytes.starts_with(b"PK\x03\x04") => {
            return Err("this is a zip archive, as `torch.save` writes, and no dump".to_owned());
        }
        Some(_) => {
            return Err("it is neither a pickle of protocol 2 to 5 nor a JSON object".to_owned());
        }
    };
    header::finish(&tree, root, entries, pools)
}

//! One model of a job, whatever wrote its dumps.

mod call;
mod dump;
mod entry;
mod job;
mod live;
mod messages;
mod rank;
mod shared;
mod signature;
mod sizes;
mod stack;

pub(crate) use self::call::Direction;
pub use self::call::{Call, Tensors};
pub use self::dump::Dump;
pub(crate) use self::dump::{Blocker, Track, Unseen};
pub use self::entry::{Entry, State};
pub(crate) use self::entry::{Record, Role, Site};
pub(crate) use self::job::GroupId;
pub use self::job::{Attempt, Group, Job, Unreadable};
pub(crate) use self::live::Motion;
pub use self::live::{Answer, LiveRank, LiveRecord};
pub(crate) use self::messages::Counterpart;
use self::messages::Messages;
pub use self::rank::{Rank, name_ranks, ranges};
pub(crate) use self::shared::{Pool, Shared};
pub(crate) use self::signature::{Difference, Signature};
pub(crate) use self::sizes::{CallReader, Sizes};
pub use self::stack::{Frame, user_frame};
pub(crate) use self::stack::{Stack, is_communicating};

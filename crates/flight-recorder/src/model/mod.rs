//! One model of a job, whatever wrote its dumps.

mod call;
mod entry;
mod job;
mod messages;
mod rank;
mod shared;
mod stack;

pub(crate) use self::call::Direction;
pub use self::call::{Call, Tensors};
pub use self::entry::{Entry, State};
pub(crate) use self::entry::{Record, Role, Site};
pub use self::job::{Dump, Group, Job, Unreadable};
pub(crate) use self::job::{GroupId, Track};
use self::messages::Messages;
pub use self::rank::{Rank, name_ranks, ranges};
pub(crate) use self::shared::{Pool, Shared};
pub(crate) use self::stack::Stack;
pub use self::stack::{Frame, user_frame};

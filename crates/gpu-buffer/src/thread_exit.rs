//! What a thread gives back as it exits. No thread-local here has a destructor, since registering
//! one takes the loader's lock, and a write must not wait for another thread's `dlopen`.

use crate::raw::{process, roster};
use crate::{registry, sync};

/// Says whether this thread may keep what [`clean_up`] gives back. If so, that will run.
pub(crate) fn may_keep() -> bool {
    !process::is_forking() && sync::arm_exit()
}

/// Gives back this thread's seat, and the handles that it remembers.
#[allow(unreachable_pub, reason = "a model calls it in place of the system")]
pub fn clean_up() {
    roster::leave_seat();
    registry::forget_recent();
}

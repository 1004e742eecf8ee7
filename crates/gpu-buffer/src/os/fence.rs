//! A pair of fences, of which one costs nothing.
//!
//! Invariant: a `light_fence` on one thread and a `heavy_fence` on another order memory as two
//! sequentially consistent fences would, once `prepare_heavy_fence` has returned true.

use std::sync::atomic::{self, Ordering::SeqCst};

/// Whether the system can fence all our threads on behalf of one.
const IS_ASYMMETRIC: bool = cfg!(any(target_os = "linux", target_os = "android", windows));

#[inline(always)]
pub(crate) fn light_fence() {
    if IS_ASYMMETRIC { atomic::compiler_fence(SeqCst) } else { atomic::fence(SeqCst) }
}

pub(crate) fn heavy_fence() {
    atomic::fence(SeqCst);
    #[cfg(any(target_os = "linux", target_os = "android"))]
    if !membarrier(PRIVATE_EXPEDITED) {
        // A sandbox has forbidden the call since. No processor keeps a store to itself this long.
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    #[cfg(windows)]
    {
        #[link(name = "kernel32")]
        unsafe extern "system" {
            safe fn FlushProcessWriteBuffers();
        }
        FlushProcessWriteBuffers();
    }
    atomic::fence(SeqCst);
}

/// It is false before Linux 4.14, and in a sandbox that forbids `membarrier`.
pub(crate) fn prepare_heavy_fence() -> bool {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    return membarrier(REGISTER_PRIVATE_EXPEDITED);
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    true
}

#[cfg(any(target_os = "linux", target_os = "android"))]
const PRIVATE_EXPEDITED: libc::c_int = 1 << 3;
#[cfg(any(target_os = "linux", target_os = "android"))]
const REGISTER_PRIVATE_EXPEDITED: libc::c_int = 1 << 4;

#[cfg(any(target_os = "linux", target_os = "android"))]
fn membarrier(command: libc::c_int) -> bool {
    // SAFETY: the call takes only numbers.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

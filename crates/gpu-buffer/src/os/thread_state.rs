//! Reaches this thread's state.
//!
//! In a shared library on x86-64, Rust reaches a thread-local through `__tls_get_addr`. glibc calls
//! the allocator from there, at a thread's first use and after each `dlopen`, which a signal handler
//! or an allocator hook cannot survive. A TLS descriptor does not, so long as the loader had room
//! for the library's thread-locals. Other processors use descriptors anyway.

pub(crate) use self::access::with_own;

#[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu", not(miri)))]
mod access {
    use crate::thread_state::ThreadState;

    #[unsafe(link_section = ".tbss")]
    static mut STATE: ThreadState = ThreadState::new();

    #[inline(always)]
    pub(crate) fn with_own<T>(work: impl FnOnce(&ThreadState) -> T) -> T {
        let state: *const ThreadState;
        // SAFETY: this is the ABI's sequence, which linkers know. The call should keep every other
        // register, but before 2.40 glibc's slow path lost the vector ones.
        unsafe {
            std::arch::asm!(
                "leaq {state}@tlsdesc(%rip), %rax",
                "call *{state}@tlscall(%rax)",
                "addq %fs:0, %rax",
                state = sym STATE,
                out("rax") state,
                out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _,
                out("xmm4") _, out("xmm5") _, out("xmm6") _, out("xmm7") _,
                out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
                out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _,
                out("xmm16") _, out("xmm17") _, out("xmm18") _, out("xmm19") _,
                out("xmm20") _, out("xmm21") _, out("xmm22") _, out("xmm23") _,
                out("xmm24") _, out("xmm25") _, out("xmm26") _, out("xmm27") _,
                out("xmm28") _, out("xmm29") _, out("xmm30") _, out("xmm31") _,
                out("k1") _, out("k2") _, out("k3") _, out("k4") _,
                out("k5") _, out("k6") _, out("k7") _,
                options(att_syntax, pure, nomem),
            );
        }
        // SAFETY: it is this thread's, lives as long as the thread, and zeros are a value of it.
        work(unsafe { &*state })
    }
}

#[cfg(not(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu", not(miri))))]
mod access {
    use crate::thread_state::ThreadState;

    thread_local!(static STATE: ThreadState = const { ThreadState::new() });

    #[inline(always)]
    pub(crate) fn with_own<T>(work: impl FnOnce(&ThreadState) -> T) -> T {
        STATE.with(work)
    }
}

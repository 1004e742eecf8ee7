//! Copies a payload. For a small one, a call to `memcpy` costs more than all the rest of a write.
//!
//! Invariant: no function here reads or writes outside the `len` bytes that it is given.

use std::ptr;

/// Where a payload is likely to be as it is copied.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// In registers, if the compiler sees where the value came from.
    Value,
    /// In stores that have not reached the cache. A load wider than such a store must wait for it.
    Bytes,
}

/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
#[inline(always)]
pub(super) unsafe fn copy(from: *const u8, to: *mut u8, len: usize, source: Source) {
    // SAFETY: each arm's length is from one to two times what it moves from each end.
    unsafe {
        if len <= 64 {
            match len {
                33.. => from_both_ends::<32>(from, to, len, source),
                16.. => from_both_ends::<16>(from, to, len, source),
                8.. => from_both_ends::<8>(from, to, len, source),
                4.. => from_both_ends::<4>(from, to, len, source),
                2.. => from_both_ends::<2>(from, to, len, source),
                1 => to.write(from.read()),
                0 => {}
            }
        } else if len <= 128 {
            from_both_ends::<64>(from, to, len, source);
        } else if len <= 256 {
            from_both_ends::<128>(from, to, len, source);
        } else {
            ptr::copy_nonoverlapping(from, to, len);
        }
    }
}

/// Moves the first `SPAN` bytes, and the last. The two may overlap.
#[inline(always)]
unsafe fn from_both_ends<const SPAN: usize>(
    from: *const u8,
    to: *mut u8,
    len: usize,
    source: Source,
) {
    // SAFETY: both spans are within `len`.
    unsafe {
        copy_span::<SPAN>(from, to, source);
        if len > SPAN {
            copy_span::<SPAN>(from.add(len - SPAN), to.add(len - SPAN), source);
        }
    }
}

#[inline(always)]
unsafe fn copy_span<const SPAN: usize>(from: *const u8, to: *mut u8, _source: Source) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    if SPAN >= 16 {
        use std::arch::x86_64::{__m128i, _mm_loadl_epi64, _mm_unpacklo_epi64};

        for offset in (0..SPAN).step_by(16) {
            // SAFETY: the 16 bytes are within the span, and nothing here needs alignment.
            unsafe {
                let from = from.add(offset).cast::<__m128i>();
                let piece = match _source {
                    Source::Value => from.read_unaligned(),
                    Source::Bytes => _mm_unpacklo_epi64(
                        opaque(_mm_loadl_epi64(from)),
                        _mm_loadl_epi64(from.byte_add(8)),
                    ),
                };
                to.add(offset).cast::<__m128i>().write_unaligned(opaque(piece));
            }
        }
        return;
    }
    // SAFETY: the caller has checked the span.
    unsafe { ptr::copy_nonoverlapping(from, to, SPAN) }
}

/// Keeps the compiler from joining loads or splitting stores. A write is bound by its stores.
#[cfg(all(target_arch = "x86_64", not(miri)))]
#[inline(always)]
pub(super) fn opaque(mut value: std::arch::x86_64::__m128i) -> std::arch::x86_64::__m128i {
    // SAFETY: it is no instruction at all.
    unsafe {
        std::arch::asm!("/* {} */", inout(xmm_reg) value, options(pure, nomem, nostack, preserves_flags))
    };
    value
}

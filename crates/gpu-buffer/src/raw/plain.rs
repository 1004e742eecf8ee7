//! Types that are nothing but their bytes.
//!
//! Invariant: a `Plain` type has no padding, and any bytes of its size are a value of it.

use std::{ptr, slice};

/// A type that can be a record's payload: numbers, arrays of them, and structs made with [`plain!`](crate::plain).
///
/// # Safety
/// The type has no padding and no interior mutability, and any bytes of its size are a value of it.
pub unsafe trait Plain: Copy + 'static {}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        // SAFETY: every bit of a number is part of its value, and every pattern is one.
        unsafe impl Plain for $number {}
    )*};
}
numbers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

// SAFETY: it has no bytes.
unsafe impl Plain for () {}
// SAFETY: an array has nothing between its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

/// Defines a struct that is [`Plain`], `Copy` and laid out as in C, with no `unsafe` on your part.
///
/// ```
/// #![forbid(unsafe_code)]
/// gpu_buffer::plain! {
///     #[derive(Debug)]
///     pub struct Copied { pub bytes: u64, pub from: u32, pub to: u32 }
/// }
/// ```
///
/// It does not compile if the struct would have padding, so fill that with a field:
///
/// ```compile_fail
/// gpu_buffer::plain! { struct Padded { device: u32, bytes: u64 } }
/// ```
///
/// Nor if a field has patterns that are no value:
///
/// ```compile_fail
/// gpu_buffer::plain! { struct Flagged { is_done: bool } }
/// ```
///
/// Nor if the name ends up as another type's:
///
/// ```compile_fail
/// #[derive(Clone, Copy)]
/// struct Other { address: &'static u8 }
/// gpu_buffer::plain! { #[cfg(any())] struct Other { address: usize } }
/// ```
#[macro_export]
macro_rules! plain {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[doc = $doc:expr])* $field_visibility:vis $field:ident: $type:ty),* $(,)?
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        $visibility struct $name {
            $($(#[doc = $doc])* $field_visibility $field: $type),*
        }

        const _: () = ::core::assert!(
            ::core::mem::size_of::<$name>() == 0 $(+ ::core::mem::size_of::<$type>())*,
            ::core::concat!(::core::stringify!($name), " has padding: fill it with a field"),
        );

        // An attribute could have put another type under the name, so this checks the one that has it.
        const _: fn($name) = |$name { $($field),* }| {$(
            let uncoerced = ::core::cell::Cell::new($field);
            let _: ::core::cell::Cell<$type> = uncoerced;
        )*};

        // SAFETY: its fields are plain, and their sizes add up to its own.
        unsafe impl $crate::Plain for $name where $($type: $crate::Plain),* {}
    )*};
}

#[inline(always)]
pub(crate) fn bytes_of<T: Plain>(value: &T) -> &[u8] {
    // SAFETY: with no padding, all its bytes are initialised.
    unsafe { slice::from_raw_parts(ptr::from_ref(value).cast(), size_of::<T>()) }
}

#[inline(always)]
pub(crate) fn from_bytes<T: Plain>(bytes: &[u8]) -> Option<&T> {
    let value = bytes.as_ptr().cast::<T>();
    // SAFETY: the size and alignment are right, and any bytes are a value.
    (bytes.len() == size_of::<T>() && value.is_aligned()).then(|| unsafe { &*value })
}

//! Records of the types that `bytemuck` and `zerocopy` know to be plain.

use crate::error::Error;
use crate::handle::Handle;
use crate::policy::Outcome;
use crate::raw::record::Record;

#[cfg(feature = "bytemuck")]
impl Handle {
    /// Like [`write`](Self::write), for a type of `bytemuck`'s. It needs that feature.
    #[inline(always)]
    pub fn write_pod<T: bytemuck::NoUninit>(
        &self,
        category: u32,
        kind: u32,
        value: &T,
    ) -> Result<Outcome, Error> {
        self.write_bytes(category, kind, bytemuck::bytes_of(value), align_of::<T>())
    }
}

#[cfg(feature = "bytemuck")]
impl<'a> Record<'a> {
    /// Like [`get`](Self::get), for a type of `bytemuck`'s. It needs that feature.
    #[inline]
    pub fn get_pod<T: bytemuck::CheckedBitPattern>(&self) -> Option<&'a T> {
        bytemuck::checked::try_from_bytes(self.payload).ok()
    }
}

#[cfg(feature = "zerocopy")]
impl Handle {
    /// Like [`write`](Self::write), for a type of `zerocopy`'s, which may end in a slice. It needs
    /// that feature.
    #[inline(always)]
    pub fn write_zerocopy<T: zerocopy::IntoBytes + zerocopy::Immutable + ?Sized>(
        &self,
        category: u32,
        kind: u32,
        value: &T,
    ) -> Result<Outcome, Error> {
        self.write_bytes(category, kind, value.as_bytes(), align_of_val(value))
    }
}

#[cfg(feature = "zerocopy")]
impl<'a> Record<'a> {
    /// Like [`get`](Self::get), for a type of `zerocopy`'s. It needs that feature.
    #[inline]
    pub fn get_zerocopy<T>(&self) -> Option<&'a T>
    where
        T: zerocopy::TryFromBytes + zerocopy::KnownLayout + zerocopy::Immutable + ?Sized,
    {
        T::try_ref_from_bytes(self.payload).ok()
    }
}

//! The calls that write. Each tries the inlined path, and otherwise calls a function that is not.

use crate::directory::Directory;
use crate::error::{Error, Refusal};
use crate::handle::Handle;
use crate::id::BufferId;
use crate::policy::Outcome;
use crate::raw::layout::Draft;
use crate::raw::payload::{Bytes, InPlace, Parts, Payload, Value};
use crate::raw::plain::{self, Plain};
use crate::raw::shortcuts::{write_again, write_quickly};
use crate::slow_write;

const FITS_IN_REGISTERS: usize = 256;

/// A write keeps `errno`, never allocates, and may be called from a signal handler or an allocator
/// hook. One that has interrupted another write of its thread does not wait for room.
impl Handle {
    /// Writes a record whose payload is `value`. [`Record::get`](crate::Record::get) reads it.
    #[inline(always)]
    pub fn write<T: Plain>(&self, category: u32, kind: u32, value: &T) -> Result<Outcome, Error> {
        if size_of::<T>() > FITS_IN_REGISTERS {
            return self.write_bytes(category, kind, plain::bytes_of(value), align_of::<T>());
        }
        let draft = Draft::new(category, kind, size_of::<T>(), align_of::<T>());
        if draft.is_some_and(|it| write_quickly(self.id(), it, &mut Value(value))) {
            return Ok(Outcome::Stored);
        }
        // Only this copy needs an address, so the usual write takes the value from registers.
        let copy = *value;
        Ok(write_bytes_slowly(self.id(), category, kind, plain::bytes_of(&copy), align_of::<T>())?)
    }

    /// Writes a record whose payload will lie at a multiple of `align`, a power of two.
    ///
    /// A payload may be empty, or as long as the buffer's [`size`](Self::size). An alignment above
    /// 64 takes its excess off that.
    #[inline(always)]
    pub fn write_bytes(
        &self,
        category: u32,
        kind: u32,
        payload: &[u8],
        align: usize,
    ) -> Result<Outcome, Error> {
        self.id().write_bytes(category, kind, payload, align)
    }

    /// Writes a record whose payload is `head` and then `tail`, such as a name.
    /// [`Record::split`](crate::Record::split) reads it.
    #[inline(always)]
    pub fn write_parts<T: Plain>(
        &self,
        category: u32,
        kind: u32,
        head: &T,
        tail: &[u8],
    ) -> Result<Outcome, Error> {
        self.id().write_parts(category, kind, plain::bytes_of(head), tail, align_of::<T>())
    }

    /// Lets `fill` write a payload of `len` bytes where it will lie. They start as zeros.
    ///
    /// `fill` is not called if the record is dropped or refused. Delivery waits for it, so it should
    /// be brief and take no lock. If it panics, there is no record.
    #[inline(always)]
    pub fn write_with(
        &self,
        category: u32,
        kind: u32,
        len: usize,
        align: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<Outcome, Error> {
        self.id().write_with(category, kind, len, align, fill)
    }
}

/// The writes of [`Handle`], for a caller that has only the id.
impl BufferId {
    /// Like [`Handle::write_bytes`].
    #[inline(always)]
    pub fn write_bytes(
        self,
        category: u32,
        kind: u32,
        payload: &[u8],
        align: usize,
    ) -> Result<Outcome, Error> {
        let draft = Draft::new(category, kind, payload.len(), align);
        if draft.is_some_and(|it| write_quickly(self, it, &mut Bytes(payload))) {
            return Ok(Outcome::Stored);
        }
        Ok(write_bytes_slowly(self, category, kind, payload, align)?)
    }

    /// Like [`Handle::write_parts`], with the head as bytes.
    #[inline(always)]
    pub fn write_parts(
        self,
        category: u32,
        kind: u32,
        head: &[u8],
        tail: &[u8],
        align: usize,
    ) -> Result<Outcome, Error> {
        self.write_payload(category, kind, head.len() + tail.len(), align, Parts(head, tail))
    }

    /// Like [`Handle::write_with`].
    #[inline(always)]
    pub fn write_with(
        self,
        category: u32,
        kind: u32,
        len: usize,
        align: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<Outcome, Error> {
        self.write_payload(category, kind, len, align, InPlace(Some(fill)))
    }

    #[inline(always)]
    fn write_payload(
        self,
        category: u32,
        kind: u32,
        len: usize,
        align: usize,
        mut payload: impl Payload,
    ) -> Result<Outcome, Error> {
        let draft = draft(category, kind, len, align)?;
        if write_quickly(self, draft, &mut payload) {
            return Ok(Outcome::Stored);
        }
        Ok(write_slowly(self, draft, &mut { payload })?)
    }
}

#[inline(always)]
fn draft(category: u32, kind: u32, len: usize, align: usize) -> Result<Draft, Refusal> {
    let misfit = if align.is_power_of_two() { Refusal::TooLarge } else { Refusal::Alignment };
    Draft::new(category, kind, len, align).ok_or(misfit)
}

/// Its arguments all come in registers, so the caller's usual path stores nothing for it.
#[cold]
#[inline(never)]
fn write_bytes_slowly(
    buffer: BufferId,
    category: u32,
    kind: u32,
    payload: &[u8],
    align: usize,
) -> Result<Outcome, Refusal> {
    let draft = draft(category, kind, payload.len(), align)?;
    write_slowly(buffer, draft, &mut Bytes(payload))
}

#[cold]
#[inline(never)]
fn write_slowly(
    buffer: BufferId,
    draft: Draft,
    payload: &mut dyn Payload,
) -> Result<Outcome, Refusal> {
    if write_again(buffer, draft, payload) {
        return Ok(Outcome::Stored);
    }
    slow_write::write(&Directory::find(buffer)?.shared, draft, payload)
}

//! Pairs a trace's records into instructions and DMA packets, in one pass and in little memory.
//!
//! A record is two 32-bit words and a time in picoseconds.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use supervise::CancelToken;

use super::layout::{Core, ENGINES, Layout, MOST_INSTRUCTIONS, RECORD, Unreadable, unknown};
use super::packets::Pairing;
use super::restarts::Restarts;
use super::span::Span;

/// It stays in the processor's cache between the copy and the reading.
const CHUNK: usize = 128 << 10;
const NOT_STARTED: u64 = u64::MAX;

/// What is wrong with a core's records of instructions, though they could be read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Losses {
    /// The starts with no end and the ends with no start, within the execution.
    pub(crate) unpaired: u64,
    /// The share of the core's time that its records cover, if they stop early.
    pub(crate) covered: Option<f64>,
}

pub(crate) struct Records<'a> {
    file: File,
    layout: &'a Layout,
    cancel: &'a CancelToken,
}

impl<'a> Records<'a> {
    pub(crate) fn open(
        path: &Path,
        layout: &'a Layout,
        cancel: &'a CancelToken,
    ) -> Result<Self, Unreadable> {
        Ok(Self { file: File::open(path)?, layout, cancel })
    }

    /// Gives each instruction that began during the execution, with its opcode and its index in the code.
    pub(crate) fn instructions(
        &mut self,
        core: &Core,
        mut take: impl FnMut(Span, u8, usize),
    ) -> Result<Losses, Unreadable> {
        const IS_END: u32 = 1 << 24;
        // These records are of another kind. They come from GpSimd's own processors.
        const IS_OTHER: u32 = 1 << 25;
        let (zero, duration) = (self.layout.zero, self.layout.duration);
        let mut starts = core.code.each_ref().map(|code| vec![NOT_STARTED; code.opcodes.len()]);
        let mut again = Restarts::new(core);
        let (mut unpaired, mut latest) = (0, 0);

        self.for_each(&core.instructions, |word, _, time| {
            // The top bit is always set, and engines count from 1.
            let engine = (word >> 26).wrapping_sub(0b10_0001) as usize;
            if engine >= ENGINES.len() {
                return Err("an instruction's record names no engine");
            } else if word & IS_OTHER != 0 {
                return Ok(());
            }
            let code = &core.code[engine];
            let index = word.wrapping_sub(code.first_counter) as usize % MOST_INSTRUCTIONS as usize;
            let is_within = time.wrapping_sub(zero) < core.duration;
            let (Some(slot), Some(&opcode)) =
                (starts[engine].get_mut(index), code.opcodes.get(index))
            else {
                return if is_within {
                    Err("an instruction lies outside its engine's code")
                } else {
                    Ok(())
                };
            };
            if word & IS_END == 0 {
                if *slot == NOT_STARTED {
                    *slot = time;
                } else if is_within && !again.push(engine, index, time) {
                    unpaired += 1;
                }
                return Ok(());
            }

            let start = std::mem::replace(slot, again.pop(engine, index).unwrap_or(NOT_STARTED));
            latest = latest.max(time);
            if start > time {
                unpaired += u64::from(is_within);
            } else if start.wrapping_sub(zero) < duration {
                take(Span { start: start - zero, end: time - zero, engine }, opcode, index);
            }
            Ok(())
        })?;

        let left = starts.iter().flatten().filter(|start| start.wrapping_sub(zero) < core.duration);
        let covered = latest.saturating_sub(zero) as f64 / core.duration as f64;
        Ok(Losses {
            unpaired: unpaired + (left.count() + again.len) as u64,
            covered: (covered < 0.98).then_some(covered),
        })
    }

    /// Gives each DMA packet in `place` that began during the execution, with its bytes.
    pub(crate) fn packets(
        &mut self,
        place: &Range<u64>,
        mut take: impl FnMut(Span, u32),
    ) -> Result<Pairing, Unreadable> {
        let mut pairing = Pairing::new(self.layout);
        self.for_each(place, |word, kind, time| pairing.add(word, kind, time, &mut take))?;
        Ok(pairing)
    }

    #[inline(always)]
    fn for_each(
        &mut self,
        place: &Range<u64>,
        mut take: impl FnMut(u32, u32, u64) -> Result<(), &'static str>,
    ) -> Result<(), Unreadable> {
        self.file.seek(SeekFrom::Start(place.start))?;
        let mut left = place.end - place.start;
        let mut chunk = vec![0; left.min(CHUNK as u64) as usize];
        while left > 0 && !self.cancel.is_cancelled() {
            let chunk = &mut chunk[..left.min(CHUNK as u64) as usize];
            self.file.read_exact(chunk)?;
            left -= chunk.len() as u64;
            for record in chunk.as_chunks::<{ RECORD as usize }>().0 {
                let record = u128::from_le_bytes(*record);
                take(record as u32, (record >> 32) as u32, (record >> 64) as u64)
                    .or_else(unknown)?;
            }
        }
        Ok(())
    }
}

//! Pairs the starts and ends of DMA packets. Each DMA engine ends its packets in order.

use super::layout::Layout;
use super::span::Span;

const DMA_ENGINES: usize = 32;
/// More starts than this with no end mean that ends were lost.
const MOST_IN_FLIGHT: usize = 256;
const START: u32 = 1;
const END: u32 = 5;
const WRITTEN_BACK: u32 = 6;

/// What a stretch of a core's records has left unpaired.
pub(crate) struct Pairing {
    zero: u64,
    duration: u64,
    queues: Box<[Queue; DMA_ENGINES]>,
    /// The ends whose starts may be in an earlier stretch.
    early_ends: Vec<(u32, u64)>,
    lost: u64,
}

impl Pairing {
    pub(super) fn new(layout: &Layout) -> Self {
        let queues = Box::default();
        Self {
            zero: layout.zero,
            duration: layout.duration,
            queues,
            early_ends: Vec::new(),
            lost: 0,
        }
    }

    #[inline(always)]
    pub(super) fn add(
        &mut self,
        word: u32,
        kind: u32,
        time: u64,
        take: &mut impl FnMut(Span, u32),
    ) -> Result<(), &'static str> {
        let engine = (word >> 20) as usize % DMA_ENGINES;
        match (word >> 31, kind % 16) {
            (1, START) => {
                if !self.queues[engine].push(time) {
                    self.lost += 1;
                }
            }
            (1, END) => match self.queues[engine].pop().filter(|&start| start <= time) {
                Some(start) if start.wrapping_sub(self.zero) < self.duration => {
                    let span = Span { start: start - self.zero, end: time - self.zero, engine };
                    take(span, word % (1 << 20));
                }
                Some(_) => {}
                None => self.keep_end(word, time),
            },
            (1, WRITTEN_BACK) => {}
            _ => return Err("a DMA record is of no kind that we know"),
        }
        Ok(())
    }

    #[cold]
    fn keep_end(&mut self, word: u32, time: u64) {
        if self.early_ends.len() < DMA_ENGINES * MOST_IN_FLIGHT {
            self.early_ends.push((word, time));
        } else {
            self.lost += 1;
        }
    }

    /// Gives the packets that began here and ended in `later`. Some of those have another's end, which
    /// changes neither the time that they cover nor their bytes. Returns how many records lack a partner.
    pub(super) fn join(
        mut self,
        later: Self,
        core_duration: u64,
        mut take: impl FnMut(Span, u32),
    ) -> u64 {
        for &(word, time) in &later.early_ends {
            let _ = self.add(word, END, time, &mut take);
        }
        let mut queues = self.queues.into_iter().chain(*later.queues).collect::<Vec<_>>();
        let starts = queues.iter_mut().flat_map(|queue| std::iter::from_fn(|| queue.pop()));
        let times = starts.chain(self.early_ends.iter().map(|&(_, time)| time));
        let within = times.filter(|time| time.wrapping_sub(self.zero) < core_duration);
        self.lost + later.lost + within.count() as u64
    }
}

/// The starts of a DMA engine's packets that have not ended, oldest first.
struct Queue {
    starts: [u64; MOST_IN_FLIGHT],
    pushed: usize,
    popped: usize,
}

impl Default for Queue {
    fn default() -> Self {
        Self { starts: [0; MOST_IN_FLIGHT], pushed: 0, popped: 0 }
    }
}

impl Queue {
    /// It is false if there is no room.
    #[inline(always)]
    fn push(&mut self, start: u64) -> bool {
        let has_room = self.pushed - self.popped < MOST_IN_FLIGHT;
        if has_room {
            self.starts[self.pushed % MOST_IN_FLIGHT] = start;
            self.pushed += 1;
        }
        has_room
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<u64> {
        (self.popped < self.pushed).then(|| {
            self.popped += 1;
            self.starts[(self.popped - 1) % MOST_IN_FLIGHT]
        })
    }
}

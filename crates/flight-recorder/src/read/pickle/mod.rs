//! Pickles of protocols 2 to 5, as plain data. Entries leave the machine as soon as they are whole.

mod classes;
mod cursor;

use self::cursor::Cursor;
pub(super) use self::cursor::scalar;
use super::Fault;
use super::entries::Entries;
use super::stencil::{Hole, Stencils};
use super::tree::{Checkpoint, Key, Tree, Value, check_count, check_depth};

const DAMAGED: &str = "the pickle is damaged";

pub(super) fn parse<'a>(
    bytes: &'a [u8],
    tree: &mut Tree<'a>,
    entries: &mut Entries,
) -> Result<Value, Fault> {
    let mut machine = Machine {
        input: Cursor { bytes, offset: 0 },
        tree,
        entries,
        stack: Vec::new(),
        marks: Vec::new(),
        memo: Vec::new(),
        list: None,
        open: None,
        stencils: Stencils::default(),
    };
    machine.run().map_err(|fault| {
        if fault == DAMAGED { format!("{fault} at byte {}", machine.input.offset) } else { fault }
    })
}

struct Machine<'a, 'b, 'p> {
    input: Cursor<'a>,
    tree: &'b mut Tree<'a>,
    entries: &'b mut Entries<'p>,
    stack: Vec<Value>,
    marks: Vec<usize>,
    memo: Vec<Option<Value>>,
    /// The root's `entries`.
    list: Option<Value>,
    open: Option<OpenEntry>,
    stencils: Stencils<'a>,
}

/// The entry that is being built.
struct OpenEntry {
    value: Value,
    start: usize,
    checkpoint: Checkpoint,
    /// Whether it has left the memo and everything older alone.
    is_pure: bool,
}

impl Machine<'_, '_, '_> {
    fn run(&mut self) -> Result<Value, Fault> {
        loop {
            let at = self.input.offset;
            let value = match self.input.number(1)? as u8 {
                b'h' => self.get(1)?,
                b'j' => self.get(4)?,
                b'K' | b'M' | b'J' | b'N' | b'G' | 0x8a => self.input.scalar_at(at)?,
                0x88 => Value::Bool(true),
                0x89 => Value::Bool(false),
                0x8c | b'U' => self.tree.add_text(self.input.text(1)?)?,
                b'X' | b'T' => self.tree.add_text(self.input.text(4)?)?,
                0x8d => self.tree.add_text(self.input.text(8)?)?,
                b'C' => self.input.skip_bytes(1)?,
                b'B' | 0x8b => self.input.skip_bytes(4)?,
                0x8e | 0x96 => self.input.skip_bytes(8)?,
                b'}' if self.is_between_entries() => match self.next_entry(at)? {
                    Some(entry) => entry,
                    None => continue,
                },
                b'}' => self.tree.add_node(true, &[])?,
                b']' => self.empty_list()?,
                b')' | 0x8f => self.tree.add_node(false, &[])?,
                code @ 0x85..=0x87 => self.collect(self.top(usize::from(code - 0x84))?, false)?,
                code @ (b't' | b'l' | 0x91 | b'd') => {
                    let start = self.marks.pop().ok_or(DAMAGED)?;
                    self.collect(start, code == b'd')?
                }
                b'c' => classes::allowed(&self.input.line()?, &self.input.line()?)?,
                0x93 => {
                    let [module, name] =
                        self.pop_two()?.map(|text| self.tree.text(text).unwrap_or_default());
                    classes::allowed(module, name)?
                }
                b'R' => {
                    let [class, arguments] = self.pop_two()?;
                    classes::construct(self.tree, class, arguments)?
                }
                b'.' => {
                    return self
                        .stack
                        .pop()
                        .filter(|_| self.stack.is_empty() && self.marks.is_empty())
                        .ok_or_else(|| DAMAGED.into());
                }
                code => {
                    self.change(code, at)?;
                    continue;
                }
            };
            self.stack.push(value);
            check_count(self.stack.len())?;
        }
    }

    /// The opcodes that push no value.
    fn change(&mut self, code: u8, at: usize) -> Result<(), Fault> {
        match code {
            b'(' => {
                self.marks.push(self.stack.len());
                check_depth(self.marks.len())
            }
            b'e' | b'u' | 0x90 => {
                let start = self.marks.pop().ok_or(DAMAGED)?;
                self.fill(start, code == b'u', at)
            }
            b'a' => self.fill(self.top(1)?, false, at),
            b's' => self.fill(self.top(2)?, true, at),
            b'q' => self.input.number(1).and_then(|slot| self.put(slot)),
            b'r' => self.input.number(4).and_then(|slot| self.put(slot)),
            0x94 => self.put(self.memo.len()),
            0x95 => self.input.number(8).map(drop),
            0x80 => match self.input.number(1)? {
                2..=5 => Ok(()),
                protocol => {
                    Err(format!("it has pickle protocol {protocol}, and only 2 to 5 are read"))
                }
            },
            b'b' | b'i' | b'o' | b'P' | b'Q' | 0x81..=0x84 | 0x92 => Err(format!(
                "forbidden: the pickle builds an object at byte {at}, and only plain data is read"
            )),
            _ => Err(DAMAGED.into()),
        }
    }

    /// Where the top `count` values start. They must lie above the last mark.
    fn top(&self, count: usize) -> Result<usize, Fault> {
        let floor = self.marks.last().copied().unwrap_or(0);
        self.stack
            .len()
            .checked_sub(count)
            .filter(|&start| start >= floor)
            .ok_or_else(|| DAMAGED.into())
    }

    fn pop_two(&mut self) -> Result<[Value; 2], Fault> {
        let start = self.top(2)?;
        let pair = [self.stack[start], self.stack[start + 1]];
        self.stack.truncate(start);
        Ok(pair)
    }

    fn collect(&mut self, start: usize, is_dict: bool) -> Result<Value, Fault> {
        let node = self.tree.add_node(is_dict, &self.stack[start..]);
        self.stack.truncate(start);
        node
    }

    /// Moves the values from `start` up into the container below them.
    fn fill(&mut self, start: usize, is_dict: bool, at: usize) -> Result<(), Fault> {
        let place = self.top(self.stack.len() - start + 1)?;
        match self.stack[place] {
            list if Some(list) == self.list && !is_dict => {
                (start..self.stack.len()).try_for_each(|index| {
                    self.take_entry(self.stack[index], at, self.stack.len() == start + 1)
                })?;
            }
            Value::Node(id) if self.tree.nodes[id as usize].is_dict == is_dict => {
                self.open.take_if(|open| matches!(open.value, Value::Node(entry) if id < entry));
                self.tree.extend(id, &self.stack[start..])?;
            }
            _ => return Err(DAMAGED.into()),
        }
        self.stack.truncate(start);
        Ok(())
    }

    #[inline(always)]
    fn get(&mut self, width: usize) -> Result<Value, Fault> {
        let value = self.memo.get(self.input.number(width)?).copied().flatten().ok_or(DAMAGED)?;
        if let Value::Node(id) = value {
            self.tree.nodes[id as usize].is_shared = true;
        }
        Ok(value)
    }

    fn put(&mut self, slot: usize) -> Result<(), Fault> {
        let value = self.stack[self.top(1)?];
        // Each slot takes a byte to fill, so a higher number only asks for memory.
        if slot > self.input.offset + 256 {
            return Err(DAMAGED.into());
        }
        check_count(slot)?;
        self.memo.resize(self.memo.len().max(slot + 1), None);
        if self.memo[slot].replace(value).is_some() {
            self.stencils = Stencils::default();
        }
        if let Some(open) = &mut self.open {
            open.is_pure = false;
        }
        Ok(())
    }

    fn empty_list(&mut self) -> Result<Value, Fault> {
        let list = self.tree.add_node(false, &[])?;
        let is_in_root = self.marks.is_empty() && self.stack.len() == 2
            || self.marks == [1] && self.stack.len().is_multiple_of(2);
        if is_in_root && self.stack.last().is_some_and(|&key| self.tree.key(key) == Key::Entries) {
            self.entries.clear();
            self.list = Some(list);
        }
        Ok(list)
    }

    /// Whether a dictionary that starts now is an item of `entries`, with at most one before it.
    fn is_between_entries(&self) -> bool {
        let is_items = |&mark: &usize| {
            mark > 0 && Some(self.stack[mark - 1]) == self.list && self.stack.len() <= mark + 1
        };
        self.marks.last().is_some_and(is_items)
    }

    /// Takes the entry before, and all from `at` on that fit a stencil. Then opens the next, if any.
    #[inline(never)]
    fn next_entry(&mut self, at: usize) -> Result<Option<Value>, Fault> {
        if let Ok(previous) = self.top(1) {
            self.take_entry(self.stack[previous], at, true)?;
            self.stack.pop();
        }
        let mut start = at;
        while let Some((constants, numbers, length)) =
            self.stencils.read(&self.input.bytes[start..], &mut self.entries.sites.lengths)
        {
            self.entries.push(constants, &numbers)?;
            start += length;
        }
        self.input.offset = start;
        if self.input.bytes[start] != b'}' {
            return Ok(None);
        }
        self.input.offset += 1;
        let checkpoint = self.tree.checkpoint();
        let value = self.tree.add_node(true, &[])?;
        self.open = Some(OpenEntry { value, start, checkpoint, is_pure: true });
        Ok(Some(value))
    }

    /// `is_alone` says that the bytes from its start to `end` made nothing else.
    fn take_entry(&mut self, entry: Value, end: usize, is_alone: bool) -> Result<(), Fault> {
        let mut holes = Vec::with_capacity(8);
        let constants = self
            .entries
            .add(self.tree, entry, |number, at| holes.push((Hole::Number(number), at)))?;
        if constants.sizes_vary {
            let lengths = self.entries.sites.offsets.iter().enumerate();
            holes.extend(lengths.map(|(index, &at)| (Hole::Length(index), at)));
            holes.sort_by_key(|&(_, at)| at);
        }
        if let Some(open) =
            self.open.take().filter(|open| open.value == entry && open.is_pure && is_alone)
        {
            self.stencils.learn(self.input.bytes, open.start..end, &holes, constants);
            self.tree.rewind(open.checkpoint);
        }
        Ok(())
    }
}

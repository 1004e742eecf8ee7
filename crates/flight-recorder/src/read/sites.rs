//! What a dump's entries from one line of code have in common, kept once.

use std::borrow::Cow;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::tree::{Tree, Value, short};
use super::{Fault, Pools};
use crate::model::{Call, Frame, Shared, Stack, Tensors};

/// So many sites may differ from an earlier one only in their sizes. A model's layers need fewer, so
/// beyond that the sizes are taken to vary, and each line gets one more site for all the rest.
const MOST_RESIZED: usize = 256;

pub(crate) struct RawSite {
    pub(crate) pg_id: Option<i64>,
    /// The group's name and description. PyTorch 2.3 gives neither.
    pub(crate) group: Option<(Shared<str>, Shared<str>)>,
    pub(crate) call: Shared<Call>,
    /// Whether each entry has sizes of its own, and every length in `call` is 1.
    pub(crate) sizes_vary: bool,
    pub(crate) stack: Stack,
    pub(crate) is_p2p: bool,
    pub(crate) timeout: Option<Duration>,
    /// The thread that called, unless it is autograd's, which works for the main thread.
    pub(crate) thread: Option<Shared<str>>,
}

impl RawSite {
    /// Without a name, a group goes by its private number.
    pub(crate) fn group_name(&self) -> Cow<'_, str> {
        match &self.group {
            Some((name, _)) if !name.is_empty() => Cow::Borrowed(name),
            _ => self.pg_id.unwrap_or_default().to_string().into(),
        }
    }

    pub(crate) fn is_message(&self) -> bool {
        self.is_p2p || self.call.direction.is_some()
    }
}

#[derive(Default)]
pub(super) struct Fields {
    pub(super) frames: Option<Value>,
    pub(super) pg_id: Option<Value>,
    pub(super) group: Option<Value>,
    pub(super) name: Option<Value>,
    /// Sizes and types of the inputs, then of the outputs.
    pub(super) tensors: [Option<Value>; 4],
    pub(super) is_p2p: bool,
    pub(super) timeout: Option<Value>,
    pub(super) thread_id: Option<Value>,
    pub(super) thread_name: Option<Value>,
}

pub(super) struct Sites<'p> {
    pools: &'p Pools,
    pub(super) all: Vec<RawSite>,
    /// A line is looked up by its fields but for the lengths, flattened to numbers.
    lines: FxHashMap<Vec<i64>, Line>,
    flat: Vec<i64>,
    /// The last entry's lengths, and where a pickle wrote each.
    pub(super) lengths: Vec<i64>,
    pub(super) offsets: Vec<u32>,
    frames: Vec<Shared<Frame>>,
    frame_ids: FxHashMap<Shared<Frame>, u32>,
}

/// The sites of one line.
#[derive(Default)]
struct Line {
    by_lengths: FxHashMap<Vec<i64>, u32>,
    varying: Option<u32>,
}

impl<'p> Sites<'p> {
    pub(super) fn new(pools: &'p Pools) -> Self {
        Self {
            pools,
            all: Vec::new(),
            lines: FxHashMap::default(),
            flat: Vec::new(),
            lengths: Vec::new(),
            offsets: Vec::new(),
            frames: Vec::new(),
            frame_ids: FxHashMap::default(),
        }
    }

    /// The number of an entry's site.
    pub(super) fn find(&mut self, tree: &mut Tree, fields: &Fields) -> Result<u32, Fault> {
        let frames = self.flatten_fields(tree, fields)?;
        let line = self.lines.get(&self.flat);
        if let Some(id) =
            line.and_then(|it| it.varying.or_else(|| it.by_lengths.get(&self.lengths).copied()))
        {
            return Ok(id);
        }
        let sizes_vary = line.is_some() && self.all.len() - self.lines.len() >= MOST_RESIZED;
        let id = self.all.len() as u32;
        self.all.push(self.site(tree, fields, frames, sizes_vary)?);
        let line = self.lines.entry(self.flat.clone()).or_default();
        if sizes_vary {
            line.varying = Some(id);
        } else {
            line.by_lengths.insert(self.lengths.clone(), id);
        }
        Ok(id)
    }

    /// Returns how many frames there are. Their numbers come first.
    fn flatten_fields(&mut self, tree: &mut Tree, fields: &Fields) -> Result<usize, Fault> {
        self.flat.clear();
        self.lengths.clear();
        self.offsets.clear();
        let frames = fields
            .frames
            .map_or(Some(0), |frames| tree.list(frames).map(<[Value]>::len))
            .ok_or("`frames` is not a list")?;
        for index in 0..frames {
            let frame =
                fields.frames.and_then(|frames| tree.list(frames)).unwrap_or_default()[index];
            let id = self.frame(tree, frame).ok_or("a frame is not a dictionary")?;
            self.flat.push(id.into());
        }
        self.flat.push(-1 - i64::from(fields.is_p2p));
        let scalars = [fields.pg_id, fields.group, fields.name, fields.timeout, fields.thread_id];
        let [input_sizes, input_dtypes, output_sizes, output_dtypes] = fields.tensors;
        for value in scalars.into_iter().chain([input_dtypes, output_dtypes]) {
            self.flatten(tree, value.unwrap_or(Value::Bool(false)), false);
        }
        for value in [input_sizes, output_sizes] {
            self.flatten(tree, value.unwrap_or(Value::Bool(false)), true);
        }
        Ok(frames)
    }

    /// Writes a value as pairs of a kind and a number. The tree's depth is bounded.
    fn flatten(&mut self, tree: &Tree, value: Value, are_lengths: bool) {
        if are_lengths && let Some(length) = tree.integer(value) {
            self.flat.push(5);
            self.lengths.push(length);
            self.offsets.push(if let Value::Int { at, .. } = value { at } else { 0 });
            return;
        }
        match (value, tree.list(value)) {
            (Value::Int { value, .. }, _) => self.flat.extend([0, value]),
            (Value::Text(id), _) => self.flat.extend([1, id.into()]),
            (Value::Bool(truth), _) => self.flat.extend([2, truth.into()]),
            (_, Some(items)) => {
                self.flat.extend([3, items.len() as i64]);
                items.iter().for_each(|&item| self.flatten(tree, item, are_lengths));
            }
            _ => self.flat.push(4),
        }
    }

    fn site(
        &self,
        tree: &Tree,
        fields: &Fields,
        frames: usize,
        sizes_vary: bool,
    ) -> Result<RawSite, Fault> {
        let stack: Vec<_> =
            self.flat[..frames].iter().map(|&id| self.frames[id as usize].clone()).collect();
        let name = fields
            .name
            .map_or(Some(""), |name| tree.text(name))
            .ok_or("`profiling_name` is not text")?;
        let [input_sizes, input_dtypes, output_sizes, output_dtypes] = fields.tensors;
        let inputs = tensors(tree, input_sizes, input_dtypes)
            .ok_or("its inputs are not lists of sizes and types")?;
        let outputs = tensors(tree, output_sizes, output_dtypes)
            .ok_or("its outputs are not lists of sizes and types")?;
        let mut call =
            Call::new(short(name), stack.first().map_or("", |frame| &frame.name), inputs, outputs);
        if sizes_vary {
            call.resize(std::iter::repeat(1));
        }
        let group = fields.group.map(|group| {
            self.group(tree, group).ok_or("`process_group` is not a name and a description")
        });
        let timeout = fields.timeout.map_or(0, Value::nanoseconds);
        let thread_name = fields.thread_name.and_then(|name| tree.text(name)).unwrap_or_default();
        let thread_id = fields.thread_id.filter(|_| !thread_name.starts_with("pt_autograd"));
        Ok(RawSite {
            sizes_vary,
            pg_id: fields.pg_id.and_then(|id| tree.integer(id)),
            group: group.transpose()?,
            call: self.pools.calls.share(call),
            stack: self.pools.stacks.share(stack),
            is_p2p: fields.is_p2p,
            timeout: (timeout > 0).then(|| Duration::from_nanos(timeout.unsigned_abs())),
            thread: thread_id.and_then(|id| tree.name(id)).map(|id| self.pools.texts.share(id)),
        })
    }

    fn group(&self, tree: &Tree, group: Value) -> Option<(Shared<str>, Shared<str>)> {
        let (name, desc) = match tree.list(group) {
            Some(&[name, desc]) => (tree.name(name)?, tree.name(desc)?),
            _ => (tree.name(group)?, "".into()),
        };
        Some((self.pools.texts.share(name), self.pools.texts.share(desc)))
    }

    fn frame(&mut self, tree: &mut Tree, frame: Value) -> Option<u32> {
        let Value::Node(node) = frame else { return None };
        if let Some(id) = tree.nodes[node as usize].memo {
            return Some(id);
        }
        tree.pairs(frame)?;
        let text = |key| {
            short(tree.get(frame, key).and_then(|value| tree.text(value)).unwrap_or_default())
                .to_owned()
        };
        let line = tree.get(frame, "line").and_then(|line| tree.integer(line)).unwrap_or(0);
        let frame =
            self.pools.frames.share(Frame { name: text("name"), filename: text("filename"), line });
        let id = *self.frame_ids.entry(frame.clone()).or_insert_with(|| {
            self.frames.push(frame);
            self.frames.len() as u32 - 1
        });
        tree.nodes[node as usize].memo = Some(id);
        Some(id)
    }
}

fn tensors(tree: &Tree, sizes: Option<Value>, dtypes: Option<Value>) -> Option<Tensors> {
    let list = |value: Option<Value>| value.map_or(Some(&[][..]), |value| tree.list(value));
    let shape = |&shape| tree.list(shape)?.iter().map(|&length| tree.integer(length)).collect();
    let dtypes = match dtypes {
        Some(only @ Value::Text(_)) => &[only],
        other => list(other)?,
    };
    Some(Tensors {
        sizes: list(sizes)?.iter().map(shape).collect::<Option<_>>()?,
        dtypes: dtypes
            .iter()
            .map(|&dtype| tree.name(dtype).map(Into::into))
            .collect::<Option<_>>()?,
    })
}

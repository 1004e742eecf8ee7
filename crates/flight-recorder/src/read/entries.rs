//! One entry's dictionary to a record and its site.

use std::borrow::Cow;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::tree::{Key, Number, Tree, Value, short};
use super::{Fault, Pools};
use crate::model::{Call, Frame, Record, Role, Shared, Stack, State, Tensors};

const MAX_ENTRIES: usize = 4 << 20;

pub(crate) struct RawSite {
    pub(crate) pg_id: Option<i64>,
    /// The group's name and description. PyTorch 2.3 gives neither.
    pub(crate) group: Option<(Shared<str>, Shared<str>)>,
    pub(crate) call: Shared<Call>,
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

/// An entry's changing fields, by [`Number`]. Zero also stands for none.
pub(super) type Numbers = [i64; 8];

/// An entry's other fields.
#[derive(Clone, Copy)]
pub(super) struct Constants {
    site: u32,
    state: State,
    is_retired: bool,
}

pub(super) struct Entries<'p> {
    pools: &'p Pools,
    pub(super) records: Vec<Record>,
    pub(super) sites: Vec<RawSite>,
    /// A site is looked up by its fields, flattened to numbers.
    site_ids: FxHashMap<Vec<i64>, u32>,
    flat: Vec<i64>,
    frames: Vec<Shared<Frame>>,
    frame_ids: FxHashMap<Shared<Frame>, u32>,
    /// How many more values may be visited. References let a small file stand for very many.
    budget: usize,
}

#[derive(Default)]
struct Fields {
    frames: Option<Value>,
    pg_id: Option<Value>,
    group: Option<Value>,
    name: Option<Value>,
    /// Sizes and types of the inputs, then of the outputs.
    tensors: [Option<Value>; 4],
    is_p2p: bool,
    timeout: Option<Value>,
    thread_id: Option<Value>,
    thread_name: Option<Value>,
}

impl<'p> Entries<'p> {
    pub(super) fn new(pools: &'p Pools, file_size: usize) -> Self {
        Self {
            pools,
            records: Vec::with_capacity((file_size / 170).min(1 << 16)),
            sites: Vec::new(),
            site_ids: FxHashMap::default(),
            flat: Vec::new(),
            frames: Vec::new(),
            frame_ids: FxHashMap::default(),
            budget: file_size.saturating_mul(64).saturating_add(1 << 20),
        }
    }

    /// Adds an entry. `on_number` hears where each changing field was written, or 0 if not as a number.
    pub(super) fn add(
        &mut self,
        tree: &mut Tree,
        entry: Value,
        on_number: impl FnMut(Number, u32),
    ) -> Result<Constants, Fault> {
        let position = self.records.len();
        self.convert(tree, entry, on_number).map_err(|fault| format!("entry {position}: {fault}"))
    }

    #[inline]
    pub(super) fn push(&mut self, constants: Constants, numbers: &Numbers) -> Result<(), Fault> {
        let [id, seq, p2p_seq, op_id, created, started, completed, duration] = *numbers;
        let Ok(seq @ ..=Record::LAST_SEQ) = u32::try_from(seq) else {
            return Err(format!(
                "the sequence number {seq} is out of range: 0 to {}",
                Record::LAST_SEQ
            ));
        };
        if self.records.len() == MAX_ENTRIES {
            return Err(format!("there are more entries than the limit of {MAX_ENTRIES}"));
        }
        let after = |time: i64| {
            if time <= 0 { f32::NAN } else { time.saturating_sub(created).max(0) as f32 }
        };
        self.records.push(Record {
            created,
            started: after(started),
            completed: after(completed),
            duration: if duration > 0 { duration as f32 } else { f32::NAN },
            id: id as u32,
            seq,
            number: seq,
            p2p_seq: p2p_seq as u32,
            op_id: op_id as u32,
            site: constants.site,
            state: constants.state,
            is_retired: constants.is_retired,
            role: Role::Collective,
        });
        Ok(())
    }

    fn convert(
        &mut self,
        tree: &mut Tree,
        entry: Value,
        mut on_number: impl FnMut(Number, u32),
    ) -> Result<Constants, Fault> {
        self.budget = (self.budget.checked_sub(tree.weight(entry) as usize))
            .ok_or("shared references expand to more than 64 values for each byte of the file")?;
        let (mut fields, mut numbers, mut seen) =
            (Fields::default(), Numbers::default(), [false; 8]);
        let (mut state, mut is_retired) = (None, false);
        for &[name, value] in tree.pairs(entry).ok_or("it is not a dictionary")? {
            let given = (!matches!(value, Value::None { .. })).then_some(value);
            match tree.key(name) {
                Key::Number(number) => {
                    let wrong = || {
                        format!("`{}` is not a whole number", tree.text(name).unwrap_or_default())
                    };
                    let index = number as usize;
                    if std::mem::replace(&mut seen[index], true) {
                        return Err(format!(
                            "`{}` is given twice",
                            tree.text(name).unwrap_or_default()
                        ));
                    }
                    match value {
                        Value::None { at }
                        | Value::Int { at, .. }
                        | Value::Float { at, .. }
                        | Value::Other { at } => on_number(number, at),
                        _ => on_number(number, 0),
                    }
                    if number == Number::Duration {
                        numbers[index] = value.nanoseconds();
                    } else if let Some(value) = given {
                        numbers[index] = tree.integer(value).ok_or_else(wrong)?;
                    }
                }
                Key::Frames => fields.frames = given,
                Key::PgId => fields.pg_id = given,
                Key::ProcessGroup => fields.group = given,
                Key::ProfilingName => fields.name = given,
                Key::InputSizes => fields.tensors[0] = given,
                Key::InputDtypes => fields.tensors[1] = given,
                Key::OutputSizes => fields.tensors[2] = given,
                Key::OutputDtypes => fields.tensors[3] = given,
                Key::IsP2p => fields.is_p2p = value == Value::Bool(true),
                Key::Timeout => fields.timeout = given,
                Key::ThreadId => fields.thread_id = given,
                Key::ThreadName => fields.thread_name = given,
                Key::Retired => is_retired = value == Value::Bool(true),
                Key::State => state = tree.text(value),
                Key::Entries | Key::Other => {}
            }
        }
        if !seen[Number::Seq as usize] {
            return Err("it has no `collective_seq_id`".to_owned());
        } else if fields.pg_id.is_none() && fields.group.is_none() {
            return Err("it has no `process_group`".to_owned());
        }
        let state = match (state, is_retired) {
            (Some("completed"), _) => State::Completed,
            (_, true) => State::Retired,
            (Some("started"), _) => State::Started,
            (Some("scheduled"), _) => State::Scheduled,
            _ => return Err("it has no known `state`".to_owned()),
        };
        let constants = Constants { site: self.site(tree, &fields)?, state, is_retired };
        self.push(constants, &numbers).map(|()| constants)
    }

    fn site(&mut self, tree: &mut Tree, fields: &Fields) -> Result<u32, Fault> {
        self.flat.clear();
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
        for value in scalars.iter().chain(&fields.tensors) {
            flatten(tree, value.unwrap_or(Value::Bool(false)), &mut self.flat);
        }
        if let Some(&id) = self.site_ids.get(&self.flat) {
            return Ok(id);
        }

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
        let call =
            Call::new(short(name), stack.first().map_or("", |frame| &frame.name), inputs, outputs);
        let group = fields.group.map(|group| {
            self.group(tree, group).ok_or("`process_group` is not a name and a description")
        });
        let timeout = fields.timeout.map_or(0, Value::nanoseconds);
        let thread_name = fields.thread_name.and_then(|name| tree.text(name)).unwrap_or_default();
        let thread_id = fields.thread_id.filter(|_| !thread_name.starts_with("pt_autograd"));
        self.sites.push(RawSite {
            pg_id: fields.pg_id.and_then(|id| tree.integer(id)),
            group: group.transpose()?,
            call: self.pools.calls.share(call),
            stack: self.pools.stacks.share(stack),
            is_p2p: fields.is_p2p,
            timeout: (timeout > 0).then(|| Duration::from_nanos(timeout.unsigned_abs())),
            thread: thread_id.and_then(|id| tree.name(id)).map(|id| self.pools.texts.share(id)),
        });
        self.site_ids.insert(self.flat.clone(), self.sites.len() as u32 - 1);
        Ok(self.sites.len() as u32 - 1)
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

/// Writes a value as pairs of a kind and a number. The tree's depth is bounded.
fn flatten(tree: &Tree, value: Value, flat: &mut Vec<i64>) {
    match (value, tree.list(value)) {
        (Value::Int { value, .. }, _) => flat.extend([0, value]),
        (Value::Text(id), _) => flat.extend([1, id.into()]),
        (Value::Bool(truth), _) => flat.extend([2, truth.into()]),
        (_, Some(items)) => {
            flat.extend([3, items.len() as i64]);
            items.iter().for_each(|&item| flatten(tree, item, flat));
        }
        _ => flat.push(4),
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

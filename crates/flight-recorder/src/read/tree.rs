//! Values in a few flat arrays that are reused from one entry to the next.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::Fault;

const MAX_DEPTH: u8 = 32;
/// For values that are held at one time.
pub(super) const MAX_VALUES: usize = 8 << 20;
const LONG_TEXT: usize = 4096;
const MAX_TEXTS: usize = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    /// `at` is where a pickle wrote it. So it is for the next three.
    None {
        at: u32,
    },
    Int {
        at: u32,
        value: i64,
    },
    Float {
        at: u32,
        value: f64,
    },
    /// Something that no field of ours can be.
    Other {
        at: u32,
    },
    Bool(bool),
    Text(u32),
    Node(u32),
    /// One of the classes on the allow-list.
    Class(Class),
}

impl Value {
    /// A number of milliseconds, in nanoseconds. Zero stands for anything else.
    pub(super) fn nanoseconds(self) -> i64 {
        match self {
            Self::Int { value, .. } => value.saturating_mul(1_000_000),
            Self::Float { value, .. } => (value * 1e6) as i64,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Class {
    Str,
    Int,
    Float,
    List,
    Dict,
}

/// The keys that we read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Key {
    Number(Number),
    Entries,
    Frames,
    PgId,
    ProcessGroup,
    ProfilingName,
    InputSizes,
    InputDtypes,
    OutputSizes,
    OutputDtypes,
    State,
    Retired,
    IsP2p,
    Timeout,
    ThreadId,
    ThreadName,
    Other,
}

/// The fields that change from one entry to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    RecordId,
    Seq,
    P2pSeq,
    OpId,
    Created,
    Started,
    Completed,
    Duration,
}

impl Key {
    fn of(text: &str) -> Self {
        match text {
            "record_id" => Self::Number(Number::RecordId),
            "collective_seq_id" | "seq_id" => Self::Number(Number::Seq),
            "p2p_seq_id" => Self::Number(Number::P2pSeq),
            "op_id" => Self::Number(Number::OpId),
            "time_created_ns" => Self::Number(Number::Created),
            "time_discovered_started_ns" => Self::Number(Number::Started),
            "time_discovered_completed_ns" => Self::Number(Number::Completed),
            "duration_ms" => Self::Number(Number::Duration),
            "entries" => Self::Entries,
            "frames" => Self::Frames,
            "pg_id" => Self::PgId,
            "process_group" => Self::ProcessGroup,
            "profiling_name" => Self::ProfilingName,
            "input_sizes" => Self::InputSizes,
            "input_dtypes" => Self::InputDtypes,
            "output_sizes" => Self::OutputSizes,
            "output_dtypes" => Self::OutputDtypes,
            "state" => Self::State,
            "retired" => Self::Retired,
            "is_p2p" => Self::IsP2p,
            "timeout_ms" => Self::Timeout,
            "thread_id" => Self::ThreadId,
            "thread_name" => Self::ThreadName,
            _ => Self::Other,
        }
    }
}

/// A list or a tuple, or a dictionary as keys and values in turn.
pub(super) struct Node {
    start: u32,
    length: u32,
    /// How many values it would be with every shared one written out.
    weight: u32,
    depth: u8,
    pub(super) is_dict: bool,
    /// It has a second parent, so it must not change any more. This rules out cycles.
    pub(super) is_shared: bool,
    /// A note for whoever reads the tree.
    pub(super) memo: Option<u32>,
}

#[derive(Default)]
pub(super) struct Tree<'a> {
    pub(super) nodes: Vec<Node>,
    items: Vec<Value>,
    texts: Vec<(Cow<'a, str>, Key)>,
    text_ids: FxHashMap<Cow<'a, str>, u32>,
}

/// A state of the tree to go back to.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint(usize, usize);

impl<'a> Tree<'a> {
    /// Equal texts get equal ids, but for long ones: a large job's list of ranks is slow to hash.
    pub(super) fn add_text(&mut self, text: Cow<'a, str>) -> Result<Value, Fault> {
        if text.len() > LONG_TEXT {
            self.texts.push((text, Key::Other));
            return Ok(Value::Text(self.texts.len() as u32 - 1));
        }
        let id = *self.text_ids.entry(text.clone()).or_insert_with(|| {
            let key = Key::of(&text);
            self.texts.push((text, key));
            self.texts.len() as u32 - 1
        });
        if self.texts.len() > MAX_TEXTS {
            return Err(format!("it has more than the limit of {MAX_TEXTS} different texts"));
        }
        Ok(Value::Text(id))
    }

    pub(super) fn add_node(&mut self, is_dict: bool, items: &[Value]) -> Result<Value, Fault> {
        check_count(self.nodes.len())?;
        let id = self.nodes.len() as u32;
        self.nodes.push(Node {
            start: 0,
            length: 0,
            weight: 1,
            depth: 1,
            is_dict,
            is_shared: false,
            memo: None,
        });
        self.extend(id, items).map(|()| Value::Node(id))
    }

    pub(super) fn extend(&mut self, id: u32, items: &[Value]) -> Result<(), Fault> {
        if items.is_empty() {
            return Ok(());
        }
        let (mut weight, mut depth) = (0_u32, 0);
        for &item in items {
            weight = weight.saturating_add(self.weight(item));
            if let Value::Node(child) = item {
                depth = depth.max(self.nodes[child as usize].depth + 1);
            }
        }
        let node = &mut self.nodes[id as usize];
        if node.is_shared {
            return Err("a container holds itself, or changes after it is shared".to_owned());
        } else if node.is_dict && items.len() % 2 == 1 {
            return Err("a key has no value".to_owned());
        }
        (node.weight, node.depth) = (node.weight.saturating_add(weight), node.depth.max(depth));
        check_depth(node.depth.into())?;
        if node.weight as usize > MAX_VALUES {
            return Err(format!(
                "shared references expand to more than the limit of {MAX_VALUES} values"
            ));
        }
        let old = node.start as usize..(node.start + node.length) as usize;
        check_count(self.items.len() + old.len() + items.len())?;
        if old.end != self.items.len() {
            node.start = self.items.len() as u32;
            self.items.extend_from_within(old);
        }
        node.length += items.len() as u32;
        self.items.extend_from_slice(items);
        Ok(())
    }

    pub(super) fn weight(&self, value: Value) -> u32 {
        match value {
            Value::Node(id) => self.nodes[id as usize].weight,
            Value::Text(id) => 1 + (self.texts[id as usize].0.len() / 32) as u32,
            _ => 1,
        }
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.nodes.len(), self.items.len())
    }

    /// Nothing older may refer to what was added since.
    pub(super) fn rewind(&mut self, Checkpoint(nodes, items): Checkpoint) {
        self.nodes.truncate(nodes);
        self.items.truncate(items);
    }

    pub(super) fn text(&self, value: Value) -> Option<&str> {
        if let Value::Text(id) = value { Some(&self.texts[id as usize].0) } else { None }
    }

    pub(super) fn key(&self, value: Value) -> Key {
        if let Value::Text(id) = value { self.texts[id as usize].1 } else { Key::Other }
    }

    pub(super) fn list(&self, value: Value) -> Option<&[Value]> {
        self.contents(value, false)
    }

    pub(super) fn pairs(&self, value: Value) -> Option<&[[Value; 2]]> {
        self.contents(value, true).map(|items| items.as_chunks().0)
    }

    /// As in Python, the last of a repeated key counts.
    pub(super) fn get(&self, dict: Value, key: &str) -> Option<Value> {
        self.pairs(dict)?
            .iter()
            .rfind(|[name, _]| self.text(*name) == Some(key))
            .map(|[_, value]| *value)
    }

    /// A whole number, which JSON dumps sometimes put in quotes.
    pub(super) fn integer(&self, value: Value) -> Option<i64> {
        if let Value::Int { value, .. } = value {
            Some(value)
        } else {
            self.text(value)?.trim().parse().ok()
        }
    }

    /// A name, which old dumps give as a number.
    pub(super) fn name(&self, value: Value) -> Option<Cow<'_, str>> {
        if let Value::Int { value, .. } = value {
            Some(value.to_string().into())
        } else {
            self.text(value).map(|text| short(text).into())
        }
    }

    fn contents(&self, value: Value, is_dict: bool) -> Option<&[Value]> {
        let Value::Node(id) = value else { return None };
        let node = self.nodes.get(id as usize).filter(|node| node.is_dict == is_dict)?;
        Some(&self.items[node.start as usize..][..node.length as usize])
    }
}

/// Cuts a text that goes into the model, where it may be copied and shown many times.
pub(super) fn short(text: &str) -> &str {
    &text[..text.floor_char_boundary(1000)]
}

pub(super) fn check_depth(depth: usize) -> Result<(), Fault> {
    if depth > MAX_DEPTH.into() {
        Err(format!("it nests deeper than the limit of {MAX_DEPTH}"))
    } else {
        Ok(())
    }
}

#[inline]
pub(super) fn check_count(count: usize) -> Result<(), Fault> {
    if count > MAX_VALUES {
        Err(format!("it needs more than the limit of {MAX_VALUES} values at once"))
    } else {
        Ok(())
    }
}

//! One entry's dictionary to a record and its site.

use super::sites::{Fields, Sites};
use super::tree::{Key, Number, Tree, Value};
use super::{Fault, Pools};
use crate::model::{Record, Role, Sizes, State};

const MAX_ENTRIES: usize = 4 << 20;

/// An entry's changing fields, by [`Number`]. Zero also stands for none.
pub(super) type Numbers = [i64; 8];

/// An entry's other fields.
#[derive(Clone, Copy)]
pub(super) struct Constants {
    site: u32,
    pub(super) sizes_vary: bool,
    state: State,
    is_retired: bool,
}

pub(super) struct Entries<'p> {
    pub(super) records: Vec<Record>,
    pub(super) sites: Sites<'p>,
    pub(super) sizes: Sizes,
    /// How many more values may be visited. References let a small file stand for very many.
    budget: usize,
}

impl<'p> Entries<'p> {
    pub(super) fn new(pools: &'p Pools, file_size: usize) -> Self {
        Self {
            records: Vec::with_capacity((file_size / 170).min(1 << 16)),
            sites: Sites::new(pools),
            sizes: Sizes::default(),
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

    /// A dump that gives `entries` twice means the last.
    pub(super) fn clear(&mut self) {
        self.records.clear();
        self.sizes = Sizes::default();
    }

    /// If its sizes vary, they are those in `self.sites.lengths`.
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
        if constants.sizes_vary {
            self.sizes.add(self.records.len(), &self.sites.lengths);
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
        let site = self.sites.find(tree, &fields)?;
        let sizes_vary = self.sites.all[site as usize].sizes_vary;
        let constants = Constants { site, sizes_vary, state, is_retired };
        self.push(constants, &numbers).map(|()| constants)
    }
}

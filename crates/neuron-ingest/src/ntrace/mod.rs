//! System traces: `ntrace.pb`, and the `trace_info.pb` that names its numbers.

mod executions;
mod info;
mod records;

pub(crate) use executions::{CoreExecutions, executions_in};
pub(crate) use records::{Phase, Record, SystemTrace};

pub(crate) const RECORDS_FILE: &str = "ntrace.pb";
pub(crate) const INFO_FILE: &str = "trace_info.pb";

pub(crate) fn dropped_message(count: u64) -> String {
    format!("the runtime dropped {count} of its records, so executions may be missing")
}

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What is known of a trace's values, beyond their size.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Remarks {
    /// Why no verdict should rest on the values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
    /// Whether the units are only a default, and so do not say which way is better.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub units_are_assumed: bool,
    /// Stands for the unit that was printed after a value. It is empty if there was none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub printed_unit: Option<String>,
    /// A line that has that unit.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub printed_line: String,
}

impl Remarks {
    /// Why values with these remarks and values with the `other` cannot be set side by side.
    pub fn doubt_beside(&self, other: &Self) -> Option<String> {
        if let Some(doubt) = self.doubt.as_ref().or(other.doubt.as_ref()) {
            return Some(doubt.clone());
        }
        if self.printed_unit.as_ref()? == other.printed_unit.as_ref()? {
            return None;
        }
        let [before, after] = [self, other].map(|remarks| match remarks.printed_line.as_str() {
            "" => "none".to_owned(),
            line => format!("{line:?}"),
        });
        Some(format!(
            "the printed unit changes from {before} to {after}; capture it in a group named `unit`"
        ))
    }

    /// Takes in the remarks on a further value.
    pub(crate) fn absorb(&mut self, later: Self) {
        self.doubt = self.doubt_beside(&later);
        self.units_are_assumed |= later.units_are_assumed;
        if self.printed_unit.is_none() {
            self.printed_unit = later.printed_unit;
            self.printed_line = later.printed_line;
        }
    }
}

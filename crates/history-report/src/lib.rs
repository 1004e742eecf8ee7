//! Shows the steps in a history of results as text, Markdown, JSON or a page.
//! Names and subjects from the files stay text in each.
//!
//! ```
//! use history_report::Report;
//! use result_compare::{Pairing, Settings};
//! use result_history::History;
//!
//! let history = History::new(Vec::new());
//! let analysis = history.analyse(&Settings::new(Pairing::Unpaired));
//! assert!(Report::new(&history, &analysis).text().starts_with("No steps in 0 commits"));
//! ```
#![forbid(unsafe_code)]

mod chart;
mod gate_line;
mod json;
mod page;
mod report;
mod sections;

pub use report::Report;

//! Finds the commit that changed a benchmark, on a machine that is noisy and drifts.
//!
//! It proves that the ends differ, and then keeps a weight for each stretch of commits, so that
//! it recovers from an unlucky measurement. Commits are only ever compared in the same rounds.
//! The answer is confirmed against its parent, on runs that played no part in finding it.
//!
//! A [`Lab`] does all the building and running, so nothing here does I/O.
//!
//! ```
//! use bisection::{Finding, Lab, Measured, Options, bisect};
//! use result_tracker::{Results, Revision, RunId, Sample};
//!
//! /// Commits 0 to 99, of which 37 adds a tenth to the time.
//! struct Imagined;
//!
//! impl Lab for Imagined {
//!     type Error = std::num::ParseIntError;
//!
//!     fn line(&mut self, old: &str, new: &str) -> Result<Vec<Revision>, Self::Error> {
//!         let numbers = old.parse::<u32>()?..=new.parse()?;
//!         Ok(numbers.map(|number| Revision::new(&number.to_string(), None, None)).collect())
//!     }
//!
//!     fn measure(&mut self, commits: &[&Revision], rounds: u32, _: Option<&[String]>) -> Result<Measured, Self::Error> {
//!         let mut sides = vec![Results::default(); commits.len()];
//!         for (results, revision) in sides.iter_mut().zip(commits) {
//!             let time = if revision.commit.parse::<u32>()? < 37 { 100.0 } else { 110.0 };
//!             for run in 0..rounds.into() {
//!                 results.add_sample(&["Parse".into()], "ms", Sample::new(RunId(run), time));
//!             }
//!         }
//!         Ok(Measured::Sides(sides))
//!     }
//! }
//!
//! let [good, bad] = ["0", "99"].map(|name| Revision::new(name, None, None));
//! let found = bisect(&mut Imagined, [&good, &bad], &Options::default()).unwrap();
//! assert!(matches!(&found.finding, Finding::Step(step) if step.candidates[0].commit == "37"));
//! ```
#![forbid(unsafe_code)]

mod branches;
mod ends;
mod finding;
mod gap;
mod lab;
mod pairs;
mod probe;
mod search;

pub use branches::bisect;
pub use finding::{Bisection, Finding, Step, Stretch};
pub use lab::{Event, Lab, Measured, Options};

//! Leaving a project fit to use after an instrumented build.

use std::fs;
use std::path::Path;

use memchr::memmem;
use side_files::{Kind, backdate};

use super::is_instrumented;
use crate::Compiler;
use crate::cycle::Cycle;

impl Cycle<'_> {
    /// Removes what is instrumented, and puts the baseline back. All else that was built with our
    /// flags is backdated, so that the user's next build replaces it.
    pub(crate) fn clean_up(&mut self) {
        // Cargo keeps its own account of what is up to date, and expects its archives to stay.
        let is_cargo = self.plan.compiler == Compiler::Cargo;
        let mut failures = Vec::new();
        for path in &self.touched {
            let cleaned = match Kind::of(path) {
                Some(Kind::Program | Kind::Library) if is_instrumented(path) => {
                    fs::remove_file(path)
                }
                None | Some(Kind::Link) => Ok(()),
                Some(_) if is_cargo => Ok(()),
                Some(Kind::Object) if is_instrumented_object(path) => fs::remove_file(path),
                Some(_) => backdate(path),
            };
            failures.extend(
                cleaned.err().map(|cause| format!("cannot clean up {}: {cause}", path.display())),
            );
        }
        if let Some(baseline) = self.baseline.as_ref().filter(|_| !self.touched.is_empty()) {
            failures.extend(baseline.put_back().err().map(|error| error.to_string()));
        }
        failures.iter().for_each(|failure| self.warn(failure));
    }
}

fn is_instrumented_object(path: &Path) -> bool {
    let bytes = fs::read(path).unwrap_or_default();
    [&b"__llvm_prf_cnts"[..], b".lprfc", b"__gcov_init"]
        .iter()
        .any(|sign| memmem::find(&bytes, sign).is_some())
}

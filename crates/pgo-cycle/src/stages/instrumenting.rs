//! The two builds that come before training.

use std::path::Path;

use pgo::Instrumentation;

use crate::building::Built;
use crate::cycle::Cycle;
use crate::toolchain::Toolchain;
use crate::{Build, Error};

impl Cycle<'_> {
    pub(super) fn build_baseline(&mut self) -> Result<Built, Error> {
        let baseline = self.build_side(Build::Baseline, Path::new(""))?;
        baseline.check_not_instrumented()?;
        self.baseline = Some(baseline.kept.clone());
        Ok(baseline)
    }

    /// Keeps its files in `folder`.
    pub(super) fn build_instrumented(&mut self, folder: &Path) -> Result<Built, Error> {
        let built = self.build(Build::Instrumented, Path::new(""), folder)?;
        self.check_trainable(&built)?;
        for path in self.libraries_of(&built.main, &[]).into_values().flatten() {
            let is_plain = |code: &pgo::Binary| code.instrumentation() == Instrumentation::None;
            if built.code.get(&path).is_some_and(is_plain) && !built.untouched.contains(&path) {
                self.warn(&format!(
                    "{} was built without the flags, so it will not be optimised",
                    path.display()
                ));
            }
        }
        Ok(built)
    }

    /// Also finds out which `llvm-profdata` would do, if one is needed.
    pub(super) fn check_trainable(&mut self, built: &Built) -> Result<(), Error> {
        if built.instrumented().next().is_none() {
            return Err(built.not_rebuilt(&built.main, "it is not instrumented"));
        }
        for (path, binary) in built.instrumented() {
            let instrumentation = binary.instrumentation();
            if !self.toolchain.makes(instrumentation) {
                let cause = match instrumentation {
                    Instrumentation::Coverage => {
                        "it is a coverage build, whose counts the optimiser does not use well"
                    }
                    Instrumentation::Gcov => {
                        "GCC built it; set `compiler` to gcc, or build with CC=clang"
                    }
                    _ => "clang or rustc built it; set `compiler` to that, or build with CC=gcc",
                };
                return Err(Error::Path { path: path.clone(), cause });
            } else if self.toolchain != Toolchain::Gcc {
                self.merging.clang = binary.clang();
                let format = binary.check_trainable()?;
                self.merging.tools.needed_for(format.as_slice(), binary.clang(), self.cancel)?;
            }
        }
        Ok(())
    }
}

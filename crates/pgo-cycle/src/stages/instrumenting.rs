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
        let mut built = self.build(Build::Instrumented, Path::new(""), folder)?;
        self.check_trainable(&built)?;
        built.leftovers = self.leftovers_in(&built);
        if !built.leftovers.is_empty() {
            let names = display_text::first_few(built.leftovers.iter().map(|it| it.display()), 3);
            self.warn(&format!(
                "the binary has code that was not compiled with the flags, and will not be optimised: {}. If the build makes that, have it clean first",
                names.join(", ")
            ));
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

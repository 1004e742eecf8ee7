//! A plan's verification as a schedule for run-perf's runner.

use std::num::NonZeroU32;
use std::path::Path;

use result_compare::PrecisionRule;
use serde_json::json;
use suite_model::Arch;
use suite_runner::{Engine, Schedule};

use super::in_place::mark_of;
use crate::building::Built;
use crate::cycle::Cycle;
use crate::work::{self, Tasks};
use crate::{Error, Verify, Work};

const MAX_RUNS: u32 = 120;
const FIGURE_RUNS: u32 = 10;
pub(super) const FIGURE: &str = "figure";

impl Cycle<'_> {
    /// With `is_together`, each side runs from its copies.
    pub(super) fn schedule(
        &self,
        verify: &Verify,
        sides: &[&Built],
        is_together: bool,
    ) -> Result<Schedule, Error> {
        let mut engines = Vec::new();
        for side in sides {
            let binary =
                if is_together { side.kept.copy_of(&side.main) } else { side.binary.clone() };
            let mut engine = self.engine(&verify.work, &binary)?;
            engine.env.push(mark_of(side));
            if is_together {
                engine.env.extend(self.library_path(side));
            }
            engines.push(engine);
        }
        let mut running = suite_runner::Options::of_sides(engines);
        running.together = is_together;
        running.run_count = verify.runs;
        running.warm_up_runs = 1;
        running.max_lost_runs = NonZeroU32::new(1);
        running.precision = verify.precision.map(|reach| PrecisionRule::new(reach, MAX_RUNS));
        running.inherited = self.options.variables.clone();
        let schedule = match (&verify.work, self.figure_suite(verify)?) {
            (Work::Suite { path, filter }, _) => {
                return work::schedule(path, filter.as_deref(), running, self.options);
            }
            (_, Some(suite)) => Schedule::new([suite], running),
            (_, None) => Schedule::of_commands(running, &self.plan.folder, Some(verify.timeout)),
        };
        schedule.map_err(|refusal| Error::Verify(refusal.to_string()))
    }

    fn engine(&self, work: &Work, binary: &Path) -> Result<Engine, Error> {
        let (Work::Command(command) | Work::Served { load: command, .. }) = work else {
            return Ok(Engine::new(binary));
        };
        let mut engine = Engine::new(Tasks::new(self, binary).invocation(command)?.program);
        engine.extra_flags = command.words(binary, &[]).split_off(1);
        Ok(engine)
    }

    /// A suite with one trace, which reads the verification's figure.
    pub(crate) fn figure_suite(&self, verify: &Verify) -> Result<Option<suite_model::Plan>, Error> {
        let Some(figure) = &verify.figure else { return Ok(None) };
        let suite = json!({
            "name": FIGURE,
            "main": "",
            "results_regexp": figure.pattern,
            "units": "",
            "run_count": FIGURE_RUNS,
            "retry_count": 0,
            "timeout": verify.timeout.as_secs_f64().ceil(),
        });
        let (path, arch) = (self.plan.folder.join(FIGURE), Arch::host().unwrap_or(Arch::X64));
        let suite = suite_model::Plan::from_text(&suite.to_string(), &path, arch);
        suite.map(Some).map_err(|error| Error::Verify(error.to_string()))
    }
}

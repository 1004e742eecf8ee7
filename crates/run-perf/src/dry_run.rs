use anyhow::Result;
use display_text::{counted, printable};
use suite_runner::Schedule;

/// Prints each runnable's commands, as a script that a shell could run.
pub(crate) fn print(schedule: &Schedule) -> Result<()> {
    let mut script = String::new();
    for job in schedule.jobs() {
        let runs = counted(job.planned_runs as usize, "run");
        script += &format!("# {}: {runs}\n", printable(&job.name()));
        for (preparation, command) in job.preparations.iter().zip(&job.commands).rev() {
            for invocation in preparation.iter().chain([command]) {
                script += &format!("{}\n", invocation.with_visible_variables());
            }
        }
    }
    Ok(cli_support::print(&script)?)
}

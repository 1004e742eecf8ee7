//! Measuring each build where it was built: its files are swapped in before each run.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use platform_desktop::Desktop;
use supervise::{CancelToken, Error, Invocation, Output, Platform};

use crate::Work;
use crate::building::Built;
use crate::options::{Variable, variable};
use crate::work::Tasks;

/// Reloading may take a twentieth of the time.
const PAUSE_FACTOR: u32 = 20;
const LEAST_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct InPlace<'a> {
    sides: &'a [&'a Built],
    work: &'a Work,
    tasks: Tasks<'a>,
    desktop: Desktop,
    copies: Vec<PathBuf>,
    next_reload: Instant,
}

/// All sides have one command, so this tells their runs apart.
pub(super) fn mark_of(side: &Built) -> Variable {
    variable("PGO_SIDE", side.build.side_name())
}

impl<'a> InPlace<'a> {
    pub(super) fn new(sides: &'a [&'a Built], work: &'a Work, tasks: Tasks<'a>) -> Self {
        let copies_of =
            |side: &&'a Built| side.kept.real_files().map(|path| side.kept.copy_of(path));
        let copies = sides.iter().flat_map(copies_of).collect();
        Self {
            sides,
            work,
            tasks,
            desktop: Desktop::default(),
            copies,
            next_reload: Instant::now(),
        }
    }

    /// How a file came into memory changes a program's speed.
    fn reload_if_due(&mut self) {
        let started = Instant::now();
        if started >= self.next_reload {
            self.desktop.reload(&self.copies);
            self.copies.reverse();
            self.next_reload = Instant::now() + (started.elapsed() * PAUSE_FACTOR).max(LEAST_PAUSE);
        }
    }
}

impl Platform for InPlace<'_> {
    fn run(&mut self, invocation: &Invocation, cancel: &CancelToken) -> Result<Output, Error> {
        let Some(side) = self.sides.iter().find(|side| invocation.env.contains(&mark_of(side)))
        else {
            return self.desktop.run(invocation, cancel);
        };
        self.reload_if_due();
        let output = side.run(|| {
            let Work::Served { server, load } = self.work else {
                return Ok(self.desktop.run(invocation, cancel)?);
            };
            let mut task = self.tasks.served(server, load)?;
            task.command.timeout = invocation.timeout;
            task.command.env.clone_from(&invocation.env);
            task.run_by(cancel, |load| self.desktop.run(load, cancel))
        });
        output.map_err(|error| Error::Platform(error.into()))
    }
}

use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use std::{fmt, iter, thread};

use machine_noise::Snapshot;
use supervise::{CancelToken, Ending, Invocation, Output, Platform, RunName, Staging};
use tempfile::NamedTempFile;

use crate::adb::{Adb, TRIES};
use crate::benchmark::{self, Benchmark};
use crate::claim::{self, Claim};
use crate::error::file_error;
use crate::layout::Layout;
use crate::logcat::{self, Logcats};
use crate::shell::quoted;
use crate::{Error, FOLDER, Notice, Options};

const GOVERNOR: &str = "performance";
const PROPERTIES: [(&str, &str); 2] =
    [("Model", "ro.product.model"), ("Android", "ro.build.version.release")];

/// A device, as a [`Platform`].
pub struct Android {
    options: Options,
    adb: Adb,
    survey: Survey,
    layout: Layout,
    logcats: Option<Logcats>,
    /// Ours, from just before it is written until it is released, with the file that it names.
    claim: Option<(Claim, NamedTempFile)>,
    on_notice: Box<dyn FnMut(Notice)>,
}

#[derive(Default)]
struct Survey {
    is_root: bool,
    snapshot: Snapshot,
    facts: Vec<(String, String)>,
    claim: Option<Claim>,
}

impl Android {
    /// Chooses the device, asks for root, and looks at it. It changes nothing else until it stages.
    pub fn connect(
        options: Options,
        cancel: &CancelToken,
        on_notice: impl FnMut(Notice) + 'static,
    ) -> Result<Self, Error> {
        let adb = Adb::connect(&options, cancel)?;
        let (survey, layout, logcats, claim) = Default::default();
        let mut device =
            Self { options, adb, survey, layout, logcats, claim, on_notice: Box::new(on_notice) };
        device.look(cancel)?;
        device.adb.renew_patience();
        Ok(device)
    }

    /// The device's serial.
    pub fn serial(&self) -> &str {
        &self.adb.serial
    }

    /// Whether its shell is root, without which it cannot be tuned.
    pub fn is_root(&self) -> bool {
        self.survey.is_root
    }

    /// Its settings and sensors, as they were when it was connected.
    pub fn snapshot(&self) -> &Snapshot {
        &self.survey.snapshot
    }

    /// A label and a value for each fact that a reader of results wants, such as `Model`.
    pub fn facts(&self) -> &[(String, String)] {
        &self.survey.facts
    }

    /// Cleans up after a killed run, and says whether there was one.
    pub fn recover(&mut self) -> Result<bool, Error> {
        self.abandoned_claim()?.map(|claim| self.release(&claim)).transpose().map(|it| it.is_some())
    }

    /// Times a script in the device's shell. It needs no staging.
    pub fn time_script(&mut self, script: &str, cancel: &CancelToken) -> Result<Output, Error> {
        let mut invocation = Invocation::new("sh", ["-c", script]);
        invocation.timeout = Some(crate::adb::BRIEF);
        let benchmark = Benchmark {
            set_up: "true".into(),
            line: line_of("sh", &invocation),
            invocation: &invocation,
        };
        benchmark.run(&mut self.adb, cancel)?.ok_or_else(|| self.adb.lost())
    }

    fn look(&mut self, cancel: &CancelToken) -> Result<(), Error> {
        self.adb.ask_for_root(cancel)?;
        let properties =
            PROPERTIES.map(|(label, name)| format!("echo {label} $(getprop {name} 2>/dev/null)"));
        let script = format!(
            "echo uid $(id -u); {}; {}; {}",
            properties.join("; "),
            Claim::reading(),
            Snapshot::script()
        );
        let (_, text) = self.adb.shell(&script, cancel)?;
        let value = |label: &str| {
            text.lines()
                .find_map(|line| line.strip_prefix(label)?.strip_prefix(' '))
                .filter(|it| !it.is_empty())
        };
        // An old `id` takes no flags.
        let is_root = value("uid").is_some_and(|id| id == "0" || id.starts_with("uid=0("));
        let facts = PROPERTIES
            .iter()
            .filter_map(|(label, _)| Some((label.to_string(), value(label)?.to_owned())));
        let facts = facts
            .chain([("Root".to_owned(), if is_root { "yes" } else { "no" }.to_owned())])
            .collect();
        let claim = value("claim").map(Claim::parse).transpose()?;
        self.survey = Survey { is_root, snapshot: Snapshot::parse(&text), facts, claim };
        Ok(())
    }

    fn boot(&self) -> &str {
        self.survey.snapshot.boot_id().unwrap_or("-")
    }

    /// The claim that is on the device, unless its run is another's and still going.
    fn abandoned_claim(&self) -> Result<Option<Claim>, Error> {
        let Some(mut claim) = self.survey.claim.clone() else { return Ok(None) };
        if claim.mark != self.adb.mark && (self.claim.is_some() || claim.is_live()) {
            return Err(Error::Busy { serial: self.adb.serial.clone() });
        } else if claim.boot != self.boot() {
            // The restart has reset them.
            claim.governors.clear();
        }
        Ok(Some(claim))
    }

    /// Saves the governors, ends what an earlier claim left running, and then sets them.
    fn claim_and_tune(&mut self, then: &str, cancel: &CancelToken) -> Result<(), Error> {
        let earlier = self.abandoned_claim()?;
        let mut tunable = self.survey.snapshot.governors();
        tunable.retain(|it| self.survey.is_root && it.offered.iter().any(|name| name == GOVERNOR));
        let mut governors: BTreeMap<_, _> =
            tunable.iter().map(|it| (it.cpu, it.name.clone())).collect();
        // What an earlier claim saved is still what the device's owner chose.
        governors.extend(earlier.iter().flat_map(|it| it.governors.clone()));

        let new_lock = || {
            NamedTempFile::with_prefix("run-perf-").and_then(|it| it.as_file().lock().map(|()| it))
        };
        let lock = self.claim.take().map_or_else(new_lock, |(_, lock)| Ok(lock));
        let lock = lock.map_err(file_error("lock", "a temporary file"))?;
        let claim = Claim {
            mark: self.adb.mark.clone(),
            boot: self.boot().to_owned(),
            governors,
            lock: lock.path().to_owned(),
        };
        let kill = earlier.map_or("true".to_owned(), |it| claim::killing(&it.mark));
        let tune = claim::setting(tunable.iter().map(|it| (it.cpu, GOVERNOR)));
        let script = format!("{} || exit; {kill}; {then}; echo $({tune})", claim.writing());
        self.claim = Some((claim, lock));
        // Cut short, this could go on behind the back of the clean-up.
        let (code, said) = self.adb.shell(&script, &CancelToken::new())?;
        if code != 0 {
            return Err(Error::Failed {
                action: "write on the device",
                reason: said.trim().to_owned(),
            });
        } else if !self.survey.is_root {
            (self.on_notice)(Notice::NoRoot);
        } else if !said.trim().is_empty() {
            (self.on_notice)(Notice::Untuned(said.trim().to_owned()));
        }
        if cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn release(&mut self, claim: &Claim) -> Result<(), Error> {
        let (_, left) = self.adb.shell(&claim.releasing(), &CancelToken::new())?;
        let reason =
            format!("{}; `run-perf restore --device {}` tries again", left.trim(), self.adb.serial);
        if left.trim().is_empty() {
            Ok(())
        } else {
            Err(Error::Failed { action: "put the device back", reason })
        }
    }

    fn try_stage(&mut self, needs: &[Staging], cancel: &CancelToken) -> Result<(), Error> {
        if needs.is_empty() {
            return self.recover().map(drop);
        }
        self.layout = Layout::of(needs)?;
        self.logcats = self.options.logcat_folder.clone().map(Logcats::new).transpose()?;
        let (parent, name) = FOLDER.rsplit_once('/').unwrap_or_default();
        let (mirror, bytes) = self.layout.mirror(name)?;
        if self.abandoned_claim()?.is_some() {
            (self.on_notice)(Notice::Recovered);
        }
        self.claim_and_tune(&claim::clearing(), cancel)?;
        self.adb.push(&mirror.path().join(name), &format!("{parent}/"), bytes, cancel)?;
        // A push from Windows has no run bits to keep.
        let chmod = self
            .layout
            .programs()
            .fold("chmod 755".to_owned(), |line, it| line + " " + &quoted(it));
        match self.adb.shell(&chmod, cancel)? {
            (0, _) => Ok(()),
            (_, reason) => {
                Err(Error::Failed { action: "push the files", reason: reason.trim().to_owned() })
            }
        }
    }

    fn cool(&mut self, cancel: &CancelToken) -> Result<(), Error> {
        let (Some(limit), since) = (self.options.max_temperature, Instant::now()) else {
            return Ok(());
        };
        for look in 0.. {
            let Some(heat) =
                Snapshot::parse(&self.adb.shell(&Snapshot::script(), cancel)?.1).hottest()
            else {
                self.options.max_temperature = None;
                (self.on_notice)(Notice::NoThermometer);
                break;
            };
            if heat.celsius <= limit {
                break;
            } else if since.elapsed() >= self.options.cooling_patience {
                return Err(Error::TooHot { heat, limit, waited: since.elapsed() });
            } else if look == 0 {
                (self.on_notice)(Notice::Cooling(heat));
            }
            // Each look warms it a little, so they grow rarer.
            (0..(look + 1).min(20))
                .take_while(|_| !cancel.is_cancelled())
                .for_each(|_| thread::sleep(Duration::from_millis(250)));
        }
        Ok(())
    }

    fn try_run(&mut self, invocation: &Invocation, cancel: &CancelToken) -> Result<Output, Error> {
        let unstaged = || Error::Failed {
            action: "run",
            reason: format!("{} was not staged", invocation.program.display()),
        };
        let line =
            line_of(&self.layout.program(&invocation.program).ok_or_else(unstaged)?, invocation);
        let folder = quoted(
            invocation.folder.as_ref().map_or(FOLDER.to_owned(), |it| self.layout.folder(it)),
        );
        for _ in 0..TRIES {
            self.cool(cancel)?;
            let steps = [
                Some(benchmark::checking_claim(&self.adb.mark)),
                Some(format!("mkdir -p {folder}; cd {folder} || exit")),
                self.logcats.is_some().then(|| logcat::CLEARING.to_owned()),
                self.survey.is_root.then(|| "sync; echo 3 >/proc/sys/vm/drop_caches".to_owned()),
            ];
            let set_up = steps.into_iter().flatten().collect::<Vec<_>>().join("; ");
            if let Some(output) =
                (Benchmark { set_up, line: line.clone(), invocation }).run(&mut self.adb, cancel)?
            {
                self.adb.renew_patience();
                let logcats = self.logcats.as_mut().filter(|_| !cancel.is_cancelled());
                if let Some(Err(reason)) = logcats.map(|it| it.save(&self.adb, cancel)) {
                    (self.on_notice)(Notice::NoLogcat(reason));
                }
                return Ok(output);
            }
            // It may have restarted, and so lost its root and its tuning.
            self.adb.await_return(cancel)?;
            self.look(cancel)?;
            self.claim_and_tune("true", cancel)?;
            (self.on_notice)(Notice::Returned);
        }
        Err(self.adb.lost())
    }
}

fn line_of(program: &str, invocation: &Invocation) -> String {
    iter::once(quoted(program))
        .chain(invocation.args.iter().map(quoted))
        .collect::<Vec<_>>()
        .join(" ")
}

impl Platform for Android {
    fn stage(&mut self, needs: &[Staging], cancel: &CancelToken) -> Result<(), supervise::Error> {
        Ok(self.try_stage(needs, cancel)?)
    }

    fn announce(&mut self, run: &RunName) {
        self.logcats.iter_mut().for_each(|logcats| logcats.expect(run));
    }

    fn run(
        &mut self,
        invocation: &Invocation,
        cancel: &CancelToken,
    ) -> Result<Output, supervise::Error> {
        let ran = if cancel.is_cancelled() {
            Err(Error::Cancelled)
        } else {
            self.try_run(invocation, cancel)
        };
        match ran {
            Err(Error::Cancelled) => Ok(Output::new(Ending::Cancelled, Duration::ZERO)),
            other => Ok(other?),
        }
    }

    fn restore(&mut self) -> Result<(), supervise::Error> {
        let Some((claim, _lock)) = self.claim.take() else { return Ok(()) };
        self.release(&claim).map_err(|error| match error {
            Error::Lost { serial, .. } => {
                let reason = format!("it is gone; the next run, or `run-perf restore --device {serial}`, will do that");
                Error::Failed { action: "put the device back", reason }.into()
            }
            other => other.into(),
        })
    }
}

impl Drop for Android {
    fn drop(&mut self) {
        let _ = self.restore();
    }
}

impl fmt::Debug for Android {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Android").field("serial", &self.adb.serial).finish_non_exhaustive()
    }
}

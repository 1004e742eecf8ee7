use std::collections::BTreeMap;
use std::time::Duration;
use std::{fmt, iter};

use machine_noise::Snapshot;
use supervise::{CancelToken, Ending, Invocation, Output, Platform, RunName, Staging};
use tempfile::NamedTempFile;

use crate::adb::{Adb, TRIES};
use crate::benchmark::{self, Benchmark, Loss};
use crate::claim::{self, Claim};
use crate::layout::Layout;
use crate::logcat::{self, Logcats};
use crate::shell::quoted;
use crate::survey::Survey;
use crate::{Error, FOLDER, Notice, Options, cooling};

const GOVERNOR: &str = "performance";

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

impl Android {
    /// Chooses the device, asks for root, and looks at it. It changes nothing else until it stages.
    pub fn connect(
        options: Options,
        cancel: &CancelToken,
        on_notice: impl FnMut(Notice) + 'static,
    ) -> Result<Self, Error> {
        let adb = Adb::connect(&options, cancel)?;
        let survey = Survey::of(&adb, cancel)?;
        adb.renew_patience();
        let (layout, logcats, claim) = Default::default();
        Ok(Self { options, adb, survey, layout, logcats, claim, on_notice: Box::new(on_notice) })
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
            line: format!("sh -c {}", quoted(script)),
            invocation: &invocation,
        };
        benchmark.run(&self.adb, cancel)?.map_err(|_| self.adb.lost())
    }

    /// The claim that is on the device, unless its run is another's and still going.
    fn abandoned_claim(&self) -> Result<Option<Claim>, Error> {
        let Some(mut claim) = self.survey.claim.clone() else { return Ok(None) };
        if claim.mark != self.adb.mark && (self.claim.is_some() || claim.is_live()) {
            return Err(Error::Busy { serial: self.adb.serial.clone() });
        } else if claim.boot != self.survey.boot() {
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

        let lock = self
            .claim
            .take()
            .map_or_else(|| claim::new_lock(&self.adb.mark), |(_, lock)| Ok(lock))?;
        let claim = Claim {
            mark: self.adb.mark.clone(),
            boot: self.survey.boot().to_owned(),
            governors,
            lock: lock.path().to_owned(),
        };
        let kill = earlier.as_ref().map_or("true".to_owned(), |it| claim::killing(&it.mark));
        let tune = claim::setting(tunable.iter().map(|it| (it.cpu, GOVERNOR)));
        let script = format!("{}; {kill}; {then}; echo $({tune})", claim.writing(earlier.as_ref()));
        earlier.iter().for_each(Claim::remove_lock);
        self.claim = Some((claim, lock));
        // Cut short, this could go on behind the back of the clean-up.
        let said = self.checked("prepare the device", &script, &CancelToken::new())?;
        if !self.survey.is_root {
            (self.on_notice)(Notice::NoRoot);
        } else if !said.trim().is_empty() {
            (self.on_notice)(Notice::Untuned(said.trim().to_owned()));
        }
        if cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn checked(
        &self,
        action: &'static str,
        script: &str,
        cancel: &CancelToken,
    ) -> Result<String, Error> {
        match self.adb.shell(script, cancel)? {
            (0, said) => Ok(said),
            (claim::TAKEN, _) => Err(Error::Busy { serial: self.adb.serial.clone() }),
            (_, said) => Err(Error::Failed { action, reason: said.trim().to_owned() }),
        }
    }

    fn release(&mut self, claim: &Claim) -> Result<(), Error> {
        claim.remove_lock();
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
        let mirror = self.layout.mirror(&self.adb.mark)?;
        if self.abandoned_claim()?.is_some() {
            (self.on_notice)(Notice::Recovered);
        }
        self.claim_and_tune(&claim::clearing(), cancel)?;
        self.adb.push(&mirror.path().join(&self.adb.mark), &format!("{FOLDER}/"), cancel)?;
        // A push from Windows has no run bits to keep.
        let chmod = self
            .layout
            .programs()
            .fold("chmod 755".to_owned(), |line, it| line + " " + &quoted(it));
        self.checked(
            "push the files",
            &format!("{}; {chmod}", claim::unpacking(&self.adb.mark)),
            cancel,
        )
        .map(drop)
    }

    fn try_run(&mut self, invocation: &Invocation, cancel: &CancelToken) -> Result<Output, Error> {
        let unstaged = || Error::Failed {
            action: "run",
            reason: format!("{} was not staged", invocation.program.display()),
        };
        let program = self.layout.program(&invocation.program).ok_or_else(unstaged)?;
        let args = invocation
            .args
            .iter()
            .map(|arg| self.layout.file(arg.as_ref()).map_or(quoted(arg), quoted));
        let line = iter::once(quoted(program)).chain(args).collect::<Vec<_>>().join(" ");
        let folder = quoted(
            invocation.folder.as_ref().map_or(FOLDER.to_owned(), |it| self.layout.folder(it)),
        );
        let mut loss = Loss::During;
        for _ in 0..TRIES {
            cooling::wait(&self.adb, &mut self.options, &mut self.on_notice, cancel)?;
            if self.adb.was_away.get() {
                // It may have restarted, and so lost its root and its tuning.
                self.survey = Survey::of(&self.adb, cancel)?;
                self.claim_and_tune("true", cancel)?;
                (self.on_notice)(Notice::Returned);
            }
            let steps = [
                Some(benchmark::checking_claim(&self.adb.mark)),
                self.survey.checking_boot(),
                Some(format!("mkdir -p {folder}; cd {folder} || exit")),
                self.logcats.is_some().then(|| logcat::CLEARING.to_owned()),
                self.survey.is_root.then(|| "sync; echo 3 >/proc/sys/vm/drop_caches".to_owned()),
            ];
            let set_up = steps.into_iter().flatten().collect::<Vec<_>>().join("; ");
            match (Benchmark { set_up, line: line.clone(), invocation }).run(&self.adb, cancel)? {
                Ok(output) => {
                    self.adb.renew_patience();
                    let logcats = self.logcats.as_mut().filter(|_| !cancel.is_cancelled());
                    if let Some(Err(reason)) = logcats.map(|it| it.save(&self.adb, cancel)) {
                        (self.on_notice)(Notice::NoLogcat(reason));
                    }
                    return Ok(output);
                }
                Err(own) => loss = own,
            }
            self.adb.await_return(cancel)?;
        }
        Err(match loss {
            Loss::Before(reason) => Error::Failed { action: "start the benchmark", reason },
            Loss::During => Error::Failed {
                action: "finish the benchmark",
                reason: format!("lost the device {} in each of {TRIES} tries", self.adb.serial),
            },
        })
    }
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

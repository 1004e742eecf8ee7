//! One build, and whether it did what its flags asked.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use pgo::{Binary, Function, Instrumentation, Profile};
use supervise::{Activity, Ending};

use crate::complaints::Complaints;
use crate::cycle::Cycle;
use crate::{Error, Event, Phase, Step, flags};

const LAST_LINES: usize = 20;
/// The share of the counts that a compiler may ignore with just a warning.
const MOST_IGNORED: f64 = 0.1;
const RENAMED: &str = "most functions have other symbols than in the instrumented build. \
    Both builds need the same rustc, features and -C metadata";
const SAME_CODE: &str = "the machine code is the same as the baseline's. \
    The flags may not reach the compiler, or optimisation may be off";

pub(crate) struct Built {
    pub(crate) binary: Binary,
    complaints: Complaints,
    log: PathBuf,
}

impl Cycle<'_> {
    pub(crate) fn build(&mut self, phase: Phase, profile: &Path) -> Result<Built, Error> {
        let (plan, flags) = (self.plan, flags::of(self.plan.compiler, phase, profile));
        (self.on_event)(Event::Starting(Step::Build(phase)));
        let mut invocation =
            self.options.invocation(&plan.build.words(&plan.binary, &flags), &plan.folder)?;
        invocation.env = flags::variables(plan, self.options, phase, &flags, &self.rustflags);
        // Tools that the build makes and runs are instrumented too, and their counts are no training.
        let stray = tempfile::tempdir().map_err(Error::writing("a temporary folder".as_ref()))?;
        invocation
            .env
            .push(("LLVM_PROFILE_FILE".into(), Some(stray.path().join("%m.profraw").into())));
        invocation.keep_only_tail = true;

        let log = plan.work_folder.join(format!("build-{phase}.log"));
        let mut writer = BufWriter::new(File::create(&log).map_err(Error::writing(&log))?);
        let (mut complaints, mut last_lines, mut written) =
            (Complaints::default(), VecDeque::new(), Ok(()));
        let output = supervise::run_by_lines(&invocation, self.cancel, |line| {
            if let Activity::Stdout(bytes) | Activity::Stderr(bytes) = line {
                if written.is_ok() {
                    written = writer.write_all(bytes);
                }
                let text =
                    anstream::adapter::strip_str(&String::from_utf8_lossy(bytes)).to_string();
                complaints.hear(&text);
                last_lines.push_back(text.trim_end().to_owned());
                last_lines.drain(..last_lines.len().saturating_sub(LAST_LINES));
            }
            (self.on_event)(Event::Running(line));
        })?;
        written.and_then(|()| writer.flush()).map_err(Error::writing(&log))?;
        match output.ending {
            _ if self.cancel.is_cancelled() => Err(Error::Interrupted),
            Ending::Exited(0) => Ok(Built { binary: Binary::read(&plan.binary)?, complaints, log }),
            ending => Err(Error::Build {
                phase,
                ending,
                log,
                last_lines: Vec::from(last_lines).join("\n"),
            }),
        }
    }
}

impl Built {
    pub(crate) fn check_instrumentation(&self, phase: Phase) -> Result<(), Error> {
        let sign = match (phase, self.binary.instrumentation()) {
            (Phase::Instrumented, Instrumentation::None) => "it is not instrumented",
            (Phase::Instrumented, _) => return Ok(self.binary.check_trainable().map(drop)?),
            (_, Instrumentation::None) => return Ok(()),
            _ => "it is still instrumented",
        };
        Err(Error::NotRebuilt { phase, binary: self.binary.path().to_owned(), sign })
    }

    /// Returns a warning, if a little of the profile went unused.
    pub(crate) fn check_use_of(
        &self,
        profile: Option<&Profile>,
        baseline: &Binary,
    ) -> Result<Option<String>, Error> {
        let fail = |sign| Err(Error::Ignored { sign, log: self.log.clone() });
        if let Some(line) = &self.complaints.of_the_whole {
            return fail(format!("it said `{line}`"));
        }
        if profile.is_some_and(|profile| profile.is_renamed_in(&self.binary)) {
            return fail(RENAMED.to_owned());
        }
        let [sure, unsure] = profile.map_or([None, None], |profile| {
            self.complaints
                .ignored(profile, &self.binary)
                .map(|ignored| Loss::of(profile, &ignored))
        });
        let same_sources = "Both builds need the same sources, flags and spelling of paths";
        let sure = sure.map(|Loss { share, phrase }| (share, format!("{phrase}. {same_sources}")));
        let unsure =
            unsure.filter(|loss| loss.share > MOST_IGNORED).map(|Loss { phrase, .. }| {
                let log = self.log.display();
                format!(
                    "{phrase}, unless the compiler meant another program of the build; see {log}"
                )
            });
        match sure {
            Some((share, sign)) if share > MOST_IGNORED => fail(sign),
            _ if self.binary.has_code_of(baseline) => fail(SAME_CODE.to_owned()),
            _ => Ok(unsure.or(sure.map(|(_, warning)| warning))),
        }
    }
}

/// The part of a profile that a compiler did not use.
struct Loss {
    share: f64,
    phrase: String,
}

impl Loss {
    fn of(profile: &Profile, ignored: &[&Function]) -> Option<Self> {
        let counts: u128 = ignored.iter().map(|function| function.total()).sum();
        let (share, example) =
            (counts as f64 / profile.total() as f64, ignored.first()?.display_name());
        let percent = 100.0 * share;
        let phrase = format!(
            "{percent:.1}% of the counts, such as those of {example}, no longer fit the code"
        );
        Some(Self { share, phrase })
    }
}

//! What a session says of its programs: by its system trace, or else through the explorer.

use supervise::CancelToken;

use super::device::Reading;
use super::executions::Executions;
use super::explained::Asker;
use super::measure::{Evidence, Measure, Subject};
use crate::neff::program_named;
use crate::ntff::Unreadable;
use crate::ntrace::{self, SystemTrace};
use crate::trace_name::split_digits;
use crate::{Problem, Run, Session, Severity, explorer};

pub(super) struct Sessions<'a> {
    pub(super) run: &'a Run,
    pub(super) originals: &'a [usize],
    pub(super) asker: Option<Asker<'a>>,
    pub(super) cancel: &'a CancelToken,
}

impl Sessions<'_> {
    pub(super) fn measure<'a>(
        &self,
        session: &'a Session,
        problems: &mut Vec<Problem>,
    ) -> Vec<Measure<'a>> {
        let read =
            SystemTrace::of(session).map(|trace| self.by_system_trace(session, &trace?, problems));
        let reason = match read {
            Some(Ok(measures)) if !measures.is_empty() || session.traces.is_empty() => {
                return measures;
            }
            Some(Ok(_)) => "its system trace has no executions".to_owned(),
            None => "it has no system trace".to_owned(),
            Some(Err(damage @ Unreadable::Io(_))) => {
                let path = session.folder.join(ntrace::RECORDS_FILE);
                problems.push(Severity::Error.at(&path, damage.to_string()));
                return Vec::new();
            }
            Some(Err(unknown)) => format!("its system trace cannot be used, as {unknown}"),
        };
        if session.traces.is_empty() {
            problems.push(Severity::Warning.at(&session.folder, reason));
            return Vec::new();
        }
        self.by_explorer(session).unwrap_or_else(|failure| {
            let message = format!("the session has no summary: {reason}, and {failure}");
            problems.push(Severity::Error.at(&session.folder, message));
            Vec::new()
        })
    }

    fn by_system_trace<'a>(
        &self,
        session: &'a Session,
        trace: &SystemTrace,
        problems: &mut Vec<Problem>,
    ) -> Result<Vec<Measure<'a>>, Unreadable> {
        let found = ntrace::executions_in(trace, self.cancel)?;
        // The search has already told of those that `trace_info.pb` owns up to.
        if found.dropped > trace.info.dropped() {
            problems.push(Severity::Warning.at(trace.path, ntrace::dropped_message(found.dropped)));
        }
        for core in found.cores.iter().filter(|core| core.unended > 0) {
            let message =
                format!("an execution on core {} never ended, so the job may have hung", core.core);
            problems.push(Severity::Warning.at(trace.path, message));
        }
        if found.unnamed > 0 {
            let message =
                format!("no record names the program of {} of its executions", found.unnamed);
            problems.push(Severity::Warning.at(trace.path, message));
        }
        let measure = |core: ntrace::CoreExecutions| {
            let executions = Executions::of(&core.nanoseconds, core.unended)?;
            Some(Measure {
                subject: self.subject_of(session, core.model, trace.info.models.get(&core.model)),
                worker: session.system[0].worker.as_deref(),
                rank: Some(core.core),
                evidence: Evidence::System {
                    executions,
                    instance_type: trace.info.instance_type.clone(),
                },
            })
        };
        Ok(found.cores.into_iter().filter_map(measure).collect())
    }

    /// The runtime names a NEFF for its model's id. vLLM's are known by the path that they were made at.
    fn subject_of(&self, session: &Session, model: u64, path: Option<&String>) -> Subject {
        let neffs = &self.run.neffs;
        let stem = format!("neff_{model}");
        let has_id = |&index: &usize| {
            let own = neffs[index].file.stem();
            split_digits(&own, "_vnc_").map_or(&*own, |(rest, _)| rest) == stem
        };
        let has_path = |index: &usize| {
            let neff = &neffs[*index];
            let is_named = |path: &String| {
                neff.header.as_ref().is_some_and(|header| header.name == path.as_bytes())
                    || path.rsplit('/').next() == Some(&neff.file.name())
            };
            path.is_some_and(is_named)
        };
        let mut by_path = Vec::from_iter(session.neffs.iter().copied().filter(has_path));
        by_path.dedup_by_key(|index| self.originals[*index]);
        let only_by_path = by_path.first().copied().filter(|_| by_path.len() == 1);
        let found =
            session.neffs.iter().copied().find(has_id).or_else(|| (0..neffs.len()).find(has_id));
        match found.or(only_by_path) {
            Some(index) => Subject::Neff(self.originals[index]),
            None => {
                let name = path.and_then(|path| program_named(path.as_bytes()));
                Subject::Absent(name.unwrap_or_else(|| stem.clone()), stem)
            }
        }
    }

    /// The explorer's keys do not say which NEFF each entry is of, so they are the names.
    fn by_explorer<'a>(&self, session: &'a Session) -> Result<Vec<Measure<'a>>, String> {
        let asker = self.asker.ok_or("only AWS's explorer reads a session's device traces")?;
        let entries = asker.ask(explorer::folder_args(&session.folder), self.cancel)?;
        let measures = entries.into_iter().map(|entry| Measure {
            subject: Subject::Absent(entry.key.clone(), entry.key.clone()),
            worker: session.traces[0].worker.as_deref(),
            rank: None,
            evidence: Evidence::Device {
                readings: vec![Reading::from(entry)],
                is_replay: false,
                is_cold: false,
            },
        });
        Ok(measures.collect())
    }
}

//! The fifth stage, and the one place that names culprits.
//!
//! The other files here each form suspicions from one kind of root, with any doubt about them. A
//! rank is a culprit only if no doubt is left: it is at fault under every reading of the evidence.

mod cycles;
mod idle;
mod logged;
mod motion;
mod quiet;
mod scene;
mod sides;
mod sources;
mod stalls;
mod suspicion;
mod undumped;
mod unseen;

use rustc_hash::FxHashSet;

pub(crate) use self::logged::Logged;
use self::motion::{is_running, may_be_running};
use self::scene::Scene;
pub(crate) use self::suspicion::{Case, Doubt, Suspicion};
use crate::graph::Graph;
use crate::model::{Job, Rank, State};
use crate::program::{Disagreement, Late, Slow};

/// What the earlier stages found.
pub(crate) struct Facts<'a> {
    pub(crate) disagreements: Vec<Disagreement<'a>>,
    pub(crate) late: Vec<Late<'a>>,
    pub(crate) slow: Vec<Slow<'a>>,
    pub(crate) graph: Graph<'a>,
}

pub(crate) struct Ruling<'a, 'b> {
    /// Those without a doubt first.
    pub(crate) suspicions: Vec<Suspicion<'a, 'b>>,
    /// Sorted.
    pub(crate) culprits: Vec<Rank>,
    /// The likeliest first.
    pub(crate) candidates: Vec<Rank>,
    /// Whether the dumps show a job that was making progress, and no wait that this leaves open.
    pub(crate) is_running: bool,
}

pub(crate) fn rule<'a, 'b>(job: &'a Job, facts: &'b Facts<'a>) -> Ruling<'a, 'b> {
    let (mut suspicions, mut is_running) =
        if job.dumps.is_empty() { (Vec::new(), false) } else { of_dumps(job, facts) };
    if let Some(log) = &job.log {
        let of_log = logged::suspect(job, log);
        is_running &= !log.has_trouble();
        suspicions =
            if job.dumps.is_empty() { of_log } else { sources::join(job, log, suspicions, of_log) };
    }

    suspicions.sort_by_key(|suspicion| suspicion.doubt.is_some());
    if let Some(first) = suspicions.first_mut() {
        first.others.extend(may_have_crashed_there(first));
    }
    let certain = suspicions.iter().filter(|suspicion| suspicion.doubt.is_none());
    let mut culprits: Vec<Rank> = certain.flat_map(|suspicion| suspicion.ranks.clone()).collect();
    culprits.sort_unstable();
    culprits.dedup();
    let candidates = candidates(&suspicions, &culprits);
    Ruling { suspicions, culprits, candidates, is_running }
}

/// Also says whether the job was running.
fn of_dumps<'a, 'b>(job: &'a Job, facts: &'b Facts<'a>) -> (Vec<Suspicion<'a, 'b>>, bool) {
    let scene = Scene::new(job, &facts.graph);
    let mut suspicions = disagreements(&scene, &facts.disagreements);
    suspicions.extend(late_arrivals(&scene, &facts.late));

    let mut of_waits = idle::suspect(&scene);
    of_waits.extend(stalls::suspect(&scene));
    of_waits.extend(cycles::suspect(&scene));
    let is_running = is_running(&scene, &of_waits);
    if !is_running {
        let of_waits = beside_causes(&scene, of_waits, &suspicions);
        // The waits for a rank whose recorder is off say nothing more.
        let blank = scene.graph.outdated.iter().filter(|early| early.is_blank);
        let blank: FxHashSet<Rank> = blank.map(|early| early.rank).collect();
        let is_blank = |rank: &Rank| blank.contains(rank);
        suspicions.extend(of_waits.into_iter().filter(|it| !it.ranks.iter().all(is_blank)));
        suspicions.extend(outdated(&scene));
    }
    if suspicions.is_empty() && !is_running {
        suspicions.extend(quiet::suspect(&scene));
    }
    if suspicions.is_empty() {
        suspicions.extend(facts.slow.iter().map(slow));
    }
    (suspicions.into_iter().map(|it| motion::doubted_if_moving(job, it)).collect(), is_running)
}

fn candidates(suspicions: &[Suspicion], culprits: &[Rank]) -> Vec<Rank> {
    let mut seen: FxHashSet<Rank> = culprits.iter().copied().collect();
    let suspects =
        suspicions.iter().flat_map(|suspicion| suspicion.likeliest.iter().chain(&suspicion.ranks));
    let others = suspicions.iter().flat_map(|suspicion| &suspicion.others);
    suspects.chain(others).copied().filter(|&rank| seen.insert(rank)).collect()
}

/// A wrong call can crash the rank that makes it, and an operation that lacks one rank may lack
/// others. So its members that left no dump may be at fault as well.
fn may_have_crashed_there(suspicion: &Suspicion) -> Vec<Rank> {
    let entry = match suspicion.case {
        Case::Disagreement { found, .. } if found.is_live => found.sides[0][0],
        Case::Idle(wait) if suspicion.doubt.is_some() && wait.entry.is_collective() => wait.entry,
        _ => return Vec::new(),
    };
    sides::undumped_members(entry)
}

/// A rank that is plainly odd in one group settles a tie in another.
fn disagreements<'a, 'b>(
    scene: &Scene<'a, 'b>,
    found: &'b [Disagreement<'a>],
) -> Vec<Suspicion<'a, 'b>> {
    let judge = |named: &[Rank]| -> Vec<Suspicion<'a, 'b>> {
        found.iter().map(|found| sides::suspect(found, &scene.precedent, named)).collect()
    };
    let certain = judge(&[]).into_iter().filter(|suspicion| suspicion.doubt.is_none());
    judge(&certain.flat_map(|suspicion| suspicion.ranks).collect::<Vec<_>>())
}

fn late_arrivals<'a, 'b>(scene: &Scene<'a, 'b>, found: &'b [Late<'a>]) -> Vec<Suspicion<'a, 'b>> {
    let suspect = |late: &'b Late<'a>| {
        let suspicion = Suspicion::new(Case::Late(late), [late.entry.rank()]);
        // It may have spent the time in a wait that timed out, and that looks finished.
        let before = &late.entry.dump.records[late.entry.index - 1];
        let may_have_waited = before.state == State::Retired && found.len() > 1;
        let are_most_late = 2 * found.len() > scene.job.dumps.len();
        if may_have_waited || are_most_late {
            suspicion.doubted(Doubt::UnseenWait, [])
        } else {
            suspicion
        }
    };
    found.iter().map(suspect).collect()
}

fn slow<'a, 'b>(slow: &'b Slow<'a>) -> Suspicion<'a, 'b> {
    let suspicion = Suspicion::new(Case::Slow(slow), [slow.entry.rank()]);
    if slow.may_wait_unseen {
        suspicion.doubted(Doubt::UnseenWait, [])
    } else if slow.depends_on_clocks {
        suspicion.doubted(Doubt::Clocks, [])
    } else {
        suspicion
    }
}

/// After a wrong or a late call, its other members hang, fail or leave, through no fault of theirs.
fn beside_causes<'a, 'b>(
    scene: &Scene<'a, 'b>,
    mut of_waits: Vec<Suspicion<'a, 'b>>,
    causes: &[Suspicion<'a, 'b>],
) -> Vec<Suspicion<'a, 'b>> {
    let mut affected: FxHashSet<Rank> = FxHashSet::default();
    for cause in causes {
        match cause.case {
            Case::Disagreement { found, .. } if found.is_live => {
                affected.extend(&found.sides[0][0].group().members);
            }
            Case::Late(late) => affected.extend(&late.entry.group().members),
            _ => affected.extend(&cause.ranks),
        }
    }
    of_waits.retain(|suspicion| !suspicion.ranks.iter().any(|rank| affected.contains(rank)));
    let has_stopped_the_job = causes.iter().any(|cause| match cause.case {
        Case::Disagreement { found, .. } => found.is_live,
        _ => true,
    });
    let doubt = if has_stopped_the_job {
        Doubt::OtherFault
    } else if may_be_running(scene) {
        Doubt::EarlyDump
    } else {
        return of_waits;
    };
    of_waits.into_iter().map(|suspicion| suspicion.doubted(doubt, [])).collect()
}

fn outdated<'a, 'b>(scene: &Scene<'a, 'b>) -> Option<Suspicion<'a, 'b>> {
    let outdated = &scene.graph.outdated;
    let first = outdated.iter().max_by_key(|early| (early.is_blank, early.is_far))?;
    let suspicion = Suspicion::new(Case::Outdated(first), outdated.iter().map(|early| early.rank));
    Some(suspicion.doubted(Doubt::EarlyDump, [first.witness]))
}

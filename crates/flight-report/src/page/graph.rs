//! The wait graph, laid out in columns by distance from the root causes. Ranks at the same
//! distance that wait in the same kind of operation share a box.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use flight_recorder::{Diagnosis, Job, Rank, Wait, ranges};

use super::grid::calls_waited_in;

const BOX: (usize, usize) = (230, 58);
const STEP: (usize, usize) = (285, 74);
const MOST_COLUMNS: usize = 12;
const MOST_ROWS: usize = 10;

#[derive(Default)]
pub(super) struct Graph {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) boxes: Vec<Node>,
    /// SVG paths, each from a waiter to whom it waits for.
    pub(super) arrows: Vec<String>,
    pub(super) ranks_not_shown: usize,
}

pub(super) struct Node {
    pub(super) x: usize,
    pub(super) y: usize,
    pub(super) class: &'static str,
    pub(super) lines: [String; 3],
    pub(super) all_ranks: String,
}

impl Graph {
    pub(super) fn new(job: &Job, diagnosis: &Diagnosis) -> Self {
        // A log does not say whom a rank waits for.
        if job.dumps().is_empty() {
            return Self::default();
        }
        let awaited = |wait: &'_ Wait| [&wait.absent[..], &wait.behind, &wait.undumped].concat();
        let waiting_in = calls_waited_in(diagnosis);

        let mut alike: BTreeMap<(usize, &str, String, String), Vec<Rank>> = BTreeMap::new();
        let candidates: BTreeSet<Rank> = diagnosis.candidates.iter().copied().collect();
        for (rank, distance) in distances(diagnosis) {
            let class = if diagnosis.culprits.binary_search(&rank).is_ok() {
                "culprit"
            } else if candidates.contains(&rank) {
                "candidate"
            } else {
                "waiter"
            };
            let (operation, place) = match waiting_in.get(&rank) {
                Some(entry) => {
                    let call = entry.call();
                    let word = call.operation().split(' ').next().unwrap_or_default();
                    let place = match entry.group().desc.as_str() {
                        "" | "undefined" => String::new(),
                        desc => format!("of {desc}"),
                    };
                    (format!("in {word}"), place)
                }
                None if job.dump(rank).is_none() => ("no dump".to_owned(), String::new()),
                None => ("in no recorded operation".to_owned(), String::new()),
            };
            alike.entry((distance, class, operation, place)).or_default().push(rank);
        }

        let mut graph = Self::default();
        let (mut box_of, mut heights) = (HashMap::new(), [0; MOST_COLUMNS]);
        for ((column, class, operation, place), ranks) in alike {
            let Some(row) = heights.get_mut(column).filter(|row| **row < MOST_ROWS) else {
                graph.ranks_not_shown += ranks.len();
                continue;
            };
            box_of.extend(ranks.iter().map(|&rank| (rank, graph.boxes.len())));
            let (x, y, all_ranks) = (2 + column * STEP.0, 2 + *row * STEP.1, ranges(&ranks));
            let name = if ranks.len() == 1 {
                format!("rank {all_ranks}")
            } else {
                format!("{} ranks: {all_ranks}", ranks.len())
            };
            graph.boxes.push(Node {
                x,
                y,
                class,
                lines: [name, operation, place].map(fit),
                all_ranks,
            });
            (graph.width, graph.height) =
                (graph.width.max(x + STEP.0), graph.height.max(y + BOX.1 + 2));
            *row += 1;
        }

        let boxes = |ranks: &[Rank]| {
            ranks.iter().filter_map(|rank| box_of.get(rank).copied()).collect::<BTreeSet<usize>>()
        };
        let mut pairs = BTreeSet::new();
        for wait in &diagnosis.waits {
            let to = boxes(&awaited(wait));
            boxes(&wait.waiters)
                .into_iter()
                .for_each(|from| pairs.extend(to.iter().map(|&to| (from, to))));
        }
        graph.arrows = pairs
            .into_iter()
            .filter_map(|(from, to)| arrow(&graph.boxes[from], &graph.boxes[to]))
            .collect();
        graph
    }
}

/// How many waits lie between each rank and a root cause.
fn distances(diagnosis: &Diagnosis) -> BTreeMap<Rank, usize> {
    let mut waits_for: HashMap<Rank, Vec<usize>> = HashMap::new();
    for (index, wait) in diagnosis.waits.iter().enumerate() {
        wait.absent
            .iter()
            .chain(&wait.behind)
            .chain(&wait.undumped)
            .for_each(|&rank| waits_for.entry(rank).or_default().push(index));
    }
    let mut front: Vec<Rank> = [&diagnosis.culprits[..], &diagnosis.candidates].concat();
    let (mut distances, mut is_followed) = (BTreeMap::new(), vec![false; diagnosis.waits.len()]);
    for distance in (0..).take_while(|_| !diagnosis.waits.is_empty()) {
        front.retain(|&rank| *distances.entry(rank).or_insert(distance) == distance);
        let next = front.iter().filter_map(|rank| waits_for.get(rank)).flatten();
        let new = next.filter(|&&wait| !std::mem::replace(&mut is_followed[wait], true));
        front = new.flat_map(|&wait| diagnosis.waits[wait].waiters.iter().copied()).collect();
        if front.is_empty() {
            break;
        }
    }
    // The rest wait in a mismatched operation itself.
    diagnosis.waiting.iter().for_each(|&rank| _ = distances.entry(rank).or_insert(1));
    distances
}

/// Only steps toward the root, and waits among the roots, are drawn. The rest would hide them.
fn arrow(from: &Node, to: &Node) -> Option<String> {
    let (start, end, right) = (from.y + BOX.1 / 2, to.y + BOX.1 / 2, to.x + BOX.0);
    if from.x == to.x + STEP.0 {
        Some(format!(
            "M{} {start} C{1} {start} {1} {end} {right} {end}",
            from.x,
            (from.x + right) / 2
        ))
    } else if from.class != "waiter" && from.x < to.x {
        Some(format!("M{} {} L{} {}", from.x + BOX.0, start + 14, to.x, end + 14))
    } else {
        (from.class != "waiter" && from.y != to.y)
            .then(|| format!("M{right} {start} C{0} {start} {0} {end} {right} {end}", right + 30))
    }
}

fn fit(text: String) -> String {
    const LONGEST: usize = 26;
    if text.chars().count() <= LONGEST {
        text
    } else {
        text.chars().take(LONGEST - 1).chain(['…']).collect()
    }
}

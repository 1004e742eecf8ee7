//! Two looks at every rank, into a folder.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use flight_recorder::{Answer, LiveRank, LiveRecord};
use rayon::prelude::*;

use crate::http::Client;
use crate::{Error, Options, Worker};

const MOST_AT_ONCE: usize = 256;

/// How far a fetch has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fetching {
    /// The looks that are over.
    pub done: usize,
    /// Two for each rank.
    pub total: usize,
}

/// Writes each rank's dump and stacks into `folder`, which must be new or empty. `on_progress` is
/// called from any thread.
pub fn fetch(
    workers: &[Worker],
    folder: &Path,
    options: &Options,
    on_progress: impl Fn(Fetching) + Sync,
) -> Result<(), Error> {
    if folder.read_dir().is_ok_and(|mut files| files.next().is_some()) {
        return Err(Error::NotEmpty(folder.to_owned()));
    }
    let earlier_folder = folder.join(LiveRecord::EARLIER_FOLDER);
    fs::create_dir_all(&earlier_folder)
        .map_err(|cause| Error::Write { path: folder.to_owned(), cause })?;
    let threads = rayon::ThreadPoolBuilder::new().num_threads(workers.len().clamp(1, MOST_AT_ONCE));
    let threads = threads.build().map_err(|error| Error::Threads(error.to_string()))?;
    let (client, done) = (Client::new(options.timeout), AtomicUsize::new(0));
    let look_at_all = |folder: &Path, earlier: &[LiveRank]| -> Result<Vec<LiveRank>, Error> {
        let look = |(place, worker)| {
            let answers = look(&client, worker, folder, earlier.get(place));
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            on_progress(Fetching { done, total: 2 * workers.len() });
            answers
        };
        threads.install(|| workers.par_iter().with_max_len(1).enumerate().map(look).collect())
    };

    let earlier = look_at_all(&earlier_folder, &[])?;
    if earlier.iter().all(|rank| rank.dump != Answer::Given) {
        _ = fs::remove_dir_all(earlier_folder);
        let address = workers.first().map(|worker| worker.address.to_string()).unwrap_or_default();
        let reason = earlier.first().map_or(Answer::Unreachable, |rank| rank.dump).reason();
        return Err(Error::NoAnswer { address, reason });
    }
    std::thread::sleep(options.interval);
    let taken_at = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let record = LiveRecord::new(options.interval, taken_at, look_at_all(folder, &earlier)?);
    let text = serde_json::to_vec_pretty(&record).expect("it is plain data");
    write(&folder.join(LiveRecord::FILE), &text)
}

fn look(
    client: &Client,
    worker: &Worker,
    folder: &Path,
    earlier: Option<&LiveRank>,
) -> Result<LiveRank, Error> {
    let rank = worker.rank;
    // While a rank holds the GIL, each request for stacks ties up one of its server's few threads.
    let holds_gil =
        earlier.is_some_and(|it| (it.dump, it.stacks) == (Answer::Given, Answer::TimedOut));
    let stacks = if holds_gil {
        Err(Answer::TimedOut)
    } else {
        client.handler(&worker.address, "dump_traceback")
    };
    let dump = dump(client, worker, stacks.is_ok());
    if let Ok(text) = &stacks {
        write(&folder.join(format!("rank_{rank}_py_traceback")), text)?;
    }
    if let Ok((bytes, extension)) = &dump {
        write(&folder.join(format!("rank_{rank}.{extension}")), bytes)?;
    }
    let [dump, stacks] = [dump.err(), stacks.err()].map(|answer| answer.unwrap_or(Answer::Given));
    Ok(LiveRank::new(rank, worker.address.host.clone(), dump, stacks))
}

/// NCCL has a recorder of its own. The stacks of its entries need the GIL.
fn dump(
    client: &Client,
    worker: &Worker,
    with_stacks: bool,
) -> Result<(Vec<u8>, &'static str), Answer> {
    let of_nccl = format!("dump_nccl_trace_pickle?includestacktraces={with_stacks}");
    let lists_a_group = |bytes: &[u8]| memchr::memmem::find(bytes, b"ranks").is_some();
    match client.handler(&worker.address, &of_nccl) {
        Ok(bytes) if lists_a_group(&bytes) => Ok((bytes, "pkl")),
        Ok(_) | Err(Answer::Failed) => {
            Ok((client.handler(&worker.address, "fr_trace_json")?, "json"))
        }
        Err(answer) => Err(answer),
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    fs::write(path, bytes).map_err(|cause| Error::Write { path: path.to_owned(), cause })
}

//! Where each rank's worker server is.

use std::time::Duration;

use flight_recorder::Rank;

use crate::http::Client;
use crate::store::Store;
use crate::{Address, Error, Options};

/// Ranks are looked up so many at a time, until none of them is there.
const BATCH: u32 = 256;
const MOST_RANKS: u32 = 1 << 20;
const DEBUG_SERVERS_PORT: u16 = 25999;
/// The debug server itself waits a minute for a rank that does not answer.
const DEBUG_SERVERS_WAIT: Duration = Duration::from_secs(60);

/// A rank's server.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Worker {
    /// Whose it is.
    pub rank: Rank,
    /// Where it is.
    pub address: Address,
}

/// One address may be the job's store, its debug server or a worker server. Several are the
/// worker servers of ranks 0, 1 and so on.
pub fn find_workers(addresses: &[String], options: &Options) -> Result<Vec<Worker>, Error> {
    let parse = |text: &String| Address::parse(text).ok_or_else(|| Error::Address(text.clone()));
    let parsed: Vec<Address> = addresses.iter().map(parse).collect::<Result<_, _>>()?;
    let in_order =
        || (0..).zip(&parsed).map(|(rank, it)| Worker { rank: Rank(rank), address: it.clone() });
    let [address] = &parsed[..] else { return Ok(in_order().collect()) };

    let unreachable = |cause| Error::Unreachable { address: address.clone(), cause };
    // The debug server would write a store's greeting into the job's log.
    let is_http = address.port == DEBUG_SERVERS_PORT || addresses[0].starts_with("http://");
    if !is_http
        && let Some(store) = Store::connect(address, options.timeout).map_err(unreachable)?
    {
        let workers = from_store(store).map_err(unreachable)?;
        return if workers.is_empty() {
            Err(Error::NoDebugServer(address.clone()))
        } else {
            Ok(workers)
        };
    }
    if Client::new(options.timeout).handler(address, "ping").is_ok_and(|answer| answer == b"pong") {
        return Ok(in_order().collect());
    }
    // Of the debug server's pages, this one asks least of the ranks.
    let page = Client::new(options.timeout + DEBUG_SERVERS_WAIT).page(address, "wait_counters");
    let workers = from_page(&String::from_utf8_lossy(&page.unwrap_or_default()));
    if workers.is_empty() { Err(Error::NotAJob(address.clone())) } else { Ok(workers) }
}

fn from_store(mut store: Store) -> std::io::Result<Vec<Worker>> {
    let mut workers = Vec::new();
    for first in (0..MOST_RANKS).step_by(BATCH as usize) {
        let keys =
            Vec::from_iter((first..first + BATCH).map(|rank| format!("debug_server/rank{rank}")));
        let known = workers.len();
        for (rank, value) in (first..).zip(store.get(&keys)?) {
            let address = value.as_deref().and_then(Address::parse);
            workers.extend(address.map(|address| Worker { rank: Rank(rank), address }));
        }
        if workers.len() == known {
            break;
        }
    }
    Ok(workers)
}

/// Each rank has a heading, as in `<h2>Rank 3: http://node1:41231/handler/...</h2>`.
fn from_page(page: &str) -> Vec<Worker> {
    let worker = |heading: &str| {
        let (rank, rest) = heading.split_once(": ")?;
        let rank = rank.parse().ok().filter(|&rank| rank < MOST_RANKS)?;
        Some(Worker { rank: Rank(rank), address: Address::parse(rest)? })
    };
    page.split("<h2>Rank ").skip(1).filter_map(worker).collect()
}

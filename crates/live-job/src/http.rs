//! Requests to PyTorch's servers.

use std::io::ErrorKind;
use std::time::Duration;

use flight_recorder::Answer;
use ureq::{Agent, Error};

use crate::Address;

const LARGEST_ANSWER: u64 = 256 << 20;

pub(crate) struct Client(Agent);

impl Client {
    pub(crate) fn new(timeout: Duration) -> Self {
        // A cluster's proxy is for the outside, and a job has no reason to send us elsewhere.
        let config = Agent::config_builder().proxy(None).max_redirects(0).max_idle_connections(0);
        Self(config.timeout_global(Some(timeout)).build().into())
    }

    /// A worker's handlers take a POST, also those that only read.
    pub(crate) fn handler(&self, worker: &Address, name: &str) -> Result<Vec<u8>, Answer> {
        body(self.0.post(format!("http://{worker}/handler/{name}")).send(""))
    }

    pub(crate) fn page(&self, server: &Address, path: &str) -> Result<Vec<u8>, Answer> {
        body(self.0.get(format!("http://{server}/{path}")).call())
    }
}

fn body(response: Result<ureq::http::Response<ureq::Body>, Error>) -> Result<Vec<u8>, Answer> {
    let body = response
        .and_then(|it| it.into_body().into_with_config().limit(LARGEST_ANSWER).read_to_vec());
    body.map_err(|error| match error {
        Error::Timeout(ureq::Timeout::Resolve) => Answer::Unreachable,
        Error::Timeout(_) => Answer::TimedOut,
        Error::Io(error) => match error.kind() {
            ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset => Answer::Refused,
            ErrorKind::TimedOut | ErrorKind::WouldBlock | ErrorKind::HostUnreachable => {
                Answer::TimedOut
            }
            _ => Answer::Unreachable,
        },
        Error::HostNotFound | Error::ConnectionFailed => Answer::Unreachable,
        _ => Answer::Failed,
    })
}

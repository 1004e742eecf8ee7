//! A server, as a plan describes it.

use std::fmt;

use schemars::JsonSchema;
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use supervise::StopSignal;

use super::Command;

/// What runs while a load does. In its commands and the load's, `{port}` is a free TCP port.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Server {
    /// It must stay in the foreground.
    pub command: Command,
    /// What shows that it takes requests. Without it, `{port}` must accept a connection.
    pub ready: Option<Ready>,
    /// What makes it exit.
    pub stop: Stop,
}

/// A sign that a server takes requests.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(untagged)]
#[non_exhaustive]
pub enum Ready {
    /// This TCP port accepts a connection.
    Port(#[schemars(range(min = 1))] u16),
    /// This command exits with 0.
    Command(Command),
}

/// A way to make a server exit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Stop {
    /// All its processes get this signal.
    Signal(StopSignal),
    /// This command runs.
    Command(Command),
}

impl Server {
    /// The error follows the name of the plan's entry.
    pub(super) fn of_keys(
        command: Option<Command>,
        ready: Option<Ready>,
        stop: Option<Command>,
    ) -> Result<Option<Self>, &'static str> {
        let Some(command) = command else {
            let has_strays = ready.is_some() || stop.is_some();
            return if has_strays {
                Err("has `ready` or `stop`, but no `server`")
            } else {
                Ok(None)
            };
        };
        let has_empty_ready = matches!(&ready, Some(Ready::Command(ready)) if ready.is_empty());
        if command.is_empty() || has_empty_ready || stop.as_ref().is_some_and(Command::is_empty) {
            return Err("has an empty `server`, `ready` or `stop`");
        } else if ready.is_none() && !command.names_port() {
            return Err(
                "needs {port} in its `server`, or else `ready`: the server's port, or a command that succeeds once it takes requests",
            );
        }
        let stop = match (stop.as_ref().map(Command::to_string).as_deref(), stop) {
            (Some("SIGINT"), _) => Stop::Signal(StopSignal::Interrupt),
            (Some("SIGQUIT"), _) => Stop::Signal(StopSignal::Quit),
            (Some("SIGTERM"), _) | (_, None) => Stop::Signal(StopSignal::Terminate),
            (_, Some(command)) => Stop::Command(command),
        };
        Ok(Some(Self { command, ready, stop }))
    }
}

impl<'de> Deserialize<'de> for Ready {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PortOrCommand)
    }
}

struct PortOrCommand;

impl<'de> Visitor<'de> for PortOrCommand {
    type Value = Ready;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a port from 1 to 65535, or a command")
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Ready, E> {
        let port = u16::try_from(number).ok().filter(|&port| port > 0);
        port.map(Ready::Port)
            .ok_or_else(|| E::invalid_value(de::Unexpected::Unsigned(number), &self))
    }

    fn visit_str<E: de::Error>(self, line: &str) -> Result<Ready, E> {
        match line.parse() {
            Ok(number) => self.visit_u64(number),
            Err(_) => Ok(Ready::Command(Command::Line(line.to_owned()))),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, words: A) -> Result<Ready, A::Error> {
        Command::deserialize(de::value::SeqAccessDeserializer::new(words)).map(Ready::Command)
    }
}

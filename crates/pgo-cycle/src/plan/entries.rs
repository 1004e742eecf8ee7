//! A plan's workloads and its verification, as they are written.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};
use std::time::Duration;

use result_compare::Direction;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trace_extract::Pattern;

use super::{Command, Figure, Ready, Server, TIMEOUT, Verify, Work, Workload};

/// Something to train on.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a workload, in braces")]
#[schemars(transform = command_or_suite)]
pub(super) struct Training {
    name: Option<String>,
    command: Option<Command>,
    /// A run-perf suite, whose engine is the binary.
    suite: Option<PathBuf>,
    /// Picks the suite's runnables.
    filter: Option<String>,
    /// A server that runs while `command` puts a load on it. In both, `{port}` is a free port.
    server: Option<Command>,
    /// The server's port, or a command that succeeds once it takes requests: `{port}` by default.
    ready: Option<Ready>,
    /// `SIGTERM`, `SIGINT`, `SIGQUIT`, or a command that makes the server exit.
    stop: Option<Command>,
    /// A pattern whose first group is the number to measure, in place of the command's time.
    figure: Option<String>,
    /// Which way the figure is better.
    better: Option<Better>,
    /// What its counts are multiplied by, or with balance its share.
    #[schemars(with = "Option<u32>", range(min = 1, max = u32::MAX), extend("default" = 1))]
    weight: Option<f64>,
    /// Seconds for each command.
    #[schemars(extend("exclusiveMinimum" = 0, "default" = TIMEOUT.as_secs()))]
    timeout: Option<f64>,
    /// Whether its processes add to one file.
    #[serde(default)]
    shared_file: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a verification, in braces")]
#[schemars(transform = command_or_suite)]
pub(super) struct Measuring {
    command: Option<Command>,
    /// A run-perf suite, whose engine is the binary.
    suite: Option<PathBuf>,
    /// Picks the suite's runnables.
    filter: Option<String>,
    /// A server that runs while `command` puts a load on it. In both, `{port}` is a free port.
    server: Option<Command>,
    /// The server's port, or a command that succeeds once it takes requests: `{port}` by default.
    ready: Option<Ready>,
    /// `SIGTERM`, `SIGINT`, `SIGQUIT`, or a command that makes the server exit.
    stop: Option<Command>,
    /// A pattern whose first group is the number to measure, in place of the command's time.
    figure: Option<String>,
    /// Which way the figure is better.
    better: Option<Better>,
    /// Whether to run the builds at the same time on one core.
    #[serde(default)]
    together: bool,
    /// Pairs of runs: 20, or 10 for a figure, or the suite's counts.
    #[schemars(with = "Option<u32>", range(min = 1, max = u32::MAX))]
    runs: Option<f64>,
    /// Go on until the intervals are within this many percent.
    #[schemars(extend("exclusiveMinimum" = 0))]
    precision: Option<f64>,
    /// Seconds for each command.
    #[schemars(extend("exclusiveMinimum" = 0, "default" = TIMEOUT.as_secs()))]
    timeout: Option<f64>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Better {
    Higher,
    Lower,
}

impl Training {
    /// Also returns the figure, which counts if this is the verification too.
    pub(super) fn into_workload(self, folder: &Path) -> Result<(Workload, Option<Figure>), String> {
        let usual_name = self
            .suite
            .as_ref()
            .map(|suite| suite.display().to_string())
            .or(self.command.as_ref().map(Command::to_string));
        let server = Server::of_keys(self.server, self.ready, self.stop)?;
        let work = work(self.command, self.suite, self.filter, server, folder)?;
        let figure = figure(self.figure, self.better, &work)?;
        let mut workload = Workload::new(self.name.or(usual_name).unwrap_or_default(), work);
        workload.weight = count("weight", self.weight)?.map_or(workload.weight, NonZeroU64::from);
        workload.timeout = seconds(self.timeout)?.unwrap_or(workload.timeout);
        workload.shared_file = self.shared_file;
        Ok((workload, figure))
    }
}

impl Measuring {
    pub(super) fn into_verify(self, folder: &Path) -> Result<Verify, String> {
        let server = Server::of_keys(self.server, self.ready, self.stop)?;
        let mut verify = Verify::new(work(self.command, self.suite, self.filter, server, folder)?);
        verify.figure = figure(self.figure, self.better, &verify.work)?;
        verify.together = self.together;
        if self.precision.is_some_and(|percent| !(percent > 0.0 && percent.is_finite())) {
            return Err("needs a `precision` in percent, above 0".to_owned());
        }
        verify.runs = count("runs", self.runs)?;
        verify.precision = self.precision.map(|percent| percent / 100.0);
        verify.timeout = seconds(self.timeout)?.unwrap_or(verify.timeout);
        Ok(verify)
    }
}

fn work(
    command: Option<Command>,
    suite: Option<PathBuf>,
    filter: Option<String>,
    server: Option<Server>,
    folder: &Path,
) -> Result<Work, &'static str> {
    match (command, suite) {
        (Some(command), None) if command.is_empty() => Err("has an empty `command`"),
        (Some(_), None) if filter.is_some() => Err("has a `filter`, which is only for a `suite`"),
        (Some(load), None) => Ok(match server {
            Some(server) => Work::Served { server, load },
            None => Work::Command(load),
        }),
        (None, _) if server.is_some() => Err("has a `server`, which needs a `command` as its load"),
        (None, Some(suite)) => Ok(Work::Suite { path: folder.join(suite), filter }),
        _ => Err("needs either a `command` or a `suite`"),
    }
}

fn figure(
    pattern: Option<String>,
    better: Option<Better>,
    work: &Work,
) -> Result<Option<Figure>, String> {
    let (pattern, direction) = match (pattern, better) {
        (None, None) => return Ok(None),
        _ if matches!(work, Work::Suite { .. }) => {
            return Err(
                "has a `figure` or `better`, but a suite has patterns of its own".to_owned()
            );
        }
        (Some(pattern), Some(Better::Higher)) => (pattern, Direction::HigherIsBetter),
        (Some(pattern), Some(Better::Lower)) => (pattern, Direction::LowerIsBetter),
        _ => {
            return Err(
                "needs both a `figure` and `better`, which is `higher` or `lower`".to_owned()
            );
        }
    };
    Pattern::new(&pattern).map_err(|error| format!("has a `figure` that is no use: {error}"))?;
    Ok(Some(Figure { pattern, direction }))
}

/// Tells an editor what [`work`] demands.
fn command_or_suite(schema: &mut schemars::Schema) {
    schema.insert("oneOf".into(), json!([{"required": ["command"]}, {"required": ["suite"]}]));
    let needs = json!({
        "filter": ["suite"],
        "server": ["command"],
        "ready": ["server"],
        "stop": ["server"],
        "figure": ["command", "better"],
        "better": ["figure"],
    });
    schema.insert("dependentRequired".into(), needs);
    let port = json!({"pattern": "\\{port\\}"});
    let names_port = json!({"properties": {"server": {"allOf": [port, {"contains": port}]}}});
    let server = json!({"anyOf": [{"required": ["ready"]}, names_port]});
    schema.insert("dependentSchemas".into(), json!({"server": server}));
}

/// Read as a float, so that 0.5 is refused and not cut to 0.
fn count(key: &str, number: Option<f64>) -> Result<Option<NonZeroU32>, String> {
    let whole = |number: f64| {
        NonZeroU32::new(number as u32).filter(|whole| f64::from(whole.get()) == number)
    };
    number
        .map(|number| {
            whole(number).ok_or_else(|| {
                format!("needs a whole number from 1 to {} for `{key}`, not {number}", u32::MAX)
            })
        })
        .transpose()
}

fn seconds(number: Option<f64>) -> Result<Option<Duration>, &'static str> {
    let time = |number| Duration::try_from_secs_f64(number).ok().filter(|time| !time.is_zero());
    number.map(|number| time(number).ok_or("needs a `timeout` in seconds, above 0")).transpose()
}

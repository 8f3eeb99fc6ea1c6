//! A shard: results as lines of JSON, which can be streamed from a worker and kept in git. See docs/store.md.

mod replay;
mod write;

use std::collections::BTreeMap;
use std::io::{self, Write};

use benchsweep_model::{Direction, Machine, Measurement, Metric, Outcome, Run, SeriesKey, Work};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
pub(crate) use write::Echo;

/// How every shard begins.
pub(crate) const MARK: &[u8] = b"{\"benchsweep\":";
const FORMAT: u32 = 1;

type Texts = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Line {
    Benchsweep(u32),
    Commit {
        id: String,
        parents: Option<Vec<String>>,
        date: Option<Timestamp>,
        subject: String,
        tags: Vec<String>,
    },
    Tip {
        branch: String,
        commit: String,
    },
    /// It comes before its points, and again whenever more is known of it.
    Run(Box<RunLine>),
    Point(Box<PointLine>),
    End {
        run: String,
        cancelled: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RunLine {
    id: String,
    /// `None` for a reference.
    commit: Option<String>,
    dirty: Option<String>,
    machine: String,
    hardware: String,
    measured_at: Option<Timestamp>,
    facts: Texts,
    context: Texts,
    definitions: Texts,
    axes: BTreeMap<String, Option<String>>,
    note: String,
    excluded: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PointLine {
    run: String,
    benchmark: String,
    params: String,
    metric: String,
    unit: String,
    direction: Direction,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    exact: bool,
    #[serde(default, skip_serializing_if = "Work::is_empty")]
    work: Work,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unfinished: bool,
    outcome: Figure,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a value, samples, or a status with its reason")]
enum Figure {
    Value(f64),
    Samples(Box<[f64]>),
    Absent { status: String, reason: Box<str> },
}

impl Line {
    pub(crate) fn run(run: &Run, axes: &BTreeMap<String, Option<String>>) -> Self {
        let Run { id, commit, dirty, machine, measured_at, environment, definitions, note, excluded, .. } = run.clone();
        let (Machine { name, hardware, .. }, facts, context) = (machine, environment.facts, environment.context);
        let axes = axes.clone();
        Self::Run(Box::new(RunLine {
            id,
            commit,
            dirty,
            machine: name,
            hardware,
            measured_at,
            facts,
            context,
            definitions,
            axes,
            note,
            excluded,
        }))
    }

    pub(crate) fn point(run: &str, measurement: &Measurement) -> Self {
        let Measurement { key: SeriesKey { benchmark, metric, params }, outcome, work, unfinished, .. } =
            measurement.clone();
        let outcome = match outcome {
            Outcome::Value(value) => Figure::Value(value),
            Outcome::Samples(samples) => Figure::Samples(samples),
            Outcome::Absent(status, reason) => Figure::Absent { status: status.name().to_owned(), reason },
        };
        let (run, params, Metric { name, unit, direction, exact, .. }) = (run.to_owned(), params.to_string(), metric);
        Self::Point(Box::new(PointLine {
            run,
            benchmark,
            params,
            metric: name,
            unit,
            direction,
            exact,
            work,
            unfinished,
            outcome,
        }))
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        out.write_all(&line)
    }
}

//! A shard: results as lines of JSON, which can be streamed from a worker and kept in git. See docs/store.md.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufRead, Read, Write};

use benchsweep_model::{
    Commit, Direction, Lineage, Machine, Measurement, Metric, Outcome, Run, RunStatus, Series, SeriesKey, Status, Work,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Error, Fault, Guest, Store};

/// How every shard begins.
pub(crate) const MARK: &[u8] = b"{\"benchsweep\":";
const FORMAT: u32 = 1;
const LONGEST_LINE: u64 = 64 << 20;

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

/// Where a store tells what it is given.
pub(crate) type Echo = Option<RefCell<Box<dyn Write + Send>>>;

impl Store {
    /// From now on, each run and finished measurement also goes to `out`, as a shard.
    pub fn echo_to(&mut self, out: impl Write + Send + 'static) -> Result<(), Error> {
        self.echo = Some(RefCell::new(Box::new(out)));
        self.tell(|| [Line::Benchsweep(FORMAT)])
    }

    pub(crate) fn tell<L: IntoIterator<Item = Line>>(&self, lines: impl FnOnce() -> L) -> Result<(), Error> {
        let Some(mut out) = self.echo.as_ref().map(RefCell::borrow_mut) else { return Ok(()) };
        let told = lines().into_iter().try_for_each(|line| line.write(&mut **out)).and_then(|()| out.flush());
        told.map_err(|error| Error::new(&self.path, error.into()))
    }

    /// Writes the chosen runs with their own commits, and the branch's tip. The outer error is the store's.
    pub fn write_shard(
        &self,
        mut out: impl Write,
        run_wanted: impl Fn(&Run) -> bool,
        series_wanted: impl Fn(&Series) -> bool,
    ) -> Result<io::Result<()>, Error> {
        let (lineage, axes) = (self.lineage(None)?, self.load(|_| false, |_| false)?.axes);
        let mut told = HashSet::new();
        let mut commit = |id: &String| {
            let Commit { id, parents, date, subject, tags, .. } =
                lineage.get(id).filter(|_| told.insert(id.clone()))?.clone();
            Some(Line::Commit { id, parents, date, subject, tags })
        };
        let tip = lineage.branch.clone().zip(lineage.tips.last());
        let head = [Some(Line::Benchsweep(FORMAT)), tip.as_ref().and_then(|(_, id)| commit(id))].into_iter().flatten();
        if let Err(error) = head
            .chain(tip.map(|(branch, id)| Line::Tip { branch, commit: id.clone() }))
            .try_for_each(|line| line.write(&mut out))
        {
            return Ok(Err(error));
        }
        let written = self.scan_stored(&run_wanted, |run, rows| {
            let rows: Vec<_> = rows.iter().filter(|(series, _)| series_wanted(series)).collect();
            if rows.is_empty() {
                return Ok(());
            }
            let own = rows.iter().filter_map(|(series, _)| axes.get_key_value(&series.key.benchmark));
            let start = Line::run(run, &own.map(|(name, axis)| (name.clone(), Some(axis.clone()))).collect());
            let points = rows.iter().map(|(series, row)| {
                let mut measurement = Measurement::new(series.key.clone(), row.outcome.clone());
                (measurement.work, measurement.unfinished) = (series.work.clone(), row.unfinished);
                Line::point(&run.id, &measurement)
            });
            let cancelled = run.status == RunStatus::Cancelled;
            let end = (cancelled || !run.interrupted).then(|| Line::End { run: run.id.clone(), cancelled });
            run.commit
                .as_ref()
                .and_then(&mut commit)
                .into_iter()
                .chain([start])
                .chain(points)
                .chain(end)
                .try_for_each(|line| line.write(&mut out))
        })?;
        Ok(written.and_then(|()| out.flush()))
    }

    fn apply(&self, line: Line, lineage: &mut Lineage) -> Result<(), Error> {
        let unsound = |what| Error::new(&self.path, Fault::Unsound(what));
        match line {
            Line::Benchsweep(FORMAT) => {}
            Line::Benchsweep(found) => return Err(Error::new(&self.path, Fault::Newer { found, known: FORMAT })),
            Line::Commit { id, parents, date, subject, tags } => {
                let mut commit = Commit::label(&id, date);
                (commit.parents, commit.subject, commit.tags) = (parents, subject, tags);
                lineage.insert(commit);
            }
            Line::Tip { branch, commit } => (lineage.branch, lineage.tips) = (Some(branch), vec![commit]),
            Line::Run(line) => {
                let mut run = Run::new(&line.id, line.commit.as_deref(), Machine::new(&line.machine, &line.hardware));
                (run.dirty, run.measured_at, run.note, run.excluded) =
                    (line.dirty, line.measured_at, line.note, line.excluded);
                (run.environment.facts, run.environment.context, run.definitions) =
                    (line.facts, line.context, line.definitions);
                self.begin_run(&run, &line.axes)?;
            }
            Line::Point(line) => {
                let line = *line;
                let mut metric = Metric::new(&line.metric, &line.unit);
                (metric.direction, metric.exact) = (line.direction, line.exact);
                let key = SeriesKey {
                    benchmark: line.benchmark,
                    metric,
                    params: line.params.parse().map_err(|_| unsound("malformed parameters"))?,
                };
                let outcome = match line.outcome {
                    Figure::Value(value) => Outcome::Value(value),
                    Figure::Samples(samples) if samples.is_empty() => return Err(unsound("a value that is no number")),
                    Figure::Samples(samples) => Outcome::Samples(samples),
                    Figure::Absent { status, reason } => {
                        Outcome::Absent(Status::named(&status).ok_or_else(|| unsound("an unknown status"))?, reason)
                    }
                };
                let mut measurement = Measurement::new(key, outcome);
                (measurement.work, measurement.unfinished) = (line.work, line.unfinished);
                self.record(&line.run, &[measurement])?;
            }
            Line::End { run, cancelled: true } => return self.cancel_run(&run),
            Line::End { run, cancelled: false } => return self.finish_run(&run).map(drop),
        }
        Ok(())
    }
}

impl Guest {
    /// Replays a shard into a store in memory. `name` is what errors call it.
    pub fn from_shard(name: &std::path::Path, mut shard: impl BufRead) -> Result<Self, Error> {
        let (store, mut lineage, mut text) = (Store::in_memory(name)?, Lineage::default(), Vec::new());
        let mut replay = || {
            for number in 1.. {
                text.clear();
                if shard
                    .by_ref()
                    .take(LONGEST_LINE)
                    .read_until(b'\n', &mut text)
                    .map_err(|error| Error::new(name, error.into()))?
                    == 0
                {
                    break;
                }
                let line =
                    serde_json::from_slice(&text).map_err(|error| Error::new(name, Fault::BadLine(number, error)))?;
                store.apply(line, &mut lineage)?;
            }
            store.save_lineage(&lineage)
        };
        replay().map_err(|error| error.in_merge_of(Some(&name.to_owned())))?;
        Ok(Self(store))
    }

    pub fn runs(&self) -> Result<Vec<(Run, crate::Tally)>, Error> {
        self.0.runs()
    }
}

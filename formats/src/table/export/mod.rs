//! Measurements out as a table: a row for each, or a column for each machine.

mod csv;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
mod wide;

use std::io::{self, Write};

use benchsweep_model::{Outcome, Params, Run, Series};
use jiff::Timestamp;
use wide::Wide;

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Encoding {
    Csv,
    Json,
    Parquet,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Layout {
    Long,
    LongWithSamples,
    Wide,
}

/// Each variant is also a column's type, for which an empty one stands.
#[derive(Clone, Debug)]
enum Cell {
    Text(String),
    Number(Option<f64>),
    Time(Option<Timestamp>),
    Flag(bool),
    Numbers(Vec<f64>),
}

/// Where rows go.
trait Sink {
    fn write(&mut self, row: Vec<Cell>) -> io::Result<()>;
    fn finish(self: Box<Self>) -> io::Result<()>;
}

fn open<'a>(
    out: Box<dyn Write + 'a>,
    encoding: Encoding,
    columns: Vec<(String, Cell)>,
) -> io::Result<Box<dyn Sink + 'a>> {
    Ok(match encoding {
        Encoding::Csv => Box::new(csv::Writer::new(out, &columns)?),
        Encoding::Json => Box::new(json::Writer::new(out, &columns)),
        #[cfg(feature = "parquet")]
        Encoding::Parquet => Box::new(parquet::Writer::new(out, columns)?),
        #[cfg(not(feature = "parquet"))]
        Encoding::Parquet => return Err(io::Error::other("this benchsweep was built without the `parquet` feature")),
    })
}

pub struct Export<'a>(State<'a>);

enum State<'a> {
    Long(Box<dyn Sink + 'a>, usize),
    /// Its columns are only known at the end.
    Wide(Box<dyn Write + 'a>, Encoding, Box<Wide>),
}

impl<'a> Export<'a> {
    pub fn new(out: impl Write + 'a, encoding: Encoding, layout: Layout) -> io::Result<Self> {
        let out = Box::new(io::BufWriter::with_capacity(1 << 16, out));
        if layout == Layout::Wide {
            return Ok(Self(State::Wide(out, encoding, Box::default())));
        }
        let (run, series) = blank();
        let mut columns = named(long_row(&run, None, &series, &Outcome::Value(0.0)));
        columns.pop_if(|_| layout == Layout::Long);
        let width = columns.len();
        Ok(Self(State::Long(open(out, encoding, columns)?, width)))
    }

    /// `date` is that of the run's commit.
    pub fn write(&mut self, run: &Run, date: Option<Timestamp>, series: &Series, outcome: &Outcome) -> io::Result<()> {
        match &mut self.0 {
            State::Long(sink, width) => sink
                .write(long_row(run, date, series, outcome).into_iter().take(*width).map(|(_, cell)| cell).collect()),
            State::Wide(.., wide) => {
                wide.add(run, date, &series.key, outcome);
                Ok(())
            }
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self.0 {
            State::Long(sink, _) => sink.finish(),
            State::Wide(out, encoding, wide) => wide.write(out, encoding),
        }
    }
}

/// What a row is made from to learn the columns, even of an empty table.
fn blank() -> (Run, Series) {
    let (machine, metric) = (benchsweep_model::Machine::default(), benchsweep_model::Metric::time());
    let key = benchsweep_model::SeriesKey { benchmark: String::new(), metric, params: Params::default() };
    (Run::new("", None, machine.clone()), Series::new(key, machine))
}

fn named<'a>(row: impl IntoIterator<Item = (&'a str, Cell)>) -> Vec<(String, Cell)> {
    row.into_iter().map(|(name, cell)| (name.to_owned(), cell)).collect()
}

fn text(text: &str) -> Cell {
    Cell::Text(text.to_owned())
}

fn pairs(params: &Params) -> Cell {
    let listed = params.to_string();
    // Reading trims a cell, which must not reach into its last value.
    Cell::Text(if listed.ends_with(char::is_whitespace) { listed + ";" } else { listed })
}

fn long_row(run: &Run, date: Option<Timestamp>, series: &Series, outcome: &Outcome) -> [(&'static str, Cell); 19] {
    let (key, metric) = (&series.key, &series.key.metric);
    [
        ("commit", text(run.commit.as_deref().unwrap_or(""))),
        ("date", Cell::Time(date)),
        ("machine", text(&run.machine.name)),
        ("benchmark", text(&key.benchmark)),
        ("params", pairs(&key.params)),
        ("metric", text(&metric.name)),
        ("unit", text(&metric.unit)),
        ("value", Cell::Number(outcome.value())),
        ("status", text(outcome.status().name())),
        ("run", text(&run.id)),
        ("measured_at", Cell::Time(run.measured_at)),
        ("direction", text(metric.direction.name())),
        ("exact", Cell::Flag(metric.exact)),
        ("dirty", Cell::Flag(run.dirty.is_some())),
        ("_reason", text(outcome.reason())),
        ("_hardware", text(&run.machine.hardware)),
        ("_kind", text(run.kind.name())),
        ("_work", pairs(&series.work.iter().map(|(kind, &amount)| (kind, amount.into())).collect())),
        (
            "_samples",
            Cell::Numbers(if let Outcome::Samples(samples) = outcome { samples.to_vec() } else { Vec::new() }),
        ),
    ]
}

use std::borrow::Cow;
use std::io::{self, Write};

use benchsweep_model::{Outcome, Run, SeriesKey};
use jiff::Timestamp;

use super::header::COLUMNS;
use super::needs_guard;

/// Writes the table form as CSV.
pub struct TableWriter<W: Write>(csv::Writer<W>);

impl<W: Write> TableWriter<W> {
    pub fn new(out: W) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(COLUMNS).map_err(io_error)?;
        Ok(Self(writer))
    }

    /// `date` is that of the run's commit.
    pub fn write(&mut self, run: &Run, date: Option<Timestamp>, key: &SeriesKey, outcome: &Outcome) -> io::Result<()> {
        let time = |time: Option<Timestamp>| time.map(|time| time.to_string()).unwrap_or_default();
        let mut params = key.params.to_string();
        // Reading trims a cell, which must not reach into its last value.
        if params.ends_with(char::is_whitespace) {
            params.push(';');
        }
        let cells: [Cow<str>; COLUMNS.len()] = [
            text(run.commit.as_deref().unwrap_or("")),
            time(date).into(),
            text(&run.machine.name),
            text(&key.benchmark),
            text(&params),
            text(&key.metric.name),
            text(&key.metric.unit),
            outcome.value().map(|value| value.to_string()).unwrap_or_default().into(),
            outcome.status().name().into(),
            text(&run.id),
            time(run.measured_at).into(),
            key.metric.direction.name().into(),
            key.metric.exact.to_string().into(),
            run.dirty.is_some().to_string().into(),
            text(outcome.reason()),
            text(&run.machine.hardware),
            run.kind.name().into(),
        ];
        self.0.write_record(cells.iter().map(|cell| cell.as_bytes())).map_err(io_error)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn text(cell: &str) -> Cow<'_, str> {
    if needs_guard(cell) { format!("'{cell}").into() } else { cell.into() }
}

/// csv's own conversion hides the kind, and a closed pipe must stay recognisable.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

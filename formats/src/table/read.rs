use std::borrow::Cow;
use std::collections::HashMap;

use benchsweep_model::{Direction, Outcome, Params, RunKind, Status, Unit, Value, excerpt};
use csv::ByteRecord;

use super::header::Header;
use super::needs_guard;
use crate::sheet::{Origin, Sheet, Subject};
use crate::{Problem, Source, cell, decode};

const ORIGIN: [&str; 8] = ["commit", "machine", "_hardware", "run", "date", "measured_at", "dirty", "_kind"];
const SUBJECT: [&str; 6] = ["benchmark", "metric", "unit", "direction", "exact", "params"];

pub(super) fn read(source: Source, sheet: &mut Sheet) -> Result<(), Problem> {
    let header = Header::find(&source.head());
    let mut header = header.ok_or_else(|| {
        Problem::new("no header with a `value` column is found", "name the column of numbers `value`")
    })?;
    header.decimal = sheet.options.decimal.or(header.decimal);
    let titles: Vec<&str> = header.titles.iter().map(|title| title.trim_start_matches('#').trim()).collect();
    sheet.note = titles.join(" ").trim().to_owned();

    let mut reader = header.reader(source.stream());
    let mut table = Table::new(&header);
    let (mut record, mut headings) = (ByteRecord::new(), ByteRecord::new());
    for index in 0.. {
        if !reader.read_byte_record(&mut record).map_err(std::io::Error::from)? {
            break;
        }
        let line = first_line(&record, reader.position().line(), index);
        if index == header.titles.len() {
            header.check().map_err(|problem| problem.at(line))?;
            headings = record.clone();
        } else if index > header.titles.len() && record != headings && !is_filler(&record, headings.len()) {
            table.row(&record, line, sheet).map_err(|problem| problem.at(line))?;
        }
    }
    Ok(())
}

/// A record's own position is where reading began, which may be at empty lines above it.
fn first_line(record: &ByteRecord, next_line: u64, index: usize) -> u32 {
    let began = record.position().map_or(1, |position| position.line());
    let inner = || record.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
    let line = if next_line > began + 1 { (next_line - 1 - inner()).max(began) } else { began };
    line.max(index as u64 + 1) as u32
}

fn is_filler(record: &ByteRecord, width: usize) -> bool {
    let is_comment = (record.as_slice().starts_with(b"#") || record.as_slice().starts_with(b"```"))
        && (record.len() < width || width == 1);
    is_comment || record.as_slice().trim_ascii().is_empty()
}

struct Table<'a> {
    header: &'a Header,
    origin_columns: Vec<usize>,
    subject_columns: Vec<usize>,
    value: usize,
    status: Option<usize>,
    // Runs and series by the bytes of their cells, so that each is parsed once however many rows it has.
    runs: HashMap<Vec<u8>, usize>,
    keys: HashMap<Vec<u8>, (u32, Unit)>,
    bytes: Vec<u8>,
}

impl<'a> Table<'a> {
    fn new(header: &'a Header) -> Self {
        let positions = |names: &[&str]| names.iter().filter_map(|name| header.position(name)).collect::<Vec<_>>();
        Self {
            header,
            origin_columns: positions(&ORIGIN),
            subject_columns: positions(&SUBJECT)
                .into_iter()
                .chain(header.parameters().map(|(index, _)| index))
                .collect(),
            value: header.position("value").unwrap_or(0),
            status: header.position("status"),
            runs: HashMap::new(),
            keys: HashMap::new(),
            bytes: Vec::new(),
        }
    }

    fn row(&mut self, record: &ByteRecord, line: u32, sheet: &mut Sheet) -> Result<(), Problem> {
        let width = self.header.names.len();
        let last_named = self.header.names.iter().rposition(|name| !name.is_empty()).unwrap_or(0);
        if record.len() <= last_named || record.iter().skip(last_named + 1).any(|extra| !extra.trim_ascii().is_empty())
        {
            let cause = format!("this row has {} cells, and the header has {width}", record.len());
            return Err(Problem::new(
                cause,
                "check that the file is whole, and that cells with a separator are in quotes",
            ));
        }
        let row = Cells { header: self.header, record };

        join(&mut self.bytes, record, &self.origin_columns);
        let run = match self.runs.get(&self.bytes) {
            Some(&run) => run,
            None => *self.runs.entry(self.bytes.clone()).or_insert(sheet.run(row.origin()?)),
        };

        let value = row.at(self.value);
        let is_blank = !value.starts_with(|c: char| c.is_ascii_digit()) && cell::is_blank(&value);
        let (number, cell_unit) = if is_blank { ("", "") } else { cell::split_unit(&value) };
        join(&mut self.bytes, record, &self.subject_columns);
        self.bytes.extend(cell_unit.as_bytes());
        let (key, unit) = match self.keys.get(&self.bytes) {
            Some(known) => known,
            None => &*self.keys.entry(self.bytes.clone()).or_insert(row.key(cell_unit, sheet)?),
        };

        let status = self.status.map(|column| row.at(column)).filter(|status| !status.is_empty());
        let status = status.map(|name| one_of(&name, Status::named, "ok, failed, timeout or skipped")).transpose()?;
        let outcome = match status.unwrap_or(Status::Ok) {
            Status::Ok if is_blank => Outcome::Absent(Status::Skipped, "the file has no value".into()),
            Status::Ok => {
                Outcome::Value(unit.to_base(cell::number(number, self.header.decimal)?.ok_or_else(|| {
                    let mark = if self.header.decimal == Some(',') { "12,5" } else { "12.5" };
                    Problem::new(
                        format!("`{}` is not a number", excerpt(&value, 40)),
                        format!("write values like {mark}, or leave them empty"),
                    )
                })?))
            }
            status => Outcome::Absent(status, row.named("_reason").unwrap_or_default().into()),
        };
        sheet.push(run, *key, outcome, line)
    }
}

fn join(bytes: &mut Vec<u8>, record: &ByteRecord, columns: &[usize]) {
    bytes.clear();
    for &column in columns {
        bytes.extend((record[column].len() as u32).to_le_bytes());
        bytes.extend(&record[column]);
    }
}

fn one_of<T>(name: &str, named: fn(&str) -> Option<T>, choices: &str) -> Result<T, Problem> {
    named(name)
        .ok_or_else(|| Problem::new(format!("`{}` is not known here", excerpt(name, 40)), format!("write {choices}")))
}

struct Cells<'a> {
    header: &'a Header,
    record: &'a ByteRecord,
}

impl Cells<'_> {
    fn at(&self, column: usize) -> Cow<'_, str> {
        let text = decode(&self.record[column]);
        let plain = |text: &'_ str| -> std::ops::Range<usize> {
            let start = text.len() - text.trim_start().len();
            let is_guarded = text[start..].starts_with('\'') && needs_guard(&text[start..]);
            start + usize::from(is_guarded)..text.trim_end().len().max(start)
        };
        match text {
            Cow::Borrowed(text) => text[plain(text)].into(),
            Cow::Owned(text) => text[plain(&text)].to_owned().into(),
        }
    }

    /// `None` if the column is missing or the cell is empty.
    fn named(&self, name: &str) -> Option<String> {
        Some(self.at(self.header.position(name)?).into_owned()).filter(|text| !text.is_empty())
    }

    /// As `named`, but a row may not fall back on a default where its neighbours name their own.
    fn required(&self, name: &str) -> Result<Option<String>, Problem> {
        match self.named(name) {
            None if self.header.position(name).is_some() => {
                Err(Problem::new(format!("the `{name}` cell is empty"), "fill it in, or remove the column"))
            }
            cell => Ok(cell),
        }
    }

    fn origin(&self) -> Result<Origin, Problem> {
        let date =
            |name| self.named(name).filter(|text| !cell::is_blank(text)).map(|text| cell::date(&text)).transpose();
        Ok(Origin {
            commit: self.named("commit"),
            machine: self.named("machine"),
            hardware: self.named("_hardware").unwrap_or_default(),
            label: self.named("run").unwrap_or_default(),
            date: date("date")?,
            measured_at: date("measured_at")?,
            dirty: cell::flag(&self.named("dirty").unwrap_or_default())?,
            kind: self.named("_kind").map(|name| one_of(&name, RunKind::named, "commit or reference")).transpose()?,
        })
    }

    fn key(&self, cell_unit: &str, sheet: &mut Sheet) -> Result<(u32, Unit), Problem> {
        let benchmark =
            if sheet.options.name.is_some() { self.named("benchmark") } else { self.required("benchmark")? };
        let (metric, unit) = (self.named("metric"), self.named("unit").or(self.header.unit.clone()));
        let in_cell = Some(cell_unit).filter(|unit| !unit.is_empty());
        if let Some((own, column)) = in_cell.zip(unit.as_deref())
            && Unit::parse(own).base() != Unit::parse(column).base()
        {
            let cause = format!("the value ends in `{}`, but its unit is `{}`", excerpt(own, 20), excerpt(column, 20));
            return Err(Problem::new(cause, "write a plain number"));
        }
        let direction = self.named("direction").map(|name| one_of(&name, Direction::named, "lower, higher or neither"));
        sheet.key(Subject {
            benchmark: benchmark.as_deref(),
            metric: metric.as_deref(),
            unit: in_cell.or(unit.as_deref()),
            direction: direction.transpose()?,
            exact: cell::flag(&self.named("exact").unwrap_or_default())?,
            params: self.params()?,
        })
    }

    fn params(&self) -> Result<Params, Problem> {
        let listed = self.named("params").unwrap_or_default().parse();
        let mut params: Params = listed.map_err(|cause: String| {
            Problem::new(format!("in params, {}", excerpt(&cause, 80)), "write n=1024;order=sorted")
        })?;
        for (column, name) in self.header.parameters() {
            let text = self.at(column);
            let is_plain = !text.contains([',', '.', ' ', '\u{a0}', '\u{202f}', '\'']);
            let number = if is_plain { None } else { cell::number(&text, self.header.decimal)? };
            if !text.is_empty()
                && params.insert(name, number.map_or_else(|| Value::from(&*text), Value::from)).is_some()
            {
                return Err(Problem::new(format!("`{name}` is both a column and in params"), "keep one of them"));
            }
        }
        Ok(params)
    }
}

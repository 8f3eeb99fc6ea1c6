//! Finding a table's header, separator and decimal mark.

use std::io::Read;

use benchsweep_model::excerpt;
use csv::{Reader, ReaderBuilder, Terminator};

use crate::{Problem, cell};

/// How many rows of titles and comments may stand above the header.
const MOST_TITLES: usize = 50;

pub(super) const COLUMNS: [&str; 17] = [
    "commit",
    "date",
    "machine",
    "benchmark",
    "params",
    "metric",
    "unit",
    "value",
    "status",
    "run",
    "measured_at",
    "direction",
    "exact",
    "dirty",
    "_reason",
    "_hardware",
    "_kind",
];

pub(super) struct Header {
    separator: u8,
    line_end: u8,
    /// The rows above the header, each as one text.
    pub(super) titles: Vec<String>,
    /// Known columns by their usual spelling, the others as written.
    pub(super) names: Vec<String>,
    /// From a heading such as `value (ms)`.
    pub(super) unit: Option<String>,
    pub(super) decimal: Option<char>,
}

impl Header {
    pub(super) fn find(head: &str) -> Option<Self> {
        let line_end = if head.contains('\n') { b'\n' } else { b'\r' };
        let candidates = b"|\t;,".iter().filter_map(|&separator| Self::with(head, separator, line_end));
        candidates.max_by_key(|header| header.names.len())
    }

    fn with(head: &str, separator: u8, line_end: u8) -> Option<Self> {
        let mut header = Self { separator, line_end, titles: Vec::new(), names: Vec::new(), unit: None, decimal: None };
        let mut records = header.reader(head.as_bytes()).into_records().map_while(Result::ok);
        let value = loop {
            let record = records.next().filter(|_| header.titles.len() <= MOST_TITLES)?;
            header.names = record.iter().map(known_or_written).collect();
            match header.position("value") {
                Some(value) => {
                    header.unit = heading_unit(&record[value]).map(|(_, unit)| unit.to_owned());
                    break value;
                }
                None => header
                    .titles
                    .push(record.iter().collect::<Vec<_>>().join(",").trim_end_matches([',', '\r']).to_owned()),
            }
        };
        header.decimal = records.find_map(|record| cell::decimal_mark(record.get(value)?.trim()));
        // Alone in a row, `1,5` is one value and not two cells.
        if header.names.len() == 1 {
            header.separator = b'\t';
        }
        Some(header)
    }

    pub(super) fn reader<R: Read>(&self, bytes: R) -> Reader<R> {
        // With one line end only, the reader's line count is exact; cells are trimmed of a stray CR.
        let mut builder = ReaderBuilder::new();
        builder.delimiter(self.separator).terminator(Terminator::Any(self.line_end)).has_headers(false).flexible(true);
        builder.buffer_capacity(1 << 16).from_reader(bytes)
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    /// Any other column is a parameter, unless it is unnamed or its name starts with `_`.
    pub(super) fn parameters(&self) -> impl Iterator<Item = (usize, &str)> {
        let names = self.names.iter().map(String::as_str).enumerate();
        names.filter(|(_, name)| !name.is_empty() && !name.starts_with('_') && !COLUMNS.contains(name))
    }

    pub(super) fn check(&self) -> Result<(), Problem> {
        let mut names = self.names.iter().enumerate().filter(|(_, name)| !name.is_empty());
        match names.find(|&(index, name)| self.position(name) != Some(index)) {
            Some((_, name)) => {
                Err(Problem::new(format!("two columns are named `{}`", excerpt(name, 40)), "rename or remove one"))
            }
            None => Ok(()),
        }
    }
}

fn known_or_written(heading: &str) -> String {
    let heading = heading.trim().trim_matches('"');
    let plain = heading_unit(heading).map_or(heading, |(name, _)| name).to_lowercase().replace([' ', '-'], "_");
    if COLUMNS.contains(&plain.as_str()) { plain } else { heading.to_owned() }
}

fn heading_unit(heading: &str) -> Option<(&str, &str)> {
    let (name, unit) = heading.trim().strip_suffix([')', ']'])?.split_once(['(', '['])?;
    Some((name.trim(), unit.trim()))
}

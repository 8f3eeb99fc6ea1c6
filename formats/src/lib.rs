//! Other tools' output and tables, in and out. Each format has a file, and fills a `Sheet`.

mod cell;
mod error;
mod lines;
mod lists;
mod sheet;
mod source;
mod table;

use std::path::Path;

use benchsweep_model::{Batch, Commit};

pub use error::Error;
use error::Problem;
pub use lines::{Line, read_line};
use sheet::Sheet;
use source::Source;
pub use source::decode;
pub use table::TableWriter;

/// A kind of file that can be imported.
struct Format {
    name: &'static str,
    /// Looks at the file's beginning.
    recognises: fn(&str) -> bool,
    read: fn(Source, &mut Sheet) -> Result<(), Problem>,
}

const FORMATS: [Format; 2] = [table::FORMAT, lists::FORMAT];

pub fn format_names() -> Vec<&'static str> {
    FORMATS.iter().map(|format| format.name).collect()
}

/// What the user says about a file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    pub format: Option<String>,
    pub commit: Option<String>,
    pub machine: Option<String>,
    pub name: Option<String>,
    pub metric: Option<String>,
    pub unit: Option<String>,
    pub reference: bool,
    /// Rows that repeat a point are its samples, and not a mistake.
    pub repeats: bool,
    pub decimal: Option<char>,
}

/// What an import needs to know of the place where it happens.
pub trait Surroundings {
    /// The commit that a name stands for, or else a label.
    fn commit(&self, name: &str) -> Commit;
    fn head(&self) -> Option<Commit>;
    fn machine(&self) -> String;
    fn wants(&self, benchmark: &str) -> bool;
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Import {
    pub format: &'static str,
    pub batch: Batch,
    pub warnings: Vec<String>,
}

/// Reads a file, or standard input if the path is `-`.
pub fn import(path: &Path, options: &Options, surroundings: &dyn Surroundings) -> Result<Import, Error> {
    Source::open(path).and_then(|source| read(source, path, options, surroundings)).map_err(|problem| problem.of(path))
}

/// Reads text that is in memory, as if from a file at `path`.
pub fn import_text(
    text: &'static str,
    path: &Path,
    options: &Options,
    surroundings: &dyn Surroundings,
) -> Result<Import, Error> {
    Source::new(text.as_bytes())
        .and_then(|source| read(source, path, options, surroundings))
        .map_err(|problem| problem.of(path))
}

fn read(source: Source, path: &Path, options: &Options, surroundings: &dyn Surroundings) -> Result<Import, Problem> {
    let head = source.head();
    let found = FORMATS.iter().find(|format| match &options.format {
        Some(name) => format.name == name,
        None => (format.recognises)(&head),
    });
    let format = found.ok_or_else(|| {
        let cause =
            if head.trim().is_empty() { "the file is empty" } else { "this is no format that benchsweep knows" };
        Problem::new(cause, "give a table with a `value` column, or a [list of sizes] over a [list of values]")
    })?;
    let mut sheet = Sheet::new(options, path);
    (format.read)(source, &mut sheet)?;
    let (batch, warnings) = sheet.finish(surroundings)?;
    Ok(Import { format: format.name, batch, warnings })
}

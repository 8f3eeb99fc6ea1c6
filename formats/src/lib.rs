//! Other tools' output and tables, in and out. Each format has a file, and fills a `Sheet`.

mod cell;
mod code;
mod error;
mod format;
mod history;
mod json;
mod lines;
mod lists;
mod log;
mod name;
mod sheet;
mod source;
mod table;
mod timing;

use std::path::Path;

use benchsweep_model::{Batch, Commit, Direction, Measurement};

pub use error::Error;
use error::Problem;
pub use format::{format_names, names_its_devices};
pub use lines::{Line, read_line};
use sheet::Sheet;
use source::Source;
pub use source::decode;
pub use table::{Encoding, Export, Layout};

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
    pub better: Option<Direction>,
    pub reference: bool,
    /// Rows that repeat a point are its samples, and not a mistake.
    pub repeats: bool,
    pub decimal: Option<char>,
    pub day_first: Option<bool>,
    /// What the `K` of `4K` stands for.
    pub kilo: Option<f64>,
    /// A table's columns of values, each a machine's.
    pub machine_columns: Vec<String>,
    /// A table's columns of values, each a metric's.
    pub metric_columns: Vec<String>,
}

/// What an import needs to know of the place where it happens.
pub trait Surroundings {
    /// The commit that a name stands for, or else a label.
    fn commit(&self, name: &str) -> Commit;
    fn head(&self) -> Option<Commit>;
    /// This machine's name.
    fn machine(&self) -> String;
    /// The name that the user has given this machine, which goes before one made from a file's hardware.
    fn given_machine(&self) -> Option<String> {
        None
    }
    fn wants(&self, benchmark: &str) -> bool;
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Import {
    /// Joined by `+` where a file holds several.
    pub format: String,
    pub batch: Batch,
    pub warnings: Vec<String>,
}

/// Reads a file or a folder, or standard input if the path is `-`.
pub fn import(path: &Path, options: &Options, surroundings: &dyn Surroundings) -> Result<Import, Error> {
    gather(None, path, options, surroundings)
}

/// Reads what is in memory, as if from a file at `path`.
pub fn import_bytes(
    bytes: &[u8],
    path: &Path,
    options: &Options,
    surroundings: &dyn Surroundings,
) -> Result<Import, Error> {
    gather(Some(bytes), path, options, surroundings)
}

fn gather(
    bytes: Option<&[u8]>,
    path: &Path,
    options: &Options,
    surroundings: &dyn Surroundings,
) -> Result<Import, Error> {
    let stem = path.file_prefix().filter(|&stem| stem != "-").map(|stem| stem.to_string_lossy());
    let mut sheet = Sheet::new(options, stem.as_deref().unwrap_or("benchmark"));
    let format = format::read(bytes, path, &mut sheet).map_err(|problem| problem.of(path))?;
    let (batch, warnings) = sheet.into_batch(surroundings).map_err(|problem| problem.of(path))?;
    Ok(Import { format, batch, warnings })
}

/// What a tool has just measured: `output` if it is given, else the file or folder at `path`. Results
/// that the tool does not name are called `name`. An error is only the cause, with its line.
pub fn read_results(format: &str, name: &str, output: Option<&[u8]>, path: &Path) -> Result<Vec<Measurement>, String> {
    let options = Options { format: Some(format.to_owned()), ..Options::default() };
    let mut sheet = Sheet::new(&options, name);
    format::read(output, path, &mut sheet).and_then(|_| sheet.into_measurements()).map_err(|problem| problem.cause())
}

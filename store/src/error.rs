use std::fmt::Display;
use std::path::{Path, PathBuf};

use miette::Diagnostic;
use rusqlite::ErrorCode;

/// What went wrong, and with which store.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", path.display())]
pub struct Error {
    path: PathBuf,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("there is no store here")]
    Missing,
    #[error("this is not a benchsweep store, and was left untouched")]
    Foreign,
    #[error("this store has format {found}, newer than the {known} that this benchsweep knows, and was left untouched")]
    Newer { found: u32, known: u32 },
    #[error("run {run} is already stored with {difference}; nothing was imported")]
    Conflict { run: String, difference: String },
    #[error("there is no run {0}")]
    NoSuchRun(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
}

impl Error {
    pub fn is_missing(&self) -> bool {
        matches!(self.fault, Fault::Missing)
    }

    pub(crate) fn new(path: &Path, fault: Fault) -> Self {
        Self { path: path.to_owned(), fault }
    }
}

impl Diagnostic for Error {
    fn help(&self) -> Option<Box<dyn Display + '_>> {
        const UNWRITABLE: &str = "check the permissions of the file and its folder, or choose another with --db";
        Some(Box::new(match &self.fault {
            Fault::Missing => "fill one with `benchsweep run` or `benchsweep import`, or name one with --db",
            Fault::Foreign => "choose another file with --db; to read results from a file, use `benchsweep import`",
            Fault::Newer { .. } => "upgrade benchsweep",
            Fault::Conflict { .. } => "to import edited results as a run of their own, remove the `run` column",
            Fault::NoSuchRun(_) => "`benchsweep list runs` shows the ids",
            Fault::Io(_) => UNWRITABLE,
            Fault::Sqlite(error) => match error.sqlite_error_code() {
                Some(ErrorCode::DiskFull) => "free some space and try again; what was stored before is intact",
                Some(ErrorCode::DatabaseBusy) => "another process has held the store for minutes; try again after it",
                Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => UNWRITABLE,
                Some(ErrorCode::SystemIoFailure) => "check the disk's free space and health",
                _ => "the store seems damaged: restore a copy, or salvage it with sqlite3's `.recover`",
            },
        }))
    }
}

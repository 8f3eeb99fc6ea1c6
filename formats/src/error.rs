use std::fmt;
use std::path::{Path, PathBuf};

use miette::Diagnostic;

/// A problem in a file.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    path: PathBuf,
    problem: Problem,
}

/// What is wrong, where, and what to do. The reader that finds it need not know the file's name.
#[derive(Debug)]
pub(crate) struct Problem {
    line: Option<u32>,
    cause: String,
    hint: String,
}

impl Problem {
    pub(crate) fn new(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into(), hint: hint.into() }
    }

    pub(crate) fn at(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn of(self, path: &Path) -> Error {
        let path = if path == "-" { Path::new("standard input") } else { path };
        Error { path: path.to_owned(), problem: self }
    }
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Self {
        Self::new(format!("cannot be read: {error}"), "check the path, and that it is a whole file")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.problem.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", self.path.display(), self.problem.cause)
    }
}

impl Diagnostic for Error {
    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(&self.problem.hint))
    }
}

use std::fmt;
use std::path::{Path, PathBuf};

use miette::Diagnostic;

/// A problem in a file.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    path: PathBuf,
    problem: Box<Problem>,
}

/// What is wrong, where, and what to do. The reader that finds it need not know the file's name.
#[derive(Debug)]
pub(crate) struct Problem {
    /// The file at fault, where a folder is being read.
    file: Option<PathBuf>,
    line: Option<u32>,
    cause: String,
    hint: String,
}

impl Problem {
    pub(crate) fn new(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { file: None, line: None, cause: cause.into(), hint: hint.into() }
    }

    pub(crate) fn at(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    /// A result that begins at this line, and lacks its end.
    pub(crate) fn cut_short(what: &str, line: u32) -> Self {
        Self::new(format!("{what} is cut short"), "check that the file is whole, or remove this result from it")
            .at(line)
    }

    pub(crate) fn within(self, file: &Path) -> Self {
        Self { file: Some(file.to_owned()), ..self }
    }

    /// The cause with its line, for output that is not kept in a file.
    pub(crate) fn cause(self) -> String {
        self.line.map_or(self.cause.clone(), |line| format!("line {line}: {}", self.cause))
    }

    pub(crate) fn of(mut self, path: &Path) -> Error {
        let path = if path == "-" { Path::new("standard input") } else { path };
        Error { path: self.file.take().unwrap_or(path.to_owned()), problem: Box::new(self) }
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

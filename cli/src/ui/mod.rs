//! Results go to standard output; progress, warnings and errors to standard error.

mod document;
mod progress;
mod table;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use benchsweep_model::one_line;
use miette::{Report, Result, miette};

pub(crate) use document::Document;
pub(crate) use progress::Progress;
pub(crate) use table::Table;

#[derive(clap::ValueEnum, Clone, Copy, Default, PartialEq)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

/// The reader of standard output has had enough, as `head` does. That is not worth a message.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("standard output is closed")]
pub(crate) struct ClosedPipe;

pub(crate) fn print(text: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{}", text.to_string().trim_end()).map_err(failed_at(Path::new("standard output")))
}

/// Prints an object's fields after `"schema": 1`.
pub(crate) fn print_json(fields: impl serde::Serialize) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Versioned<T> {
        schema: u32,
        #[serde(flatten)]
        fields: T,
    }
    print(serde_json::to_string_pretty(&Versioned { schema: 1, fields }).map_err(|error| miette!("{error}"))?)
}

/// A line or more for standard error, in which users' text cannot steer the terminal.
pub(crate) fn note(message: impl Display) {
    let lines: String = message.to_string().lines().map(|line| format!("{}\n", one_line(line))).collect();
    // With standard error gone there is nowhere to complain, and the work can still be done.
    io::stderr().write_all(lines.as_bytes()).ok();
}

pub(crate) fn warn(message: impl Display) {
    note(format!("warning: {message}"));
}

pub(crate) fn error(error: &Report) {
    note(format!("error: {error}"));
    if let Some(hint) = error.help() {
        note(format!("hint: {hint}"));
    }
}

pub(crate) fn failed_at(path: &Path) -> impl FnOnce(io::Error) -> Report {
    move |error| match error.kind() {
        ErrorKind::BrokenPipe => ClosedPipe.into(),
        _ => miette!(help = "check the path, its permissions and the disk's free space", "{}: {error}", path.display()),
    }
}

/// The path from the current folder, if it lies under it.
pub(crate) fn relative(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).to_owned()
}

pub(crate) fn save(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_whole(path, |file| file.write_all(content.as_ref()).map_err(failed_at(path)))
}

/// Replaces a file once all of its new content is written, and not at all if that fails.
pub(crate) fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
    if path.metadata().is_ok_and(|existing| !existing.is_file())
        || ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|it| path.starts_with(it))
    {
        return write(&mut File::options().append(true).open(path).map_err(failed_at(path))?);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed_at(path))?;
    let partial = tempfile::Builder::new().make_in(target.with_file_name(""), |path| File::create_new(path));
    let mut partial = partial.map_err(|error| failed_at(path)(error.kind().into()))?;
    write(partial.as_file_mut())?;
    partial.persist(target).map(drop).map_err(|error| failed_at(path)(error.error))
}

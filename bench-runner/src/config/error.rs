use std::fmt;
use std::path::{Path, PathBuf};

use benchsweep_model::excerpt;
use miette::Diagnostic;
use toml::Spanned;

#[derive(Debug, thiserror::Error, Diagnostic)]
pub struct Error {
    path: PathBuf,
    /// The line's number and text.
    line: Option<(usize, String)>,
    cause: String,
    #[help]
    hint: String,
}

impl Error {
    pub(super) fn whole(path: &Path, cause: String, hint: &str) -> Self {
        Self { path: path.to_owned(), line: None, cause, hint: hint.to_owned() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, cause) = (self.path.display(), &self.cause);
        match &self.line {
            Some((number, text)) => write!(f, "{path}:{number}: {cause}\n  {number} | {text}"),
            None => write!(f, "{path}: {cause}"),
        }
    }
}

/// What is wrong, and what to do, still without a place.
#[derive(Debug, PartialEq)]
pub(super) struct Flaw(pub(super) String, pub(super) String);

impl Flaw {
    pub(super) fn new(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self(cause.into(), hint.into())
    }

    pub(super) fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        let likeness = |candidate: &str| strsim::jaro_winkler(&name.to_lowercase(), &candidate.to_lowercase());
        let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let hint = match nearest {
            Some(nearest) if likeness(nearest) > 0.75 => format!("did you mean `{nearest}`?"),
            Some(_) => format!("the choices are `{}`", known.join("`, `")),
            None => format!("no {what} is defined here"),
        };
        Self::new(format!("unknown {what} `{}`", excerpt(name, 60)), hint)
    }

    pub(super) fn at<T>(self, place: &Spanned<T>) -> Problem {
        Problem { offset: place.span().start, flaw: self }
    }
}

#[derive(Debug)]
pub(super) struct Problem {
    offset: usize,
    flaw: Flaw,
}

impl Problem {
    pub(super) fn new<T>(place: &Spanned<T>, cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Flaw::new(cause, hint).at(place)
    }

    pub(super) fn from_toml(error: &toml::de::Error) -> Self {
        let message = error.message();
        // serde lists the expected names only in its message, between backticks.
        let mut quoted = message.split('`').skip(1).step_by(2);
        let flaw = match quoted.next() {
            Some(name) if message.starts_with("unknown field") => Flaw::unknown("key", name, quoted),
            Some(name) if message.starts_with("unknown variant") => Flaw::unknown("value", name, quoted),
            _ if message.ends_with("map, expected a sequence") => {
                Flaw::new("this table must be one of a list", "double its brackets, as in [[benchmark]]")
            }
            _ => Flaw::new(
                message.trim_end().replace("field", "key"),
                "docs/config.md describes every key, with examples",
            ),
        };
        Self { offset: error.span().map_or(0, |span| span.start), flaw }
    }

    pub(super) fn locate(self, path: &Path, text: &str) -> Error {
        let index = text.bytes().take(self.offset).filter(|&byte| byte == b'\n').count();
        let line = (index + 1, excerpt(text.lines().nth(index).unwrap_or("").trim(), 100));
        Error { path: path.to_owned(), line: Some(line), cause: self.flaw.0, hint: self.flaw.1 }
    }
}

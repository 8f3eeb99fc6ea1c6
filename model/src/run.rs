use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::Machine;

/// One commit on one machine at one time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Run {
    pub id: String,
    pub kind: RunKind,
    /// `None` for a reference.
    pub commit: Option<String>,
    /// A hash of the uncommitted edits, if tracked files had any.
    pub dirty: Option<String>,
    pub machine: Machine,
    pub measured_at: Option<Timestamp>,
    pub status: RunStatus,
    /// It has not reached its end: it was cancelled or killed, or is still going on.
    pub interrupted: bool,
    pub environment: Environment,
    /// For each benchmark, a hash of how it was run.
    pub definitions: BTreeMap<String, String>,
    /// What a reader must know of these results, such as where a reference comes from.
    pub note: String,
    /// Marked as a mistake: kept, but neither drawn nor judged.
    pub excluded: bool,
}

impl Run {
    /// A complete run of a clean tree or, without a commit, a reference.
    pub fn new(id: &str, commit: Option<&str>, machine: Machine) -> Self {
        Self {
            id: id.to_owned(),
            kind: if commit.is_some() { RunKind::Commit } else { RunKind::Reference },
            commit: commit.map(String::from),
            dirty: None,
            machine,
            measured_at: None,
            status: RunStatus::Complete,
            interrupted: false,
            environment: Environment::default(),
            definitions: BTreeMap::new(),
            note: String::new(),
            excluded: false,
        }
    }

    /// All that is recorded, apart from the code, that could change a benchmark's results.
    pub fn setting(&self, benchmark: &str) -> (&BTreeMap<String, String>, Option<&String>) {
        (&self.environment.facts, self.definitions.get(benchmark))
    }

    /// The commit that this run is evidence about, if it may be part of a history.
    pub fn evidence_for(&self) -> Option<&str> {
        self.commit.as_deref().filter(|_| self.kind == RunKind::Commit && self.dirty.is_none() && !self.excluded)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RunKind {
    Commit,
    /// Results of no commit, such as a published table.
    Reference,
}

impl RunKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Commit => "commit",
            Self::Reference => "reference",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Commit, Self::Reference].into_iter().find(|kind| kind.name() == name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunStatus {
    /// Every point was measured or skipped.
    Complete,
    /// A point failed, or the run has not ended: it is going on, or was killed.
    Partial,
    Cancelled,
}

impl RunStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Partial => "partial",
            Self::Cancelled => "cancelled",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Complete, Self::Partial, Self::Cancelled].into_iter().find(|status| status.name() == name)
    }
}

/// What surrounded a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Environment {
    /// What can explain a change when it differs between runs: the OS, compilers, drivers.
    pub facts: BTreeMap<String, String>,
    /// What is worth knowing but explains no lasting change: the load, a clock reading.
    pub context: BTreeMap<String, String>,
}

impl Environment {
    /// Whether a fact's value may be published. A variable's, whose name is in capitals, may hold a local path.
    pub fn is_public(name: &str) -> bool {
        name.starts_with(char::is_lowercase)
    }
}

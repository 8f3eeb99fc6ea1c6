use std::path::PathBuf;

use miette::Diagnostic;

#[derive(Debug, thiserror::Error, Diagnostic)]
#[non_exhaustive]
pub enum Error {
    #[error("the repository has no revision `{name}`")]
    UnknownRevision {
        name: String,
        #[help]
        hint: &'static str,
    },
    #[error("the repository has no commits yet")]
    #[diagnostic(help("results are stored by commit: make one first"))]
    NoCommits,
    #[error("`{old}` and `{new}` have no common ancestor here")]
    NoMergeBase {
        old: String,
        new: String,
        #[help]
        hint: &'static str,
    },
    #[error("the history of `{0}` is cut short in this shallow clone")]
    #[diagnostic(help("fetch the rest with `git fetch --unshallow`"))]
    Shallow(String),
    #[error("cannot start git: {0}")]
    #[diagnostic(help("install git, and put it on PATH"))]
    NoGit(std::io::Error),
    #[error("`git {command}` failed in {}: {stderr}", folder.display())]
    Git { command: String, folder: PathBuf, stderr: String },
    #[error("{}: {cause}", path.display())]
    #[diagnostic(help("scratch checkouts go where BENCHSWEEP_CACHE says; set it to a folder that can be written"))]
    Scratch { path: PathBuf, cause: std::io::Error },
}

pub(crate) const DEEPEN: &str = "this clone is shallow: fetch the rest with `git fetch --unshallow`";

//! `benchsweep-acks.toml`, which is committed with the project since developers cannot write CI's store.

use std::io::ErrorKind;
use std::path::PathBuf;

use benchsweep_analysis::Ack;
use miette::{Result, miette};
use serde::{Deserialize, Serialize};

use crate::project::Project;
use crate::ui;

const HEADING: &str = "# Changes that are accepted, and do not fail `benchsweep check`. Commit this file.\n";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Acks {
    #[serde(default)]
    ack: Vec<Ack>,
}

/// Beside the config if that is in the repository, else at the root.
pub(crate) fn path(project: &Project) -> PathBuf {
    let folder = if project.config_path().exists() { project.subfolder() } else { PathBuf::new() };
    ui::relative(&project.root().join(folder).join("benchsweep-acks.toml"))
}

pub(crate) fn read(project: &Project) -> Result<Vec<Ack>> {
    parse(project, &text(project)?)
}

/// Adds to the file's text, so that its comments stay.
pub(crate) fn add(project: &Project, ack: Ack) -> Result<()> {
    let path = path(project);
    let entry = toml::to_string(&Acks { ack: vec![ack] }).map_err(|error| miette!("{error}"))?;
    let text = format!("{}\n\n{entry}", text(project)?.trim_end());
    parse(project, &text)?;
    ui::save(&path, text)
}

fn text(project: &Project) -> Result<String> {
    match std::fs::read(path(project)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(HEADING.to_owned()),
        bytes => Ok(benchsweep_formats::decode(&bytes.map_err(ui::failed_at(&path(project)))?).into_owned()),
    }
}

fn parse(project: &Project, text: &str) -> Result<Vec<Ack>> {
    toml::from_str(text).map(|acks: Acks| acks.ack).map_err(|error| {
        let line =
            1 + text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count();
        miette!(help = "mend or remove that [[ack]]", "{}:{line}: {}", path(project).display(), error.message())
    })
}

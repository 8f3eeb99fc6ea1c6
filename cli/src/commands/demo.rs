use std::path::{Path, PathBuf};

use benchsweep_formats::Options;
use miette::Result;

use super::{changes, report};
use crate::project::{Globals, Project};
use crate::workflows::backfill::{self, Limits};
use crate::workflows::demo::{MATMUL_CONFIG, create_repository};
use crate::workflows::import::{Here, store};
use crate::workflows::plan::{Suite, Target};
use crate::workflows::recorder::Swept;
use crate::workflows::workshop::Workshop;
use crate::{Ending, ui};

/// Create a small repository, measure its history, and write its site
#[derive(clap::Args)]
#[command(after_help = "Example:\n  benchsweep demo /tmp/demo")]
pub(crate) struct Args {
    /// A new or empty folder
    #[arg(value_name = "DIR", default_value = "benchsweep-demo")]
    folder: PathBuf,
}

impl Args {
    pub(crate) fn run(self, globals: &Globals) -> Result<Ending> {
        create_repository(&self.folder)?;
        // The demo keeps to its own folder, wherever the user's own store may be.
        let project = |config: &str| {
            Project::find(Globals {
                repo: Some(self.folder.clone()),
                config: Some(self.folder.join(config)),
                db: Some(self.folder.join(".benchsweep/results.db")),
                machine: globals.machine.clone(),
                ..Globals::default()
            })
        };
        let (sort, matmul) = (project("benchsweep.toml")?, project(MATMUL_CONFIG)?);
        let steps = [
            (&sort, vec!["first", "first..main"], "Measuring a sorting program at every commit"),
            (&matmul, vec!["main"], "Measuring the built-in matrix product"),
        ];
        for (project, revisions, what) in steps {
            ui::note(what);
            let (suite, store) = (Suite::load(project, &[])?, project.create_store()?);
            let targets = Target::all(project, &Vec::from_iter(revisions.into_iter().map(String::from)))?;
            backfill::introduce(project, &suite.config, &store, &targets)?;
            let limits = Limits { only_missing: true, ..Limits::default() };
            let (runs, ending) = backfill::measure(&Workshop::open(project, &suite)?, &store, &targets, limits)?;
            // A size that times out on a slow machine is no reason to withhold the site.
            if ending == Ending::Failure && !runs.iter().any(Swept::has_values) {
                return Ok(ending);
            }
        }

        let mut options = Options::default();
        options.reference = true;
        let reference = benchsweep_formats::import_bytes(
            benchsweep_configs::M3_MAX_MATMUL.as_bytes(),
            Path::new("m3-max"),
            &options,
            &Here::new(&sort)?,
        )?;
        store(&sort, &[reference])?;
        let whole = Project::find(Globals { machine: None, ..sort.globals })?;
        changes::Args::default().run(&whole)?;
        report::Args { out: Some(self.folder.join("site")), url: None }.run(&whole)
    }
}

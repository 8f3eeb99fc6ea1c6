use std::path::{Path, PathBuf};

use benchsweep_formats::Options;
use miette::Result;

use super::{changes, report, run};
use crate::project::{Globals, Project};
use crate::workflows::demo::{MATMUL_CONFIG, create_repository};
use crate::workflows::import::{Here, store};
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
            let mut args = run::Args::default();
            (args.revisions, args.missing) = (revisions.into_iter().map(String::from).collect(), true);
            match args.measure(project)? {
                (_, Ending::Interrupted(signal)) => return Ok(Ending::Interrupted(signal)),
                (runs, Ending::Failure) if runs.iter().all(|swept| !swept.has_values()) => return Ok(Ending::Failure),
                _ => {}
            }
        }

        let mut options = Options::default();
        options.reference = true;
        let reference = benchsweep_formats::import_text(
            benchsweep_configs::M3_MAX_MATMUL,
            Path::new("m3-max"),
            &options,
            &Here::new(&sort)?,
        )?;
        store(&sort, &[reference])?;
        let whole = Project::find(Globals { machine: None, ..sort.globals })?;
        changes::Args::default().run(&whole)?;
        report::Args { out: Some(self.folder.join("site")) }.run(&whole)
    }
}

use benchsweep_runner::Interrupt;
use miette::Result;

use crate::project::Project;
use crate::workflows::scratch::Scratch;
use crate::{Ending, ui};

/// Remove this repository's scratch checkouts and their builds. Results are kept
#[derive(clap::Args)]
#[command(after_help = "Example:\n  benchsweep clean")]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        project.require_repo()?;
        let scratch = Scratch::take(project, &Interrupt::default())?;
        for folder in
            [false, true].map(|second| scratch.checkout_folder(second)).iter().filter(|folder| folder.exists())
        {
            std::fs::remove_dir_all(folder).map_err(ui::failed_at(folder))?;
        }
        ui::print(format!("No checkouts are left in {}", project.cache_folder()?.display()))?;
        Ok(Ending::Fine)
    }
}

use std::path::PathBuf;

use miette::Result;

use crate::project::Project;
use crate::workflows::judge::Case;
use crate::{Ending, ui};

/// Write a static site of plots
#[derive(clap::Args)]
#[command(after_help = "Example:\n  benchsweep report --out site")]
pub(crate) struct Args {
    /// The site's folder [default: .benchsweep/site]
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        let Case { history, changes, .. } = Case::of(project)?;
        let out = self.out.map_or_else(|| project.own_folder().map(|own| own.join("site")), Ok)?;
        let front = benchsweep_report::write_site(&history, &changes, &out)?;
        ui::print(format!("The site is at {}", std::path::absolute(&front).unwrap_or(front).display()))?;
        Ok(Ending::Fine)
    }
}

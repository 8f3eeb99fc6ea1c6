use std::path::PathBuf;

use benchsweep_repo::Repo;
use benchsweep_report::Setting;
use miette::Result;

use crate::project::Project;
use crate::workflows::judge::Case;
use crate::{Ending, ui};

/// Write the dashboard, a static site
#[derive(clap::Args)]
#[command(after_help = "Example:\n  benchsweep report --out site")]
pub(crate) struct Args {
    /// The site's folder [default: .benchsweep/site]
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
    /// Where the site will be published, for the links in its feed [default: they are relative]
    #[arg(long)]
    pub(super) url: Option<String>,
}

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        let Case { history, changes, mut rules } = Case::of(project)?;
        // The same store always gives the same site, whatever the time.
        rules.expected.deadline = None;
        let mut setting = Setting::default();
        setting.obstacles = benchsweep_analysis::obstacles(&history, &rules.expected);
        let is_its = |repo: &&Repo| history.line().last().is_some_and(|commit| repo.find(&commit.id).is_some());
        (setting.origin, setting.url) = (project.repo.as_ref().filter(is_its).and_then(Repo::origin), self.url);
        let out = self.out.map_or_else(|| project.own_folder().map(|own| own.join("site")), Ok)?;
        let front = benchsweep_report::write_site(&history, &changes, &setting, &out)?;
        ui::print(format!("The site is at {}", std::path::absolute(&front).unwrap_or(front).display()))?;
        Ok(Ending::Fine)
    }
}

use benchsweep_model::{one_line, short_id};
use miette::{Result, miette};

use crate::project::Project;
use crate::{Ending, ui};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The run's id, or its beginning, from `list runs`
    run: String,
}

impl Args {
    pub(crate) fn run(self, project: &Project, excluded: bool) -> Result<Ending> {
        let store = project.open_store()?;
        let mut runs = store.runs()?;
        runs.retain(|(run, _)| run.id.starts_with(&self.run) && !self.run.is_empty());
        let [(run, _)] = &runs[..] else {
            return Err(miette!(
                help = "`benchsweep list runs` shows the ids",
                "{} runs have an id that begins with `{}`",
                runs.len(),
                self.run
            ));
        };
        store.set_excluded(&run.id, excluded)?;
        let (done, commit) =
            (if excluded { "Excluded" } else { "Included" }, short_id(run.commit.as_deref().unwrap_or("a reference")));
        ui::print(one_line(&format!("{done} run {} of {commit} on {}", run.id, run.machine.label)))?;
        Ok(Ending::Fine)
    }
}

use benchsweep_analysis::{Ack, Kind, State};
use benchsweep_model::one_line;
use benchsweep_report::tell_change;
use miette::{Result, miette};

use crate::project::Project;
use crate::workflows::acks;
use crate::workflows::judge::Case;
use crate::{Ending, ui};

/// Accept a change, so that it no longer fails the gate
#[derive(clap::Args)]
#[command(after_help = "Example:\n  benchsweep ack 3fa9c1 --note 'the price of bounds checks'")]
pub(crate) struct Args {
    /// The change's id, from `changes` or `check`
    id: String,
    /// Why it is accepted
    #[arg(long, default_value = "", hide_default_value = true)]
    note: String,
}

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        let case = Case::of(project)?;
        let change = case.change(&self.id)?;
        let (sentence, path) = (tell_change(change, &case.history), acks::path(project));
        if change.kind == Kind::Failure {
            return Err(miette!(
                help = "mend the benchmark, or remove it from the config",
                "a failure cannot be accepted: {sentence}"
            ));
        } else if change.state == State::Acknowledged {
            ui::print(format!("Already accepted in {}: {}", path.display(), one_line(&sentence)))?;
        } else {
            acks::add(project, Ack::of(change, &self.note))?;
            ui::print(format!("Accepted {}\nCommit {} for CI to see it.", one_line(&sentence), path.display()))?;
        }
        Ok(Ending::Fine)
    }
}

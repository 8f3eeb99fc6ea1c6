//! `run --on`: what the workers are asked, and what is shown of their answers.

use benchsweep_model::short_id;
use miette::{Result, miette};
use serde_json::json;

use super::Args;
use crate::Ending;
use crate::project::Project;
use crate::ui::{self, Format, Table};
use crate::workflows::backfill;
use crate::workflows::fleet::{self, Order, Outcome};
use crate::workflows::plan::{Suite, Target};

impl Args {
    pub(super) fn send_out(&self, project: &Project) -> Result<Ending> {
        if project.globals.machine.is_some() {
            return Err(miette!(help = "leave out --machine", "a worker's machine has the worker's name"));
        }
        let config = project.config()?;
        let (workers, benchmarks) =
            (fleet::choose(&config.workers, &self.on)?, Suite::chosen(project, &config, &self.set)?);
        let mut targets = Target::all(project, &self.revisions)?;
        if targets.is_empty() {
            ui::note("error: nothing was measured: the range holds no commits");
            return Ok(if self.missing { Ending::Fine } else { Ending::Failure });
        } else if targets[0].dirty.is_some() {
            ui::warn("workers get HEAD and the config; other uncommitted edits stay here");
        }
        if let Some(most) = self.max_commits.filter(|_| !self.missing) {
            targets.drain(..targets.len().saturating_sub(most.get()));
        }
        let store = project.create_store()?;
        backfill::introduce(project, &config, &store, &targets)?;
        let order = Order::new(project, &store, &targets, self.flags(project), self.missing)?;
        let outcomes = fleet::run(project, &store, &workers, &order, benchmarks.len())?;
        self.show(&outcomes)?;
        Ok(if outcomes.iter().all(|outcome| outcome.faults.is_empty()) { Ending::Fine } else { Ending::Failure })
    }

    /// Those that a worker must get too.
    fn flags(&self, project: &Project) -> Vec<String> {
        let single = [
            self.missing.then(|| "--missing".to_owned()),
            self.max_commits.map(|most| format!("--max-commits={most}")),
            self.budget.map(|time| format!("--budget={}", humantime::format_duration(time))),
            project.globals.gpu.as_ref().map(|name| format!("--gpu={name}")),
        ];
        let benches = project.globals.bench.iter().map(|glob| format!("--bench={glob}"));
        single
            .into_iter()
            .flatten()
            .chain(benches)
            .chain(self.set.iter().map(|setting| format!("--set={setting}")))
            .collect()
    }

    fn show(&self, outcomes: &[Outcome]) -> Result<()> {
        let runs = outcomes
            .iter()
            .flat_map(|outcome| outcome.runs.iter().map(move |(run, tally)| (&outcome.name, run, tally)));
        if self.format == Format::Json {
            let runs = runs.map(|(worker, run, tally)| {
                json!({
                    "id": run.id, "commit": run.commit, "dirty": false, "machine": run.machine.name, "status": run.status.name(),
                    "worker": worker, "measurements": tally.measurements,
                })
            });
            let workers = outcomes.iter().map(|outcome| json!({ "name": outcome.name, "problems": outcome.faults }));
            return ui::print_json(json!({ "runs": runs.collect::<Vec<_>>(), "workers": workers.collect::<Vec<_>>() }));
        }
        let rows = runs.map(|(worker, run, tally)| {
            let names = [worker, short_id(run.commit.as_deref().unwrap_or("")), &run.machine.name, run.status.name()]
                .map(String::from);
            let counts = [tally.measurements, tally.failed, tally.skipped].map(|count| count.to_string());
            std::array::from_fn(|column| names.iter().chain(&counts).nth(column).cloned().unwrap_or_default())
        });
        ui::print(
            Table::new(["worker", "commit", "machine", "run", "measurements", "failed", "skipped"], rows)
                .render(self.format),
        )
    }
}

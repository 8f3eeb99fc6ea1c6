mod remote;
mod results;
mod worker;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use benchsweep_analysis::{Change, State, Verdict};
use benchsweep_model::counted;
use benchsweep_runner::Setting;
use benchsweep_store::Store;
use miette::Result;
use results::{points_table, runs_table, to_json};
use serde_json::json;

use super::bisect;
use crate::Ending;
use crate::project::Project;
use crate::ui::{self, Format, Table};
use crate::workflows::backfill::{self, Limits};
use crate::workflows::bisect::Bisect;
use crate::workflows::judge::Case;
use crate::workflows::plan::{Part, Suite, Target};
use crate::workflows::recorder::Swept;
use crate::workflows::workshop::Workshop;

/// Measure the working tree, or other commits, and store the results
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  benchsweep run\n  benchsweep run v1.0..main --missing --max-commits 20\n  \
    benchsweep run --bench sort --set n=64,128\n  benchsweep run main --on m3-max,cluster")]
pub(crate) struct Args {
    /// Revisions, and first-parent ranges without A [default: the working tree]
    #[arg(value_name = "REV|A..B")]
    revisions: Vec<String>,
    /// Measure only what the store lacks, and resume an interrupted run
    #[arg(long)]
    missing: bool,
    /// Measure only the newest N of the commits
    #[arg(long, value_name = "N")]
    max_commits: Option<NonZeroUsize>,
    /// Begin no further commit after this long, as in 30min
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    budget: Option<Duration>,
    /// Then narrow each regression in the range to one commit
    #[arg(long, conflicts_with = "dry_run")]
    bisect: bool,
    /// Other values for an axis, as in n=64,128. May be repeated
    #[arg(long, value_name = "AXIS=VALUES")]
    set: Vec<Setting>,
    /// Measure on these of the config's workers, all at once, and not here; * is a wildcard
    #[arg(long, value_name = "WORKER", value_delimiter = ',', conflicts_with_all = ["bisect", "dry_run", "shard"])]
    on: Vec<String>,
    /// Measure only every Nth benchmark, from the Ith on
    #[arg(long, value_name = "I/N")]
    shard: Option<Part>,
    /// As a worker: store nothing here, and write a shard to this file as results come; - is standard output
    #[arg(long, hide = true, value_name = "FILE")]
    echo: Option<PathBuf>,
    /// As a worker: a shard of what is not missing
    #[arg(long, hide = true, value_name = "FILE", requires = "echo")]
    known: Option<PathBuf>,
    /// Show what would be measured, and run nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        if self.dry_run {
            return self.rehearse(project);
        } else if !self.on.is_empty() {
            return self.send_out(project);
        } else if let Some(echo) = &self.echo {
            return self.work(project, echo);
        }
        let (suite, targets) = (self.suite(project)?, Target::all(project, &self.revisions)?);
        let store = project.create_store()?;
        backfill::introduce(project, &suite.config, &store, &targets)?;
        let workshop = Workshop::open(project, &suite)?;
        let (runs, ending) = self.measure(&workshop, &store, &targets)?;
        let mut findings = Vec::new();
        if self.bisect {
            let is_in_range = |change: &&Change| targets.iter().any(|target| target.commit.id == change.commit);
            let is_wide = |change: &&Change| {
                change.verdict == Verdict::Regression
                    && change.state != State::Acknowledged
                    && change.places[1] - change.places[0] > 1
            };
            let is_runnable = |change: &&Change| {
                suite.benchmarks().any(|(_, benchmark)| benchmark.name == change.benchmark || benchmark.is_tool())
            };
            let case = Case::on_every_machine(project)?;
            for change in case.changes.iter().filter(is_in_range).filter(is_wide).filter(is_runnable) {
                findings.push(
                    Bisect { workshop: &workshop, store: &store, quest: bisect::quest(change, &case.history, &suite)? }
                        .run()?,
                );
            }
        }
        drop(workshop);
        match (self.format, &runs[..]) {
            (Format::Json, _) => {
                let (runs, bisected) = (
                    Vec::from_iter(runs.iter().map(to_json)),
                    Vec::from_iter(findings.drain(..).map(|finding| bisect::to_json(&finding))),
                );
                ui::print_json(json!({ "runs": runs, "bisected": bisected }))?;
            }
            (_, []) => {}
            (format, [first, ..]) if runs.iter().all(|swept| swept.run.commit == first.run.commit) => {
                let tables = runs
                    .iter()
                    .filter(|swept| !swept.measurements.is_empty())
                    .map(|swept| points_table(swept, runs.len() > 1))
                    .chain([runs_table(&runs)]);
                ui::print(tables.map(|table| table.render(format)).collect::<Vec<_>>().join("\n"))?
            }
            (format, _) => ui::print(runs_table(&runs).render(format))?,
        }
        findings.iter().try_for_each(|finding| bisect::print(finding, self.format))?;
        Ok(ending)
    }

    fn suite(&self, project: &Project) -> Result<Suite> {
        Suite::load_part(project, &self.set, self.shard)
    }

    fn measure(&self, workshop: &Workshop, store: &Store, targets: &[Target]) -> Result<(Vec<Swept>, Ending)> {
        // One part may get no benchmark that can run here, while the others do.
        if self.shard.is_some() && workshop.suite.rigs.is_empty() {
            ui::note("this shard has nothing to measure");
            return Ok((Vec::new(), Ending::Fine));
        }
        backfill::measure(workshop, store, targets, self.limits())
    }

    fn limits(&self) -> Limits {
        Limits { only_missing: self.missing, commits: self.max_commits, time: self.budget }
    }

    fn rehearse(&self, project: &Project) -> Result<Ending> {
        let suite = self.suite(project)?;
        let store = if self.missing { project.existing_store()? } else { None };
        let plan = backfill::plan(&suite, &Target::all(project, &self.revisions)?, store.as_ref(), self.limits())?;
        let mut points = BTreeMap::new();
        for (target, _) in &plan {
            for job in suite.jobs(target, store.as_ref())? {
                for (sweep, (point, skip)) in
                    job.sweeps.iter().flat_map(|sweep| sweep.points().map(move |point| (sweep, point)))
                {
                    points
                        .entry((&sweep.benchmark().name, &job.rig.machine.name, &point.params))
                        .or_insert_with(|| (sweep.benchmark().command_line(point), skip.map(String::from)));
                }
            }
        }
        if self.format == Format::Json {
            let commits = plan.iter().map(|(target, points)| json!({ "commit": target.commit.id, "dirty": target.dirty.is_some(), "points": points }));
            let points = points.iter().map(|((benchmark, machine, params), (command, skip))| {
                json!({ "benchmark": benchmark, "params": params, "machine": machine, "command": command, "skip": skip })
            });
            ui::print_json(json!({ "commits": commits.collect::<Vec<_>>(), "points": points.collect::<Vec<_>>() }))?;
        } else {
            suite.rigs.iter().for_each(|rig| ui::note(format!("machine: {}", rig.machine.name)));
            let commits = plan.iter().map(|(target, points)| [target.label(), counted(*points, "point")]);
            let points = points.into_iter().map(|((benchmark, machine, params), (command, skip))| {
                let machine = if suite.rigs.len() > 1 { machine.clone() } else { String::new() };
                [benchmark.clone(), machine, params.label(), command, skip.unwrap_or_default()]
            });
            let tables = [
                Table::new(["benchmark", "machine", "point", "runs", "skipped"], points),
                Table::new(["commit", "to measure"], commits),
            ];
            ui::print(tables.map(|table| table.render(self.format)).join("\n"))?;
        }
        Ok(Ending::Fine)
    }
}

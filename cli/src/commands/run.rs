use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::time::Duration;

use benchsweep_analysis::{Change, State, Verdict};
use benchsweep_model::{
    Measurement, Metric, Outcome, Params, Status, counted, excerpt, quantile, quantity, short_id, throughputs,
};
use benchsweep_runner::Setting;
use miette::Result;
use serde_json::json;

use super::bisect;
use crate::Ending;
use crate::project::Project;
use crate::ui::{self, Format, Table};
use crate::workflows::backfill::{self, Limits};
use crate::workflows::bisect::Bisect;
use crate::workflows::judge::Case;
use crate::workflows::plan::{Suite, Target};
use crate::workflows::recorder::Swept;
use crate::workflows::workshop::Workshop;

/// Measure the working tree, or other commits, and store the results
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  benchsweep run\n  benchsweep run v1.0..main --missing --max-commits 20\n  \
    benchsweep run --bench sort --set n=64,128")]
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
        }
        let (suite, targets) = (Suite::load(project, &self.set)?, Target::all(project, &self.revisions)?);
        let store = project.create_store()?;
        let workshop = Workshop::open(project, &suite)?;
        let (runs, ending) = backfill::measure(&workshop, &store, &targets, self.limits())?;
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
                    .map(points_table)
                    .chain([runs_table(&runs)]);
                ui::print(tables.map(|table| table.render(format)).collect::<Vec<_>>().join("\n"))?
            }
            (format, _) => ui::print(runs_table(&runs).render(format))?,
        }
        findings.iter().try_for_each(|finding| bisect::print(finding, self.format))?;
        Ok(ending)
    }

    fn limits(&self) -> Limits {
        Limits { only_missing: self.missing, commits: self.max_commits, time: self.budget }
    }

    fn rehearse(&self, project: &Project) -> Result<Ending> {
        let suite = Suite::load(project, &self.set)?;
        let store = if self.missing { project.existing_store()? } else { None };
        let plan = backfill::plan(&suite, &Target::all(project, &self.revisions)?, store.as_ref(), self.limits())?;
        let mut points = BTreeMap::new();
        for (target, _) in &plan {
            for job in suite.jobs(target, store.as_ref())? {
                for (sweep, (point, skip)) in
                    job.sweeps.iter().flat_map(|sweep| sweep.points().map(move |point| (sweep, point)))
                {
                    points.entry((&sweep.benchmark().name, &point.params)).or_insert_with(|| {
                        (&job.rig.machine.name, sweep.benchmark().command_line(point), skip.map(String::from))
                    });
                }
            }
        }
        if self.format == Format::Json {
            let commits = plan.iter().map(|(target, points)| json!({ "commit": target.commit.id, "dirty": target.dirty.is_some(), "points": points }));
            let points = points.iter().map(|((benchmark, params), (machine, command, skip))| {
                json!({ "benchmark": benchmark, "params": params, "machine": machine, "command": command, "skip": skip })
            });
            ui::print_json(json!({ "commits": commits.collect::<Vec<_>>(), "points": points.collect::<Vec<_>>() }))?;
        } else {
            suite.rigs.iter().for_each(|rig| ui::note(format!("machine: {}", rig.machine.name)));
            let commits = plan.iter().map(|(target, points)| [target.label(), counted(*points, "point")]);
            let points = points.into_iter().map(|((benchmark, params), (_, command, skip))| {
                [benchmark.clone(), params.label(), command, skip.unwrap_or_default()]
            });
            let tables = [
                Table::new(["benchmark", "point", "runs", "skipped"], points),
                Table::new(["commit", "to measure"], commits),
            ];
            ui::print(tables.map(|table| table.render(self.format)).join("\n"))?;
        }
        Ok(Ending::Fine)
    }
}

/// How many points ended in each way: measured, failed or timed out, skipped.
fn counts(swept: &Swept) -> [usize; 3] {
    let points: BTreeMap<(&str, &Params), Status> = swept
        .measurements
        .iter()
        .map(|(key, measurement)| ((key.benchmark.as_str(), &key.params), measurement.outcome.status()))
        .collect();
    let count = |holds: fn(Status) -> bool| points.values().filter(|&&status| holds(status)).count();
    [count(|status| status == Status::Ok), count(Status::is_failure), count(|status| status == Status::Skipped)]
}

fn to_json(swept: &Swept) -> serde_json::Value {
    let ([ok, failed, skipped], run) = (counts(swept), &swept.run);
    json!({
        "id": run.id, "commit": run.commit, "dirty": run.dirty.is_some(), "machine": run.machine.name,
        "status": run.status.name(), "points": { "ok": ok, "failed": failed, "skipped": skipped },
    })
}

fn runs_table(runs: &[Swept]) -> Table {
    let rows = runs.iter().map(|swept| {
        let ([ok, failed, skipped], run) = (counts(swept).map(|count| count.to_string()), &swept.run);
        let commit = format!(
            "{}{}",
            short_id(run.commit.as_deref().unwrap_or("")),
            if run.dirty.is_some() { " (dirty)" } else { "" }
        );
        [commit, run.machine.name.clone(), run.status.name().to_owned(), ok, failed, skipped]
    });
    Table::new(["commit", "machine", "run", "measured", "failed", "skipped"], rows)
}

fn points_table(swept: &Swept) -> Table {
    let shown = swept
        .measurements
        .values()
        .filter(|measurement| ![Metric::CPU_TIME, Metric::PEAK_MEMORY].contains(&&*measurement.key.metric.name));
    let rows = shown.map(|Measurement { key, outcome, work, .. }| {
        let value = outcome.value();
        let mut samples = if let Outcome::Samples(samples) = outcome { samples.to_vec() } else { Vec::new() };
        samples.sort_by(f64::total_cmp);
        let spread = value.map(|value| 50.0 * (quantile(&samples, 0.75) - quantile(&samples, 0.25)) / value.abs());
        let rates = throughputs(&key.metric, work)
            .filter_map(|(amount, unit)| Some(quantity(amount / value.filter(|&time| time > 0.0)?, &unit)));
        [
            excerpt(&key.benchmark, 40),
            excerpt(&key.params.label(), 60),
            key.metric.name.clone(),
            value.map_or(outcome.status().name().to_owned(), |value| quantity(value, &key.metric.unit)),
            spread
                .filter(|spread| spread.is_finite() && samples.len() > 1)
                .map(|spread| format!("±{spread:.1}%"))
                .unwrap_or_default(),
            value.map(|_| samples.len().to_string()).unwrap_or_default(),
            rates.collect::<Vec<_>>().join(", "),
            excerpt(outcome.reason().lines().next().unwrap_or(""), 80),
        ]
    });
    Table::new(["benchmark", "point", "metric", "median", "quartiles", "samples", "throughput", "reason"], rows)
}

use std::collections::{BTreeMap, BTreeSet};

use benchsweep_model::{Machine, Params, Run, RunKind, Series, short_id};
use benchsweep_store::{Store, Tally};
use miette::Result;
use serde_json::{Value, json};

use crate::Ending;
use crate::project::Project;
use crate::ui::{self, Format, Table};

/// Show what the store holds
#[derive(clap::Args)]
#[command(after_help = "Example:\n  benchsweep list runs --machine m3-max")]
pub(crate) struct Args {
    #[arg(value_enum, default_value = "runs")]
    what: What,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum What {
    Runs,
    Machines,
    Benchmarks,
}

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        let store = project.open_store()?;
        let series = store.series(|series| project.wants(series))?;
        project.check_filters(series.len())?;
        let (json, table) = match self.what {
            What::Runs => runs(&wanted_runs(project, &store)?),
            What::Machines if project.globals.bench.is_empty() => machines(
                store.machines()?.into_iter().filter(|(_, last)| project.wants_machine(&last.machine)).collect(),
            ),
            What::Machines => machines(wanted_runs(project, &store)?.into_iter().map(|(run, _)| (1, run)).collect()),
            What::Benchmarks => benchmarks(&series),
        };
        if self.format == Format::Json {
            ui::print_json(json)?
        } else {
            ui::print(table.render(self.format))?
        }
        Ok(Ending::Fine)
    }
}

fn wanted_runs(project: &Project, store: &Store) -> Result<Vec<(Run, Tally)>> {
    let mut runs = store.runs()?;
    runs.retain(|(run, _)| project.wants_machine(&run.machine));
    if !project.globals.bench.is_empty() {
        let results = store.load(|_| true, |series| project.wants(series))?;
        let holding: BTreeSet<&str> =
            results.series.iter().flat_map(Series::runs).map(|run| &*results.runs[run as usize].id).collect();
        runs.retain(|(run, _)| holding.contains(run.id.as_str()));
    }
    Ok(runs)
}

fn when(run: &Run) -> String {
    run.measured_at.map(|time| time.strftime("%F %R UTC").to_string()).unwrap_or_default()
}

fn runs(runs: &[(Run, Tally)]) -> (Value, Table) {
    let objects = runs.iter().map(|(run, tally)| {
        json!({
            "id": run.id, "kind": run.kind.name(), "commit": run.commit, "dirty": run.dirty.is_some(),
            "machine": run.machine.label, "hardware": run.machine.hardware, "measured_at": run.measured_at,
            "status": run.status.name(), "excluded": run.excluded, "measurements": tally.measurements,
            "failed": tally.failed, "skipped": tally.skipped, "environment": run.environment,
            "definitions": run.definitions,
        })
    });
    let rows = runs.iter().map(|(run, tally)| {
        let count = |count: u32| if count == 0 { String::new() } else { count.to_string() };
        let notes = [
            (run.kind != RunKind::Commit, run.kind.name()),
            (run.dirty.is_some(), "dirty"),
            (run.excluded, "excluded"),
        ];
        [
            run.id.chars().take(8).collect(),
            short_id(run.commit.as_deref().unwrap_or("")).to_owned(),
            run.machine.label.clone(),
            when(run),
            run.status.name().to_owned(),
            tally.measurements.to_string(),
            count(tally.failed),
            count(tally.skipped),
            notes.iter().filter(|(holds, _)| *holds).map(|&(_, note)| note).collect::<Vec<_>>().join(", "),
        ]
    });
    let header = ["run", "commit", "machine", "measured", "status", "measurements", "failed", "skipped", "note"];
    (json!({ "runs": objects.collect::<Vec<_>>() }), Table::new(header, rows))
}

/// From runs, each standing for so many of its machine's.
fn machines(mut runs: Vec<(u32, Run)>) -> (Value, Table) {
    runs.sort_by_key(|(_, run)| run.measured_at);
    let mut machines: BTreeMap<&str, (&Machine, u32, &Run)> = BTreeMap::new();
    for (more, run) in &runs {
        let (machine, count, last) = machines.entry(&run.machine.label).or_insert((&run.machine, 0, run));
        // Of the machines that share a label, this prefers the one whose hardware is known.
        (*machine, *count, *last) = (std::cmp::max(*machine, &run.machine), *count + more, run);
    }
    let objects = machines.values().map(|(machine, count, last)| {
        json!({ "name": machine.label, "hardware": machine.hardware, "runs": count, "last_run": last.id })
    });
    let rows = machines
        .values()
        .map(|(machine, count, last)| [machine.label.clone(), machine.hardware.clone(), count.to_string(), when(last)]);
    (
        json!({ "machines": objects.collect::<Vec<_>>() }),
        Table::new(["machine", "hardware", "runs", "last measured"], rows),
    )
}

fn benchmarks(series: &[Series]) -> (Value, Table) {
    let mut benchmarks: BTreeMap<&str, Vec<&Series>> = BTreeMap::new();
    series.iter().for_each(|series| benchmarks.entry(&series.key.benchmark).or_default().push(series));
    let (objects, rows): (Vec<_>, Vec<_>) = benchmarks
        .into_iter()
        .map(|(name, series)| {
            let points: BTreeSet<&Params> = series.iter().map(|series| &series.key.params).collect();
            let parameters: BTreeSet<&str> = points.iter().flat_map(|point| point.iter()).map(|(name, _)| name).collect();
            let metrics: BTreeSet<&str> = series.iter().map(|series| series.key.metric.name.as_str()).collect();
            let machines: BTreeSet<&str> = series.iter().map(|series| series.machine.label.as_str()).collect();
            let object = json!({ "name": name, "points": points.len(), "parameters": parameters, "metrics": metrics, "machines": machines });
            let [parameters, metrics, machines] = [parameters, metrics, machines].map(|names| Vec::from_iter(names).join(", "));
            (object, [name.to_owned(), points.len().to_string(), parameters, metrics, machines])
        })
        .unzip();
    (json!({ "benchmarks": objects }), Table::new(["benchmark", "points", "parameters", "metrics", "machines"], rows))
}

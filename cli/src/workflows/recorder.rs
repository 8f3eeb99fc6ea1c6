//! Saving a tree's measurements as they come: in a run for the rig's machine, and one for each device that a tool names.

use std::collections::{BTreeMap, HashMap};

use benchsweep_model::{Machine, Measurement, Metric, Outcome, Params, Run, RunStatus, SeriesKey, Status};
use benchsweep_runner::{Benchmark, Gpu};
use benchsweep_store::Store;
use miette::Result;

use super::workshop::{Workshop, new_run_id};

/// What a compiler's figures do not depend on.
const HOST_FACTS: [&str; 3] = ["os", "kernel", "governor"];

/// A run, and the last state of what it measured.
pub(crate) struct Swept {
    pub(crate) run: Run,
    pub(crate) measurements: BTreeMap<SeriesKey, Measurement>,
}

impl Swept {
    pub(crate) fn has_values(&self) -> bool {
        self.measurements.values().any(|measurement| measurement.outcome.value().is_some())
    }
}

pub(crate) struct Recorder<'a> {
    workshop: &'a Workshop<'a>,
    store: &'a Store,
    /// The rig's run, which the others are made from.
    model: Run,
    runs: Vec<Swept>,
    /// The config's benchmark that each series has come from.
    sources: HashMap<(usize, SeriesKey), String>,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(workshop: &'a Workshop<'a>, store: &'a Store, run: Run) -> Self {
        Self { workshop, store, model: run, runs: Vec::new(), sources: HashMap::new() }
    }

    /// Stores the rig's run before it has any results, so that an abrupt end shows.
    pub(crate) fn begin(&mut self, axes: &BTreeMap<String, Option<String>>) -> Result<()> {
        self.runs.push(Swept { run: self.model.clone(), measurements: BTreeMap::new() });
        Ok(self.store.begin_run(&self.model, axes)?)
    }

    /// Saves what came of `benchmark`, and returns the failures among it.
    pub(crate) fn record(&mut self, benchmark: &Benchmark, measurements: Vec<Measurement>) -> Result<Vec<Measurement>> {
        let mut by_run: BTreeMap<usize, Vec<Measurement>> = BTreeMap::new();
        for measurement in measurements {
            let index = self.run_for(measurement.device.as_ref());
            let source = self.sources.entry((index, measurement.key.clone())).or_insert_with(|| benchmark.name.clone());
            by_run.entry(index).or_default().push(match *source == benchmark.name {
                true => measurement,
                false => clash(benchmark, source, &measurement),
            });
        }
        let mut failures = Vec::new();
        for (index, measurements) in by_run {
            let Swept { run, measurements: known } = &mut self.runs[index];
            // The rig's run names the tools that it holds in full, which `--missing` goes by.
            let is_whole = self.model.definitions.contains_key(&benchmark.name);
            let names =
                measurements.iter().map(|it| &it.key.benchmark).chain(Some(&benchmark.name).filter(|_| is_whole));
            let new = names.filter(|&name| !run.definitions.contains_key(name) || known.is_empty());
            let axes: BTreeMap<String, Option<String>> =
                new.map(|name| (name.clone(), benchmark.axis.clone())).collect();
            if !axes.is_empty() {
                run.definitions.extend(axes.keys().map(|name| (name.clone(), benchmark.definition.clone())));
                self.store.begin_run(run, &axes)?;
            }
            self.store.record(&run.id, &measurements)?;
            for measurement in measurements {
                let is_failure = |it: &Measurement| it.outcome.status().is_failure();
                let earlier = known.insert(measurement.key.clone(), measurement.clone());
                failures
                    .extend(Some(measurement).filter(|it| is_failure(it) && !earlier.as_ref().is_some_and(is_failure)));
            }
        }
        failures.dedup_by(|a, b| (&a.key.benchmark, &a.key.params) == (&b.key.benchmark, &b.key.params));
        Ok(failures)
    }

    /// Notes how a GPU's clocks stand after some work, and warns if it is held back.
    pub(crate) fn watch(&mut self, gpu: &Gpu) -> Result<()> {
        let Some(Swept { run, .. }) = self.runs.iter_mut().find(|swept| swept.run.id == self.model.id) else {
            return Ok(());
        };
        for (name, reading) in gpu.readings() {
            if name == "throttling" && run.environment.context.get(name) != Some(&reading) {
                self.workshop
                    .progress
                    .note(format!("warning: {} is throttled ({reading}), so its timings may be slow", gpu.name()));
            }
            run.environment.context.insert(name.to_owned(), reading);
        }
        Ok(self.store.begin_run(run, &BTreeMap::new())?)
    }

    pub(crate) fn finish(mut self) -> Result<Vec<Swept>> {
        for Swept { run, .. } in &mut self.runs {
            run.status = match self.workshop.is_interrupted() {
                true => self.store.cancel_run(&run.id).map(|()| RunStatus::Cancelled)?,
                false => self.store.finish_run(&run.id)?,
            };
        }
        Ok(self.runs)
    }

    fn run_for(&mut self, device: Option<&Machine>) -> usize {
        let machine = self.workshop.machine_of(device, &self.model.machine);
        self.runs.iter().position(|swept| swept.run.machine == machine).unwrap_or_else(|| {
            let mut run = self.model.clone();
            if machine != run.machine {
                (run.id, run.definitions) = (new_run_id(), BTreeMap::new());
                run.environment
                    .facts
                    .retain(|name, _| !machine.hardware.is_empty() || !HOST_FACTS.contains(&name.as_str()));
                run.machine = machine;
            }
            self.runs.push(Swept { run, measurements: BTreeMap::new() });
            self.runs.len() - 1
        })
    }
}

/// A result must not replace another of its name.
fn clash(benchmark: &Benchmark, other: &str, measurement: &Measurement) -> Measurement {
    let key = SeriesKey { benchmark: benchmark.name.clone(), metric: Metric::time(), params: Params::default() };
    let reason = format!(
        "reports `{}`, as `{other}` does; tell them apart with a grid, as in grid.part = [\"a\"]",
        measurement.key.benchmark
    );
    Measurement::new(key, Outcome::Absent(Status::Failed, reason.into()))
}

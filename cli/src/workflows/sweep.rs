//! Measuring commits into the store: check out, build, sweep, and save as it goes.

use std::collections::BTreeMap;

use benchsweep_model::{Measurement, Run, RunStatus, SeriesKey, counted, excerpt, short_id};
use benchsweep_store::Store;
use miette::Result;

use super::plan::{Job, Target};
use super::workshop::{Place, Tree, Workshop};

/// Past this many in a run, failures are only counted.
const MOST_FAILURES_SHOWN: usize = 5;

/// A run that has ended, and the last state of what it measured.
pub(crate) struct Swept {
    pub(crate) run: Run,
    pub(crate) measurements: BTreeMap<SeriesKey, Measurement>,
}

pub(crate) struct Sweeper<'a> {
    workshop: &'a Workshop<'a>,
    store: &'a Store,
    /// The points to be measured in all, and those behind.
    total: usize,
    behind: usize,
}

impl<'a> Sweeper<'a> {
    pub(crate) fn new(workshop: &'a Workshop<'a>, store: &'a Store, points: usize) -> Self {
        Self { workshop, store, total: points, behind: 0 }
    }

    /// Measures a target, in a run for each job. `None` if it could not be checked out.
    pub(crate) fn measure(&mut self, target: &Target, jobs: Vec<Job>) -> Result<Option<Vec<Swept>>> {
        let in_place = target.is_working_tree || !jobs.iter().any(Job::needs_build);
        let mut tree =
            match self.workshop.tree(target, if in_place { Place::WorkingTree } else { Place::FirstCheckout }) {
                Ok(tree) => tree,
                Err(_) if self.workshop.is_interrupted() => return Ok(None),
                Err(error) => {
                    self.workshop.complain(&target.label(), &format!("cannot be checked out: {error}"));
                    return Ok(None);
                }
            };
        let mut runs = Vec::new();
        for job in jobs {
            if !self.workshop.is_interrupted() {
                runs.push(self.run(job, &mut tree)?);
            }
        }
        Ok(Some(runs))
    }

    fn run(&mut self, mut job: Job, tree: &mut Tree) -> Result<Swept> {
        let (workshop, store) = (self.workshop, self.store);
        let run = self.begin(&mut job, tree)?;
        let built = if job.needs_build() { workshop.build(tree) } else { Ok(()) };
        let mut swept = Swept { run, measurements: BTreeMap::new() };
        let mut failures = 0;
        for sweep in job.sweeps {
            let (benchmark, count) = (sweep.benchmark(), sweep.points().len());
            let place = format!("{}: {}", short_id(&tree.target.commit.id), excerpt(&benchmark.name, 60));
            match &built {
                _ if workshop.is_interrupted() => break,
                Err(reason) if !benchmark.is_built_in() => swept.record(store, sweep.fail(reason))?,
                _ => {
                    workshop.progress.stage(format!("{place}, {}", counted(count, "point")));
                    sweep.run(&mut tree.workspace, fastrand::u64(..), |step| {
                        if let Some(failed) = step.measurements.first().filter(|it| it.outcome.status().is_failure()) {
                            failures += 1;
                            if failures <= MOST_FAILURES_SHOWN {
                                workshop.complain(
                                    format!("{place} {}", failed.key.params.label()).trim_end(),
                                    failed.outcome.reason(),
                                );
                            }
                        }
                        workshop.progress.advance((self.behind as f64 + step.done * count as f64) / self.total as f64);
                        swept.record(store, step.measurements)
                    })?;
                }
            }
            self.behind += count;
        }
        swept.run.status = if workshop.is_interrupted() {
            store.cancel_run(&swept.run.id)?;
            RunStatus::Cancelled
        } else {
            store.finish_run(&swept.run.id)?
        };
        Ok(swept)
    }

    /// Stores a new run, or reopens the job's interrupted one.
    fn begin(&self, job: &mut Job, tree: &Tree) -> Result<Run> {
        let mut run = self.workshop.new_run(tree, job.rig);
        run.definitions = job.each(|benchmark| benchmark.definition.clone());
        // Samples from another environment or definition must not be mixed into one run.
        let fits = |earlier: &Run| {
            let agrees = |(name, hash)| earlier.definitions.get(name).is_none_or(|known: &String| known == hash);
            earlier.environment.facts == run.environment.facts && run.definitions.iter().all(agrees)
        };
        if let Some(mut earlier) = job.interrupted.take().filter(|earlier| fits(&earlier.run)) {
            job.sweeps.iter_mut().for_each(|sweep| sweep.resume(&earlier.measurements));
            earlier.run.definitions.append(&mut run.definitions);
            run = earlier.run;
        }
        self.store.begin_run(&run, &job.each(|benchmark| benchmark.axis.clone()))?;
        Ok(run)
    }
}

impl Swept {
    pub(crate) fn has_values(&self) -> bool {
        self.measurements.values().any(|measurement| measurement.outcome.value().is_some())
    }

    fn record(&mut self, store: &Store, measurements: Vec<Measurement>) -> Result<()> {
        if !measurements.is_empty() {
            store.record(&self.run.id, &measurements)?;
        }
        self.measurements.extend(measurements.into_iter().map(|measurement| (measurement.key.clone(), measurement)));
        Ok(())
    }
}

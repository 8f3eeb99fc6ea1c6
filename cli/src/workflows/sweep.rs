//! Measuring commits into the store: check out, build, sweep, and save as it goes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use benchsweep_model::{Measurement, Run, RunStatus, SeriesKey, counted, excerpt, short_id};
use benchsweep_runner::{Interrupt, Workspace};
use benchsweep_store::Store;
use miette::{Result, miette};

use super::plan::{Job, Suite, Target};
use super::scratch::Scratch;
use crate::project::Project;
use crate::ui::{self, Progress};

/// Past this many in a run, failures are only counted.
const MOST_FAILURES_SHOWN: usize = 5;

/// A run that has ended, and the last state of what it measured.
pub(crate) struct Swept {
    pub(crate) run: Run,
    pub(crate) measurements: BTreeMap<SeriesKey, Measurement>,
}

/// Holds the repository's turn to measure.
pub(crate) struct Sweeper<'a> {
    project: &'a Project,
    store: &'a Store,
    interrupt: &'a Interrupt,
    scratch: Scratch,
    pub(crate) progress: Progress,
    /// The points to be measured in all, and those behind.
    points: (usize, usize),
}

/// A target's files, ready for commands to run in.
pub(crate) struct Tree {
    pub(crate) folder: PathBuf,
    pub(crate) workspace: Workspace,
    /// The build's outcome, once it has been tried.
    built: Option<Result<(), String>>,
}

impl<'a> Sweeper<'a> {
    /// `None` if interrupted while waiting for its turn.
    pub(crate) fn start(
        project: &'a Project,
        suite: &Suite,
        store: &'a Store,
        interrupt: &'a Interrupt,
    ) -> Result<Option<Self>> {
        let Some(scratch) = Scratch::take(project, interrupt)? else { return Ok(None) };
        suite.rigs.iter().for_each(|rig| ui::note(format!("machine: {}", rig.machine.name)));
        suite.host.warnings().into_iter().for_each(ui::warn);
        Ok(Some(Self { project, store, interrupt, scratch, progress: Progress::start(), points: (0, 0) }))
    }

    /// Tells the progress bar how many more points are to come.
    pub(crate) fn expect(&mut self, points: usize) {
        self.points.0 = self.points.1 + points;
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupt.signal().is_some()
    }

    /// Measures a target, in a run for each job. `None` if it could not be checked out.
    pub(crate) fn measure(&mut self, suite: &Suite, target: &Target, jobs: Vec<Job>) -> Result<Option<Vec<Swept>>> {
        let in_place = target.is_working_tree || !jobs.iter().any(Job::needs_build);
        let mut tree = match self.tree((!in_place).then_some(target), false) {
            Ok(tree) => tree,
            Err(_) if self.is_interrupted() => return Ok(None),
            Err(error) => {
                self.progress.note(format!("warning: {} cannot be checked out: {error}", target.label()));
                return Ok(None);
            }
        };
        let mut runs = Vec::new();
        for job in jobs {
            if !self.is_interrupted() {
                runs.push(self.run(suite, target, job, &mut tree)?);
            }
        }
        Ok(Some(runs))
    }

    /// A scratch checkout of the target or, without one, the working tree.
    pub(crate) fn tree(&self, target: Option<&Target>, second: bool) -> Result<Tree> {
        let repo = self.project.require_repo()?;
        let checkout = target
            .map(|target| repo.check_out(&target.commit.id, &self.scratch.checkout_folder(second)))
            .transpose()?;
        let folder = checkout.as_ref().map_or(repo.root(), |checkout| checkout.root()).join(self.project.subfolder());
        let variables = checkout.map(|checkout| checkout.variables()).unwrap_or_default();
        let workspace = Workspace::new(&folder, variables, self.interrupt)
            .map_err(|error| miette!("cannot watch processes: {error}"))?;
        Ok(Tree { folder, workspace, built: None })
    }

    /// Builds a tree, unless that has been tried. The error is the reason to record.
    pub(crate) fn build(&self, suite: &Suite, target: &Target, tree: &mut Tree) -> Result<(), String> {
        let mut build = || {
            if !tree.folder.is_dir() {
                return Err(format!("this commit has no folder `{}`", self.project.subfolder().display()));
            }
            if suite.config.build.is_some() {
                self.progress.stage(format!("{}: building", target.label()));
            }
            tree.workspace.build(&suite.config)
        };
        let attempt = || {
            build().inspect_err(|reason| {
                if !self.is_interrupted() {
                    self.progress.note(format!("error: {}: {}", target.label(), indented(reason)));
                }
            })
        };
        let outcome = tree.built.take().unwrap_or_else(attempt);
        tree.built.insert(outcome).clone()
    }

    fn run(&mut self, suite: &Suite, target: &Target, mut job: Job, tree: &mut Tree) -> Result<Swept> {
        let mut run = self.new_run(suite, target, &job, tree);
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

        let built = if job.needs_build() { self.build(suite, target, tree) } else { Ok(()) };
        let mut swept = Swept { run, measurements: BTreeMap::new() };
        let mut failures = 0;
        for sweep in job.sweeps {
            let (benchmark, count) = (sweep.benchmark(), sweep.points().len());
            let place = format!("{}: {}", short_id(&target.commit.id), excerpt(&benchmark.name, 60));
            match &built {
                _ if self.is_interrupted() => break,
                Err(reason) if !benchmark.is_built_in() => swept.record(self.store, sweep.fail(reason))?,
                _ => {
                    self.progress.stage(format!("{place}, {}", counted(count, "point")));
                    sweep.run(&mut tree.workspace, fastrand::u64(..), |step| {
                        if let Some(failed) =
                            step.measurements.first().filter(|first| first.outcome.status().is_failure())
                        {
                            failures += 1;
                            if failures <= MOST_FAILURES_SHOWN {
                                let point = format!("{place} {}", failed.key.params.label());
                                self.progress.note(format!(
                                    "error: {}: {}",
                                    point.trim_end(),
                                    indented(failed.outcome.reason())
                                ));
                            }
                        }
                        self.progress.advance((self.points.1 as f64 + step.done * count as f64) / self.points.0 as f64);
                        swept.record(self.store, step.measurements)
                    })?;
                }
            }
            self.points.1 += count;
        }
        swept.run.status = if self.is_interrupted() {
            self.store.cancel_run(&swept.run.id)?;
            RunStatus::Cancelled
        } else {
            self.store.finish_run(&swept.run.id)?
        };
        Ok(swept)
    }

    pub(crate) fn new_run(&self, suite: &Suite, target: &Target, job: &Job, tree: &Tree) -> Run {
        let mut run =
            Run::new(&format!("{:024x}", fastrand::u128(..) >> 32), Some(&target.commit.id), job.rig.machine.clone());
        run.dirty = target.dirty.clone();
        run.measured_at = jiff::Timestamp::now().round(jiff::Unit::Millisecond).ok();
        run.definitions = job.each(|benchmark| benchmark.definition.clone());
        run.environment = suite.host.environment(&suite.config, &tree.folder);
        run.environment.facts.extend(job.rig.facts.iter().cloned());
        let origin = self.project.repo.as_ref().and_then(|repo| repo.origin());
        run.environment.context.extend(origin.map(|url| ("origin".to_owned(), url)));
        run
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

fn indented(reason: &str) -> String {
    reason.replace('\n', "\n    ")
}

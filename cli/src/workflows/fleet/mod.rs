//! `run --on`: measuring on other machines, all at once, and merging their results here as they come.
//!
//! A worker runs `benchsweep run` like any user, with a store in memory that it echoes as a shard.

mod slurm;
mod ssh;
pub(crate) mod visit;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use benchsweep_model::Run;
use benchsweep_runner::{Interrupt, Route, Worker};
use benchsweep_store::{Guest, Store, Tally};
use miette::{Result, miette};
use serde::{Deserialize, Serialize};

use super::plan::Target;
use super::workshop::{Interrupted, listen};
use crate::project::Project;
use crate::ui;

/// What has come in is merged this often, which bounds what a kill of this process can lose.
const MERGE_EVERY: Duration = Duration::from_secs(20);
/// How long a worker has to stop, once told to.
const GRACE: Duration = Duration::from_secs(15);

/// What every worker is to do.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) commits: Vec<String>,
    /// For `run`, beside the commits.
    pub(crate) flags: Vec<String>,
    pub(crate) config: String,
    /// Where commands run, from the root of a checkout.
    pub(crate) subfolder: PathBuf,
    /// With `--missing`: what is stored of these commits, as a shard.
    pub(crate) known: Option<String>,
}

/// The last line of a worker's shard.
#[derive(Serialize, Deserialize)]
pub(crate) struct Farewell {
    pub(crate) is_fine: bool,
}

enum Event {
    Note(String),
    /// A line of the shard of one of its tasks.
    Line(usize, Vec<u8>),
    Fault(String),
}

/// One worker's way to this thread.
#[derive(Clone)]
struct Post<'a> {
    worker: usize,
    sender: Sender<(usize, Event)>,
    interrupt: &'a Interrupt,
}

impl Post<'_> {
    fn send(&self, event: Event) {
        self.sender.send((self.worker, event)).ok();
    }

    /// Passes on a whole line of a task's shard. Returns its verdict, if this is the last.
    fn line(&self, task: usize, line: &[u8]) -> Option<bool> {
        let farewell = serde_json::from_slice::<Farewell>(line).ok();
        // A logout script may print something last.
        if farewell.is_none() && line.starts_with(b"{\"") && line.ends_with(b"}\n") {
            self.send(Event::Line(task, line.to_vec()));
        }
        farewell.map(|farewell| farewell.is_fine)
    }

    fn is_interrupted(&self) -> bool {
        self.interrupt.signal().is_some()
    }
}

/// How it went with one worker.
#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) name: String,
    pub(crate) faults: Vec<String>,
    pub(crate) runs: Vec<(Run, Tally)>,
    /// By task, with whether it has grown since it was merged.
    shards: std::collections::BTreeMap<usize, (Vec<u8>, bool)>,
}

impl Outcome {
    /// A shard that cannot be read is this worker's fault. A store that cannot be written ends it all.
    fn merge(&mut self, store: &Store) -> Result<()> {
        let mut refusals = Vec::new();
        for (shard, has_grown) in self.shards.values_mut().filter(|(_, has_grown)| *has_grown) {
            *has_grown = false;
            let merged = Guest::from_shard(Path::new(&self.name), &shard[..]).and_then(|guest| {
                let runs = guest.runs()?;
                store.merge([Ok(guest)], |_| true).map(|_| runs)
            });
            match merged {
                Ok(runs) => {
                    self.runs.retain(|(known, _)| runs.iter().all(|(run, _)| run.id != known.id));
                    self.runs.extend(runs);
                }
                Err(error) if error.is_guests() => refusals.push(format!("its results were refused: {error}")),
                Err(error) => return Err(error.into()),
            }
        }
        refusals.into_iter().for_each(|refusal| self.fault(refusal));
        Ok(())
    }

    fn fault(&mut self, fault: String) {
        if !self.faults.contains(&fault) {
            ui::note(format!("error: {}: {fault}", self.name));
            self.faults.push(fault);
        }
    }
}

/// The config's workers that match these names or patterns.
pub(crate) fn choose<'a>(all: &'a [Worker], names: &[String]) -> Result<Vec<&'a Worker>> {
    let matches = |name: &String, worker: &Worker| {
        worker.route.is_some() && wildmatch::WildMatch::new(name).matches(&worker.name)
    };
    if let Some(name) = names.iter().find(|name| !all.iter().any(|worker| matches(name, worker))) {
        let known: Vec<&str> =
            all.iter().filter(|worker| worker.route.is_some()).map(|worker| worker.name.as_str()).collect();
        let help = if known.is_empty() {
            "add a [[worker]] with a name and `ssh` or `slurm`".to_owned()
        } else {
            format!("it has {}", known.join(", "))
        };
        return Err(miette!(help = help, "the config has no worker `{name}` that can be reached"));
    }
    Ok(all.iter().filter(|worker| names.iter().any(|name| matches(name, worker))).collect())
}

impl Order {
    pub(crate) fn new(
        project: &Project,
        store: &Store,
        targets: &[Target],
        flags: Vec<String>,
        only_missing: bool,
    ) -> Result<Self> {
        let commits: Vec<String> = targets.iter().map(|target| target.commit.id.clone()).collect();
        let (path, mut known) = (project.config_path(), Vec::new());
        if only_missing {
            let wanted: std::collections::HashSet<&String> = commits.iter().collect();
            let written = store.write_shard(
                &mut known,
                |run| run.commit.as_ref().is_some_and(|id| wanted.contains(id)),
                |_| true,
            )?;
            written.map_err(ui::failed_at(store.path()))?;
        }
        let config = benchsweep_formats::decode(&std::fs::read(&path).map_err(ui::failed_at(&path))?).into_owned();
        let known = only_missing.then(|| String::from_utf8_lossy(&known).into_owned());
        Ok(Self { commits, flags, config, subfolder: project.subfolder(), known })
    }
}

/// `benchmarks` is how many the config has for them, which no job array need outnumber.
pub(crate) fn run(
    project: &Project,
    store: &Store,
    workers: &[&Worker],
    order: &Order,
    benchmarks: usize,
) -> Result<Vec<Outcome>> {
    let interrupt = listen()?;
    let (root, config) = (project.require_repo()?.root(), project.config_path());
    let has_jobs = workers.iter().any(|worker| matches!(worker.route, Some(Route::Slurm { .. })));
    let shared = has_jobs.then(|| project.own_folder()).transpose()?.unwrap_or_default();
    let mut outcomes: Vec<Outcome> =
        workers.iter().map(|worker| Outcome { name: worker.name.clone(), ..Outcome::default() }).collect();
    let (sender, events) = mpsc::channel();
    std::thread::scope(|scope| {
        for (index, &worker) in workers.iter().enumerate() {
            let (post, shared, config) =
                (Post { worker: index, sender: sender.clone(), interrupt: &interrupt }, &shared, &config);
            scope.spawn(move || {
                let ended = match &worker.route {
                    Some(Route::Ssh(destination)) => ssh::run(worker, destination, order, root, &post),
                    Some(Route::Slurm { options, shards }) => {
                        let tasks = shards.unwrap_or(benchmarks).min(benchmarks);
                        slurm::Array { worker, options, tasks, order, root, config }.run(shared, &post)
                    }
                    _ => Ok(()),
                };
                ended.err().into_iter().for_each(|fault| post.send(Event::Fault(fault)));
            });
        }
        drop(sender);
        let mut merged_at = Instant::now();
        loop {
            match events.recv_timeout(Duration::from_secs(1)) {
                Ok((worker, Event::Note(note))) => ui::note(format!("{}: {note}", outcomes[worker].name)),
                Ok((worker, Event::Line(task, line))) => {
                    let (shard, has_grown) = outcomes[worker].shards.entry(task).or_default();
                    shard.extend(line);
                    *has_grown = true;
                }
                Ok((worker, Event::Fault(fault))) => outcomes[worker].fault(fault),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return outcomes.iter_mut().try_for_each(|outcome| outcome.merge(store));
                }
            }
            if merged_at.elapsed() >= MERGE_EVERY {
                outcomes.iter_mut().try_for_each(|outcome| outcome.merge(store)).inspect_err(|_| interrupt.raise())?;
                merged_at = Instant::now();
            }
        }
    })?;
    if let Some(signal) = interrupt.signal() {
        ui::note("cancelled: what the workers had finished is stored, and --missing resumes");
        return Err(Interrupted(signal).into());
    }
    let idle = outcomes.iter_mut().filter(|it| it.runs.is_empty() && it.faults.is_empty() && order.known.is_none());
    idle.for_each(|outcome| outcome.fault("nothing was measured: no benchmark can run there".to_owned()));
    Ok(outcomes)
}

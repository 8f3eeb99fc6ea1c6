//! What `run` is to measure: which benchmarks, on which machines, at which commits, and what is still missing.

use std::collections::{BTreeMap, HashSet};

use benchsweep_model::{Commit, Machine, Params, RunKind};
use benchsweep_runner::{Benchmark, Config, Gpu, Host, Setting, Sweep};
use benchsweep_store::{Earlier, Store};
use miette::{Result, miette};

use crate::project::{Project, host, variable};
use crate::ui;

/// A commit, or the working tree on top of one.
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) commit: Commit,
    pub(crate) is_working_tree: bool,
    pub(crate) dirty: Option<String>,
}

impl Target {
    pub(crate) fn of(commit: Commit) -> Self {
        Self { commit, is_working_tree: false, dirty: None }
    }

    pub(crate) fn working_tree(project: &Project) -> Result<Self> {
        let repo = project.require_repo()?;
        Ok(Self { commit: repo.commit("HEAD")?, is_working_tree: true, dirty: repo.edits()? })
    }

    /// The commits that the revisions and ranges name, each once; with none, the working tree.
    pub(crate) fn all(project: &Project, revisions: &[String]) -> Result<Vec<Self>> {
        if revisions.is_empty() {
            return Ok(vec![Self::working_tree(project)?]);
        }
        let (mut targets, mut seen) = (Vec::new(), HashSet::new());
        for revision in revisions {
            let commits = project.require_repo()?.commits(revision)?;
            targets.extend(commits.into_iter().filter(|commit| seen.insert(commit.id.clone())).map(Self::of));
        }
        // A range is in order of ancestry; separate revisions can only be told by their dates.
        if revisions.len() > 1 {
            targets.sort_by_key(|target| target.commit.date);
        }
        Ok(targets)
    }

    pub(crate) fn label(&self) -> String {
        let commit = benchsweep_report::name_commit(&self.commit);
        if self.dirty.is_some() { format!("{commit} with uncommitted edits") } else { commit }
    }
}

/// One of several parts of a suite. A benchmark is never split, so that a difference between nodes cannot pass for one between sizes.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    /// From 1.
    index: usize,
    count: usize,
}

impl std::str::FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let part =
            numbers.filter(|&(index, count)| (1..=count).contains(&index)).map(|(index, count)| Self { index, count });
        part.ok_or("write it as 2/4, counting from 1")
    }
}

/// The benchmarks that belong to one machine: the CPU, or a GPU.
pub(crate) struct Rig {
    pub(crate) machine: Machine,
    pub(crate) gpu: Option<Gpu>,
    pub(crate) benchmarks: Vec<Benchmark>,
}

/// The config's benchmarks, as the user has narrowed them.
pub(crate) struct Suite {
    /// All of it: the environment that is recorded must not depend on which benchmarks are chosen.
    pub(crate) config: Config,
    pub(crate) host: Host,
    pub(crate) rigs: Vec<Rig>,
}

/// One run to be measured.
pub(crate) struct Job<'a> {
    pub(crate) rig: &'a Rig,
    pub(crate) sweeps: Vec<Sweep<'a>>,
    /// The interrupted run that this one may carry on.
    pub(crate) interrupted: Option<Earlier>,
}

impl Suite {
    pub(crate) fn load(project: &Project, settings: &[Setting]) -> Result<Self> {
        Self::load_part(project, settings, None)
    }

    /// The config's benchmarks that `--bench` chooses, with `--set` applied.
    pub(crate) fn chosen(project: &Project, config: &Config, settings: &[Setting]) -> Result<Vec<Benchmark>> {
        let path = project.config_path();
        let names: Vec<String> = config.benchmarks.iter().map(|benchmark| benchmark.name.clone()).collect();
        let is_wanted = |benchmark: &&Benchmark| {
            project.wants_benchmark(&benchmark.name) || (benchmark.is_tool() && project.wants_more_than(&names))
        };
        let mut chosen: Vec<Benchmark> = config.benchmarks.iter().filter(is_wanted).cloned().collect();
        if names.is_empty() {
            return Err(miette!(
                help = "add a [[benchmark]] with a name and a command",
                "{}: there are no benchmarks",
                path.display()
            ));
        } else if chosen.is_empty() {
            return Err(miette!(
                help = format!("it has {}", names.join(", ")),
                "{}: no benchmark matches --bench",
                path.display()
            ));
        }
        for setting in settings {
            let mut applies = false;
            for benchmark in &mut chosen {
                applies |= benchmark
                    .set(setting)
                    .map_err(|cause| miette!("--set does not suit `{}`: {cause}", benchmark.name))?;
            }
            if !applies {
                let help = "--set replaces the values of an axis that a grid has; --dry-run shows the grids";
                return Err(miette!(help = help, "no chosen benchmark has an axis `{}`", setting.axis()));
            }
        }

        Ok(chosen)
    }

    pub(crate) fn load_part(project: &Project, settings: &[Setting], part: Option<Part>) -> Result<Self> {
        let config = project.config()?;
        let mut chosen = Self::chosen(project, &config, settings)?;
        if let Some(Part { index, count }) = part {
            chosen = chosen.into_iter().skip(index - 1).step_by(count).collect();
        }

        let mut suite = Self { host: host()?, rigs: Vec::new(), config };
        let (name, wanted) =
            (project.machine_name(), project.globals.gpu.clone().or_else(|| variable("BENCHSWEEP_GPU")));
        let mut left_out: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for mut benchmark in chosen {
            let gpu = match benchmark.place(wanted.as_deref()) {
                Ok(gpu) => gpu.cloned(),
                Err(cause) => {
                    left_out.entry(cause).or_default().push(benchmark.name);
                    continue;
                }
            };
            let machine = gpu
                .as_ref()
                .map_or_else(|| suite.host.machine(name.as_deref()), |gpu| gpu.machine(&suite.host, name.as_deref()));
            match suite.rigs.iter_mut().find(|rig| rig.machine == machine && rig.gpu == gpu) {
                Some(rig) => rig.benchmarks.push(benchmark),
                None => suite.rigs.push(Rig { machine, gpu, benchmarks: vec![benchmark] }),
            }
        }
        for (cause, names) in left_out {
            ui::warn(format!("left out, as each needs a GPU: {}; {cause}", names.join(", ")));
        }
        Ok(suite)
    }

    pub(crate) fn benchmarks(&self) -> impl Iterator<Item = (&Rig, &Benchmark)> {
        self.rigs.iter().flat_map(|rig| rig.benchmarks.iter().map(move |benchmark| (rig, benchmark)))
    }

    /// A job for each machine that has something to measure. Given a store, only what that lacks.
    pub(crate) fn jobs(&self, target: &Target, known: Option<&Store>) -> Result<Vec<Job<'_>>> {
        let mut earlier = known.map(|store| store.runs_of(&target.commit.id)).transpose()?.unwrap_or_default();
        earlier.retain(|Earlier { run, .. }| run.kind == RunKind::Commit && run.dirty == target.dirty && !run.excluded);
        let jobs = self.rigs.iter().map(|rig| {
            let is_same = |Machine { name, hardware, .. }: &Machine| {
                *name == rig.machine.name && (hardware.is_empty() || *hardware == rig.machine.hardware)
            };
            let own = earlier.iter().filter(|earlier| is_same(&earlier.run.machine));
            let sweeps = rig.benchmarks.iter().map(|benchmark| {
                // A compiler's figures are the same on any host.
                let of_targets =
                    earlier.iter().filter(|it| benchmark.names_its_devices() && it.run.machine.hardware.is_empty());
                let done = finished_points(benchmark, own.clone().chain(of_targets));
                Sweep::new(benchmark, self.host.usable_memory(), |params| !done.contains(params))
            });
            let sweeps = sweeps.filter(|sweep| sweep.points().len() > 0).collect();
            Job { rig, sweeps, interrupted: own.clone().next_back().filter(|last| last.run.interrupted).cloned() }
        });
        Ok(jobs.filter(|job| !job.sweeps.is_empty()).collect())
    }
}

impl Job<'_> {
    pub(crate) fn points(&self) -> usize {
        self.sweeps.iter().map(|sweep| sweep.points().len()).sum()
    }

    pub(crate) fn needs_build(&self) -> bool {
        self.sweeps.iter().any(|sweep| !sweep.benchmark().is_built_in())
    }

    /// Something about each benchmark, by name.
    pub(crate) fn each<T>(&self, part: impl Fn(&Benchmark) -> T) -> BTreeMap<String, T> {
        self.sweeps.iter().map(|sweep| (sweep.benchmark().name.clone(), part(sweep.benchmark()))).collect()
    }
}

/// A failure counts, or a commit that never builds would be tried every night. Results of another
/// definition do not.
fn finished_points<'a>(benchmark: &'a Benchmark, runs: impl Iterator<Item = &'a Earlier>) -> HashSet<&'a Params> {
    let mut done = HashSet::new();
    for Earlier { run, measurements, .. } in runs {
        let is_current = |name: &String| run.definitions.get(name).map(|hash| *hash == benchmark.definition);
        let finished =
            measurements.iter().filter(|measurement| !measurement.unfinished).map(|measurement| &measurement.key);
        match (benchmark.is_tool(), is_current(&benchmark.name)) {
            (false, None | Some(true)) => {
                done.extend(finished.filter(|key| key.benchmark == benchmark.name).map(|key| &key.params))
            }
            (true, Some(true)) => {
                let reported: Vec<&Params> =
                    finished.filter(|key| is_current(&key.benchmark) == Some(true)).map(|key| &key.params).collect();
                let points = benchmark.points.iter().map(|point| &point.params);
                done.extend(points.filter(|point| reported.iter().any(|params| params.includes(point))));
            }
            _ => {}
        }
    }
    done
}

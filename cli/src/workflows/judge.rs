//! From the store, the config and the acks to a history and the rules to judge it by.

use std::collections::BTreeMap;

use benchsweep_analysis::{Change, Rules};
use benchsweep_model::{History, Lineage, Machine, Results, Run, Series};
use benchsweep_runner::{Config, Device, Judging};
use benchsweep_store::Store;
use jiff::{SignedDuration, Timestamp};
use miette::{Result, miette};

use super::acks;
use crate::project::{Globals, Project};
use crate::ui;

/// A store, seen through the config's renames and the user's filters.
pub(crate) struct Archive<'a> {
    project: &'a Project,
    pub(crate) store: Store,
    config: Option<Config>,
    judging: Judging,
    pub(crate) lineage: Lineage,
}

pub(crate) struct Case {
    pub(crate) history: History,
    pub(crate) rules: Rules,
    pub(crate) changes: Vec<Change>,
}

impl<'a> Archive<'a> {
    pub(crate) fn open(project: &'a Project) -> Result<Self> {
        let (store, config) = (project.open_store()?, project.optional_config()?);
        let lineage = project.lineage(&store, config.as_ref(), [])?;
        Ok(Self {
            project,
            store,
            judging: config.as_ref().map(|config| config.judging.clone()).unwrap_or_default(),
            config,
            lineage,
        })
    }

    /// What a machine is called today.
    pub(crate) fn machine(&self, machine: &Machine) -> Machine {
        let name = self.judging.machine(&machine.name);
        if name == machine.name { machine.clone() } else { Machine::new(name, &machine.hardware) }
    }

    /// The results of all runs, or of those with these ids, under today's names.
    pub(crate) fn results(&self, only: Option<&[&str]>) -> Result<Results> {
        let wants_machine = |machine: &Machine| self.project.wants_machine(&self.machine(machine));
        let wants = |series: &Series| {
            self.project.wants_benchmark(self.judging.benchmark(&series.key.benchmark))
                && wants_machine(&series.machine)
        };
        let mut results = match only {
            Some(ids) => self.store.load_runs(ids, wants)?,
            None => self.store.load(|run| wants_machine(&run.machine), wants)?,
        };
        self.project.check_filters(results.series.len())?;
        let renamed = |(name, value): (String, String)| (self.judging.benchmark(&name).to_owned(), value);
        results.axes = std::mem::take(&mut results.axes).into_iter().map(renamed).collect();
        results
            .runs
            .iter_mut()
            .for_each(|run| run.definitions = std::mem::take(&mut run.definitions).into_iter().map(renamed).collect());
        results.series.iter_mut().for_each(|series| self.judging.update(&mut series.key));
        for tool in self.config.iter().flat_map(|config| &config.benchmarks).filter(|benchmark| benchmark.is_tool()) {
            forget_mended_failures(&mut results, &tool.name);
        }
        Machine::tell_apart(results.machines_mut().map(|machine| {
            *machine = self.machine(machine);
            machine
        }));
        Ok(results)
    }

    /// For each benchmark that one of the config's tools reported when it last had results, that tool.
    fn sources<'h>(&'h self, history: &'h History) -> BTreeMap<&'h str, &'h str> {
        let tools = self.config.iter().flat_map(|config| &config.benchmarks).filter(|benchmark| benchmark.is_tool());
        let reported = |tool: &'h str| {
            let runs = history.runs().iter().zip(0..).filter_map(move |(run, index)| {
                let own = run.definitions.get(tool)?;
                let names = run.definitions.iter().filter(move |&(name, hash)| hash == own && name != tool);
                names.clone().next().map(|_| (history.place(index), names))
            });
            let newest = runs.clone().map(|(place, _)| place).max();
            runs.filter(move |(place, _)| Some(*place) == newest)
                .flat_map(|(_, names)| names)
                .map(move |(name, _)| (name.as_str(), tool))
        };
        tools.flat_map(|tool| reported(&tool.name)).collect()
    }

    pub(crate) fn rules(&self, history: &History) -> Result<Rules> {
        let sources = self.sources(history);
        let mut rules = thresholds(&self.judging, history, &sources);
        rules.acks = acks::read(self.project)?;
        for ack in &mut rules.acks {
            ack.benchmark = self.judging.benchmark(&ack.benchmark).to_owned();
            ack.machines.iter_mut().for_each(|name| *name = self.judging.machine(name).to_owned());
            for end in [&mut ack.previous, &mut ack.commit] {
                *end = self.lineage.find(end).map_or(end.clone(), |commit| commit.id.clone());
            }
        }
        if let Some(config) = &self.config {
            // A tool stands for the benchmarks that it reports.
            let has_reported = |name: &str| sources.values().any(|&source| source == name);
            let own =
                config.benchmarks.iter().map(|benchmark| benchmark.name.as_str()).filter(|name| !has_reported(name));
            let benchmarks = own.chain(sources.keys().copied()).map(String::from);
            // One machine need not run every benchmark, and a fleet need not have a GPU.
            let needs_gpu = |name: &String| {
                config.benchmarks.iter().filter(|it| it.name == *name).all(|it| it.device == Device::Gpu)
            };
            let is_its = |name: &String| {
                (self.project.globals.machine.is_none() && !needs_gpu(name))
                    || history.series().iter().any(|series| series.key.benchmark == *name)
            };
            rules.expected.benchmarks =
                benchmarks.filter(|name| self.project.wants_benchmark(name)).filter(is_its).collect();
            let machines =
                self.judging.machines.iter().filter(|name| self.project.wants_machine(&Machine::new(name, "")));
            // A worker that has only a GPU's benchmarks reports under that GPU's name.
            let reports_as = |name: &String| {
                let names = || history.runs().iter().rev().map(|run| &run.machine.name);
                names()
                    .find(|own| *own == name)
                    .or_else(|| names().find(|own| own.starts_with(&format!("{name}-"))))
                    .unwrap_or(name)
                    .clone()
            };
            rules.expected.machines = machines.map(reports_as).collect();
            rules.expected.deadline =
                SignedDuration::try_from(self.judging.stale_after).ok().map(|allowed| (Timestamp::now(), allowed));
        }
        Ok(rules)
    }
}

/// A tool's own name holds only its failures. One that a later run of the commit has not met is over.
fn forget_mended_failures(Results { runs, series, .. }: &mut Results, tool: &str) {
    for series in series.iter_mut().filter(|series| series.key.benchmark == tool && series.readings.is_empty()) {
        let failed: Vec<u32> = series.runs().collect();
        series.absences.retain(|absence| {
            let (own, mut later) = (&runs[absence.run as usize], runs.iter().zip(0..).skip(absence.run as usize + 1));
            let is_retry = |run: &Run| {
                run.evidence_for() == own.evidence_for()
                    && (run.machine == own.machine || run.machine.hardware.is_empty())
            };
            !later.any(|(run, index)| {
                is_retry(run) && run.definitions.contains_key(tool) && !run.interrupted && !failed.contains(&index)
            })
        });
    }
}

/// The config's thresholds for all that a history holds. `sources` gives the tool that a benchmark is from.
pub(crate) fn thresholds(judging: &Judging, history: &History, sources: &BTreeMap<&str, &str>) -> Rules {
    let mut rules = Rules::default();
    for series in
        history.series().chunk_by(|a, b| (&a.key.benchmark, &a.key.metric) == (&b.key.benchmark, &b.key.metric))
    {
        let name = (series[0].key.benchmark.clone(), series[0].key.metric.name.clone());
        let of_tool = sources.get(name.0.as_str()).and_then(|tool| judging.own_threshold(tool, &name.1));
        rules.thresholds.extend(of_tool.or(judging.threshold(&name.0, &name.1)).map(|threshold| (name, threshold)));
    }
    rules
}

impl Case {
    /// The whole history, and every change in it.
    pub(crate) fn of(project: &Project) -> Result<Self> {
        let archive = Archive::open(project)?;
        let history = History::new(archive.results(None)?, archive.lineage.clone());
        history.caveats().into_iter().for_each(ui::warn);
        let rules = archive.rules(&history)?;
        Ok(Self { changes: benchsweep_analysis::changes(&history, &rules), history, rules })
    }

    /// For commands that measure, to which `--machine` is this machine's name and no filter.
    pub(crate) fn on_every_machine(project: &Project) -> Result<Self> {
        Self::of(&Project::find(Globals { machine: None, ..project.globals.clone() })?)
    }

    pub(crate) fn change(&self, id: &str) -> Result<&Change> {
        let help = "`benchsweep changes` lists them; an id changes when new data moves its step";
        self.changes
            .iter()
            .find(|change| change.id == id)
            .ok_or_else(|| miette!(help = help, "there is no change `{id}`"))
    }
}

//! Finding the stored runs of two revisions, or of two machines, and comparing them.

use std::collections::{BTreeMap, HashMap, HashSet};

use benchsweep_analysis::{Comparison, Side};
use benchsweep_model::{Commit, History, Machine, Run, short_id};
use benchsweep_report::name_commit;
use miette::{Result, miette};

use super::judge::Archive;
use super::plan::Target;
use crate::project::Project;

/// The noise is learnt from this many runs of each machine, so that a comparison's cost does not grow with history.
const RECENT_RUNS: usize = 100;

/// The two ends that `OLD [NEW]`, `A..B` or `A...B` name. `find` knows revisions that the repository lacks.
pub(crate) fn ends(
    project: &Project,
    old: &str,
    new: Option<&str>,
    find: impl Fn(&str) -> Result<Commit>,
) -> Result<(Commit, Target, Vec<String>)> {
    let range = old
        .split_once("...")
        .map(|ends| (ends, true))
        .or(old.split_once("..").map(|ends| (ends, false)))
        .filter(|_| new.is_none());
    let ((old, new), from_fork) = range.unwrap_or(((old, new.unwrap_or("")), false));
    let old = find(if old.is_empty() { "HEAD" } else { old })?;
    let new = if new.is_empty() { Target::working_tree(project)? } else { Target::of(find(new)?) };
    if from_fork {
        return Ok((project.require_repo()?.fork_point(&old.id, &new.commit.id)?, new, Vec::new()));
    }
    let base = project.repo.as_ref().and_then(|repo| repo.merge_base(&old.id, &new.commit.id).ok());
    let has_diverged = base.is_some_and(|base| base.id != old.id && base.id != new.commit.id);
    let warning =
        format!("{} has commits that the new side lacks; to leave them out, compare OLD...NEW", short_id(&old.id));
    Ok((old, new, Vec::from_iter(has_diverged.then_some(warning))))
}

impl Archive<'_> {
    /// A revision of the repository, or a label, tag or hash prefix that the store knows.
    pub(crate) fn revision(&self, project: &Project, name: &str) -> Result<Commit> {
        let label = self.lineage.get(name).cloned();
        let stored = self.lineage.find(name).or_else(|| {
            self.lineage.get(self.lineage.tips.last().filter(|_| self.lineage.branch.as_deref() == Some(name))?)
        });
        match (label.or_else(|| project.repo.as_ref()?.find(name)).or(stored.cloned()), &project.repo) {
            (Some(commit), _) => Ok(commit),
            (None, Some(repo)) => Ok(repo.commit(name)?),
            (None, None) => {
                Err(miette!(help = "`benchsweep list runs` shows its commits", "the store knows no revision `{name}`"))
            }
        }
    }

    /// The runs that may be compared, under today's machine names.
    fn usable_runs(&self, project: &Project) -> Result<Vec<Run>> {
        let mut runs: Vec<Run> = self.store.runs()?.into_iter().map(|(run, _)| run).collect();
        runs.iter_mut().for_each(|run| run.machine = self.machine(&run.machine));
        Machine::tell_apart(runs.iter_mut().map(|run| &mut run.machine));
        runs.retain(|run| !run.excluded && project.wants_machine(&run.machine));
        Ok(runs)
    }

    /// Two machines' curves are paired by giving them one label.
    fn compare(
        &self,
        names: [&str; 2],
        sides: [Vec<&Run>; 2],
        runs: &[Run],
        as_one_machine: Option<&str>,
    ) -> Result<Comparison> {
        let mut wanted: HashSet<&str> = sides.iter().flatten().map(|run| run.id.as_str()).collect();
        let order: HashMap<&str, usize> = runs.iter().map(|run| run.id.as_str()).zip(0..).collect();
        for machine in sides.iter().flatten().map(|run| &run.machine.label).collect::<HashSet<_>>() {
            let own: Vec<&Run> =
                runs.iter().filter(|run| run.machine.label == *machine && run.evidence_for().is_some()).collect();
            // Those stored around the old side, so that the noise is that of its time.
            let at = sides.iter().flatten().find(|run| run.machine.label == *machine).map_or(0, |run| order[&*run.id]);
            let middle = own.partition_point(|run| order[&*run.id] < at);
            wanted.extend(
                own[..own.len().min(middle + RECENT_RUNS / 2)]
                    .iter()
                    .rev()
                    .take(RECENT_RUNS)
                    .map(|run| run.id.as_str()),
            );
        }
        let mut results = self.results(|run| wanted.contains(run.id.as_str()))?;
        let is_new: Vec<bool> = results.runs.iter().map(|run| run.machine.label == sides[1][0].machine.label).collect();
        if let Some(label) = as_one_machine {
            let machines = results
                .runs
                .iter_mut()
                .map(|run| &mut run.machine)
                .chain(results.series.iter_mut().map(|series| &mut series.machine));
            machines.for_each(|machine| *machine = Machine::new(label, ""));
        }
        let history = History::new(results, self.lineage.clone());
        let [old, new] = [0, 1].map(|side| Side {
            name: names[side].to_owned(),
            runs: (0..)
                .zip(history.runs())
                .filter(|(_, run)| sides[side].iter().any(|own| own.id == run.id))
                .map(|(index, _)| index)
                .collect(),
        });
        let apart = |run: u32| is_new[run as usize];
        Ok(benchsweep_analysis::compare(
            &history,
            [&old, &new],
            as_one_machine.map(|_| &apart as _),
            &self.rules(&history)?,
        ))
    }
}

pub(crate) fn revisions(project: &Project, old: &str, new: Option<&str>) -> Result<Comparison> {
    let archive = Archive::open(project)?;
    let (old, new, mut warnings) = ends(project, old, new, |name| archive.revision(project, name))?;
    let runs = archive.usable_runs(project)?;
    let mut by_commit: HashMap<(&str, Option<&str>), Vec<&Run>> = HashMap::new();
    runs.iter().for_each(|run| {
        by_commit.entry((run.commit.as_deref().unwrap_or(""), run.dirty.as_deref())).or_default().push(run)
    });
    let Some(news) = by_commit.get(&(new.commit.id.as_str(), new.dirty.as_deref())) else {
        let how = if new.is_working_tree {
            "benchsweep run".to_owned()
        } else {
            format!("benchsweep run {}", short_id(&new.commit.id))
        };
        return Ok(Comparison::empty(
            &old.id,
            &new.commit.id,
            format!("{} has no results; measure it with `{how}`, or add --live", new.label()),
        ));
    };

    // On each machine, the base or else its nearest measured ancestor.
    let mut lineage = archive.lineage.clone();
    project.repo.iter().for_each(|repo| repo.add_ancestry(&old.id, &mut lineage));
    let ancestors =
        lineage.ancestry(&old.id).skip(1).take_while(|commit| commit.id != new.commit.id || new.dirty.is_some());
    let candidates: Vec<&Commit> = std::iter::once(&old).chain(ancestors).collect();
    let mut bases: BTreeMap<&str, (usize, Vec<&Run>)> = BTreeMap::new();
    for (distance, commit) in candidates.iter().enumerate() {
        for run in by_commit.get(&(commit.id.as_str(), None)).into_iter().flatten() {
            let (nearest, runs) = bases.entry(&run.machine.label).or_insert((distance, Vec::new()));
            runs.extend((*nearest == distance).then_some(run));
        }
    }
    bases.retain(|machine, _| news.iter().any(|run| run.machine.label == *machine));
    let Some(nearest) = bases.values().map(|&(distance, _)| distance).min() else {
        let (name, id) = (name_commit(&old), short_id(&old.id));
        let warning = format!(
            "{name} has no results on the new side's machines, nor has any ancestor; measure it with `benchsweep run {id}`, or add --live"
        );
        return Ok(Comparison::empty(&old.id, &new.commit.id, warning));
    };
    for (machine, &(distance, _)) in bases.iter().filter(|(_, (distance, _))| *distance > 0) {
        warnings.push(format!(
            "{} has no results on {machine}, so its ancestor {} stands in",
            short_id(&old.id),
            name_commit(candidates[distance])
        ));
    }
    let olds = bases.into_values().flat_map(|(_, runs)| runs).collect();
    let mut comparison =
        archive.compare([&candidates[nearest].id, &new.commit.id], [olds, news.clone()], &runs, None)?;
    comparison.warnings.extend(warnings);
    Ok(comparison)
}

/// At one commit: the one named, else the last that both measured. A reference stands at every commit.
pub(crate) fn machines(project: &Project, names: [&str; 2], at: Option<&str>) -> Result<Comparison> {
    let archive = Archive::open(project)?;
    let runs = archive.usable_runs(project)?;
    let [old, new] = names
        .map(|name| runs.iter().filter(|run| run.machine.label == name && run.dirty.is_none()).collect::<Vec<_>>());
    if let Some((name, _)) = names.iter().zip([&old, &new]).find(|(_, runs)| runs.is_empty()) {
        return Err(miette!(
            help = "`benchsweep list machines` shows their names",
            "the store has no machine `{name}`"
        ));
    } else if names[0] == names[1] {
        return Err(miette!("both sides are the machine `{}`", names[0]));
    }
    let is_at = |run: &Run, commit: Option<&str>| run.commit.is_none() || run.commit.as_deref() == commit;
    let on_line: Vec<&str> = archive
        .lineage
        .tips
        .last()
        .into_iter()
        .flat_map(|tip| archive.lineage.ancestry(tip))
        .map(|commit| commit.id.as_str())
        .collect();
    let measured: [HashSet<Option<&str>>; 2] =
        [&old, &new].map(|runs| runs.iter().map(|run| run.commit.as_deref()).collect());
    let is_shared = |commit: &&str| {
        measured.iter().any(|own| own.contains(&Some(*commit)))
            && measured.iter().all(|own| own.contains(&Some(*commit)) || own.contains(&None))
    };
    let commit = match at {
        Some(name) => Some(archive.revision(project, name)?.id),
        None => on_line
            .into_iter()
            .chain(runs.iter().rev().filter_map(|run| run.commit.as_deref()))
            .find(is_shared)
            .map(String::from),
    };
    let sides = [old, new].map(|runs| runs.into_iter().filter(|run| is_at(run, commit.as_deref())).collect::<Vec<_>>());
    if sides.iter().any(Vec::is_empty) {
        return Ok(Comparison::empty(
            names[0],
            names[1],
            "the two machines have not both measured that commit, or any one".to_owned(),
        ));
    }
    let mut comparison = archive.compare(names, sides, &runs, Some(names[1]))?;
    comparison.commit = commit;
    Ok(comparison)
}

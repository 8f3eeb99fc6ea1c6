//! Finding the stored runs of two revisions, or of two machines, and comparing them.

use std::collections::{BTreeMap, HashSet};

use benchsweep_analysis::{Comparison, Side};
use benchsweep_model::{Commit, History, Machine, Run, short_id};
use benchsweep_repo::Range;
use benchsweep_report::name_commit;
use miette::{Result, miette};

use super::judge::Archive;
use super::plan::Target;
use crate::project::Project;

/// The noise is learnt from this many runs of each machine, so that a comparison's cost does not grow with history.
const RECENT_RUNS: u32 = 100;

/// The two ends that `OLD [NEW]`, `A..B` or `A...B` name. `find` knows revisions that the repository lacks.
pub(crate) fn ends(
    project: &Project,
    old: &str,
    new: Option<&str>,
    find: impl Fn(&str) -> Result<Commit>,
) -> Result<(Commit, Target, Vec<String>)> {
    let range = Range::parse(old).filter(|_| new.is_none());
    let ([old, new], from_fork) =
        range.map_or(([old, new.unwrap_or("")], false), |range| (range.ends, range.from_fork));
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

type Machines = BTreeMap<Machine, Machine>;

/// The runs that may be compared, under today's machine names.
fn usable(mut runs: Vec<Run>, machines: &Machines, project: &Project) -> Vec<Run> {
    runs.iter_mut().for_each(|run| run.machine = machines.get(&run.machine).unwrap_or(&run.machine).clone());
    runs.retain(|run| !run.excluded && project.wants_machine(&run.machine));
    runs
}

impl Archive<'_> {
    /// A revision of the repository, or a label, tag or hash prefix that the store knows.
    pub(crate) fn revision(&self, project: &Project, name: &str) -> Result<Commit> {
        let label = self.lineage.get(name).cloned();
        let stored = self.lineage.find(name);
        match (label.or_else(|| project.repo.as_ref()?.find(name)).or(stored.cloned()), &project.repo) {
            (Some(commit), _) => Ok(commit),
            (None, Some(repo)) => Ok(repo.commit(name)?),
            (None, None) => {
                Err(miette!(help = "`benchsweep list runs` shows its commits", "the store knows no revision `{name}`"))
            }
        }
    }

    /// For each stored machine, what it is called today.
    fn machines(&self) -> Result<Machines> {
        let stored: Vec<Machine> = self.store.machines()?.into_iter().map(|(_, last)| last.machine).collect();
        let mut today: Vec<Machine> = stored.iter().map(|machine| self.machine(machine)).collect();
        Machine::tell_apart(today.iter_mut());
        Ok(stored.into_iter().zip(today).collect())
    }

    /// Two machines' curves are paired by giving them one label.
    fn compare(
        &self,
        names: [&str; 2],
        sides: [Vec<&Run>; 2],
        machines: &Machines,
        as_one_machine: Option<&str>,
    ) -> Result<Comparison> {
        let (mut around, mut seen) = (Vec::new(), HashSet::new());
        // Those stored around the old side, so that the noise is that of its time.
        for run in sides.iter().flatten().filter(|run| seen.insert(&run.machine.label)) {
            let is_its = |stored: &Machine| machines.get(stored).is_some_and(|it| it.label == run.machine.label);
            around.extend(self.store.runs_around(&run.id, is_its, RECENT_RUNS)?);
        }
        let ids: Vec<&str> = sides.iter().flatten().copied().chain(&around).map(|run| run.id.as_str()).collect();
        let mut results = self.results(Some(&ids))?;
        let is_new: Vec<bool> = results.runs.iter().map(|run| run.machine.label == sides[1][0].machine.label).collect();
        if let Some(label) = as_one_machine {
            results.machines_mut().for_each(|machine| *machine = Machine::new(label, ""));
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
    let mut archive = Archive::open(project)?;
    let (old, new, mut warnings) = ends(project, old, new, |name| archive.revision(project, name))?;
    let machines = archive.machines()?;
    project.repo.iter().for_each(|repo| repo.add_ancestry(&old.id, &mut archive.lineage));
    let runs_at = |commit: &Commit, dirty: &Option<String>| -> Result<Vec<Run>> {
        let runs = usable(archive.store.runs_at(&commit.id)?, &machines, project);
        Ok(runs.into_iter().filter(|run| run.dirty == *dirty).collect())
    };
    let news = runs_at(&new.commit, &new.dirty)?;
    if news.is_empty() {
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
    }

    // On each machine, the base or else its nearest measured ancestor.
    let ancestors = archive
        .lineage
        .ancestry(&old.id)
        .skip(1)
        .take_while(|commit| commit.id != new.commit.id || new.dirty.is_some());
    let mut lacking: HashSet<&String> = news.iter().map(|run| &run.machine.label).collect();
    let mut bases: Vec<(&Commit, Run)> = Vec::new();
    for commit in std::iter::once(&old).chain(ancestors) {
        let found = runs_at(commit, &None)?.into_iter().filter(|run| lacking.contains(&run.machine.label));
        bases.extend(found.map(|run| (commit, run)));
        lacking.retain(|&machine| bases.iter().all(|(_, run)| run.machine.label != *machine));
        if lacking.is_empty() {
            break;
        }
    }
    let Some((nearest, _)) = bases.first() else {
        let (name, id) = (name_commit(&old), short_id(&old.id));
        let warning = format!(
            "{name} has no results on the new side's machines, nor has any ancestor; measure it with `benchsweep run {id}`, or add --live"
        );
        return Ok(Comparison::empty(&old.id, &new.commit.id, warning));
    };
    let stand_ins = bases.iter().filter(|(commit, _)| commit.id != old.id);
    for (machine, commit) in stand_ins.map(|(commit, run)| (&run.machine.label, commit)).collect::<BTreeMap<_, _>>() {
        let (base, ancestor) = (short_id(&old.id), name_commit(commit));
        warnings.push(format!("{base} has no results on {machine}, so its ancestor {ancestor} stands in"));
    }
    let sides = [bases.iter().map(|(_, run)| run).collect(), news.iter().collect()];
    let mut comparison = archive.compare([&nearest.id, &new.commit.id], sides, &machines, None)?;
    comparison.warnings.extend(warnings);
    Ok(comparison)
}

/// At one commit: the one named, else the last that both measured. A reference stands at every commit.
pub(crate) fn machines(project: &Project, names: [&str; 2], at: Option<&str>) -> Result<Comparison> {
    let archive = Archive::open(project)?;
    let machines = archive.machines()?;
    let runs = usable(archive.store.runs()?.into_iter().map(|(run, _)| run).collect(), &machines, project);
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
    let mut comparison = archive.compare(names, sides, &machines, Some(names[1]))?;
    comparison.commit = commit;
    Ok(comparison)
}

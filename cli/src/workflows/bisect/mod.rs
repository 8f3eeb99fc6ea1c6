//! Narrowing a change to one commit. Each probe is measured in pairs against the good end, so that
//! the machine's moods cannot pass for the commit's.

mod search;
mod symptom;

use benchsweep_analysis::{Change, Compared, Kind, Standing, Verdict};
use benchsweep_model::{Commit, Measurement, Params, Run, counted};
use benchsweep_report::name_commit;
use benchsweep_runner::{Benchmark, Sweep};
use benchsweep_store::Store;
use miette::{Result, miette};
use serde::{Deserialize, Serialize};

use super::duel::is_unsettled;
use super::plan::Target;
use super::recorder::Recorder;
use super::workshop::{Place, Tree, Workshop};
use search::{Answer, search};
use symptom::{MOST_POINTS, Symptom};

/// Where a probe's run records its part in a bisect.
const NOTE: &str = "bisect";

/// What is to be narrowed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Quest {
    /// The change's id. It is kept because the probes themselves move the change, and so its id.
    id: Option<String>,
    good: String,
    bad: String,
    /// A benchmark and metric, and the points at which they are known to have changed.
    hint: Option<(String, String, Vec<String>)>,
}

#[derive(Serialize, Deserialize)]
struct Note {
    quest: Quest,
    /// What was looked for: an answer holds for that only.
    symptom: String,
    answer: Answer,
}

pub(crate) enum Finding {
    /// The commit, and what it does.
    Culprit(Commit, Option<Box<Compared>>),
    /// Commits that do not build keep it from being narrowed further.
    Among(Vec<Commit>),
    /// The search ends here, but this commit alone does not show half of the change.
    Spread(Commit),
    NotReproduced,
}

impl Quest {
    pub(crate) fn between(good: &Commit, bad: &Commit) -> Self {
        Self { id: None, good: good.id.clone(), bad: bad.id.clone(), hint: None }
    }

    /// `None` if none of `points`, which are those of its benchmark, is among those that changed.
    pub(crate) fn of(change: &Change, points: impl Iterator<Item = Params>) -> Option<Self> {
        let worst = change.regions.iter().map(|region| region.verdict).min();
        let regions = || change.regions.iter().filter(|region| Some(region.verdict) == worst);
        let inside: Vec<String> =
            points.filter(|point| regions().any(|region| region.holds(point))).map(|point| point.to_string()).collect();
        let few = (0..inside.len())
            .rev()
            .step_by(inside.len().div_ceil(2 * MOST_POINTS).max(1))
            .map(|index| inside[index].clone());
        let metric = if change.kind == Kind::Failure { String::new() } else { change.metric.clone() };
        let hint = Some((change.benchmark.clone(), metric, few.collect()));
        (!inside.is_empty()).then(|| Self {
            id: Some(change.id.clone()),
            good: change.previous.clone(),
            bad: change.commit.clone(),
            hint,
        })
    }

    /// The quest of an earlier bisect of this change.
    pub(crate) fn stored(store: &Store, id: &str) -> Result<Option<Self>> {
        Ok(store
            .runs()?
            .iter()
            .filter_map(|(run, _)| note(run))
            .map(|note| note.quest)
            .find(|quest| quest.id.as_deref() == Some(id)))
    }
}

fn note(run: &Run) -> Option<Note> {
    serde_json::from_str(run.environment.context.get(NOTE).filter(|_| !run.excluded && !run.interrupted)?).ok()
}

pub(crate) struct Bisect<'a> {
    pub(crate) workshop: &'a Workshop<'a>,
    pub(crate) store: &'a Store,
    pub(crate) quest: Quest,
}

impl Bisect<'_> {
    pub(crate) fn run(&self) -> Result<Finding> {
        let (project, Quest { good, bad, .. }) = (self.workshop.project, &self.quest);
        let repo = project.require_repo()?;
        let (good, suspects) = (repo.commit(good)?, repo.commits(&format!("{good}..{bad}"))?);
        if suspects.is_empty() {
            return Err(miette!(
                help = "name the good revision first; if a change came with a new environment, no commit is to blame",
                "there are no commits between the two ends"
            ));
        }
        let commits: Vec<Commit> = std::iter::once(good).chain(suspects).collect();
        self.store.save_lineage(&project.lineage(
            self.store,
            Some(&self.workshop.suite.config),
            commits.iter().cloned(),
        )?)?;
        let Some((symptom, _)) = self.diagnose(&commits[0], &commits[commits.len() - 1], None)? else {
            return Ok(Finding::NotReproduced);
        };
        let mut attempt = 0;
        loop {
            let mut reference = self.built(&commits[0], Place::FirstCheckout)?.0;
            let found =
                search(commits.len(), |index| self.probe(&mut reference, &commits[index], &symptom, attempt == 0))?;
            if found.len() > 1 {
                return Ok(Finding::Among(commits[found].to_vec()));
            }
            // One wrong answer misleads the whole search, so its end is put to a test of its own.
            let culprit = commits[found.start].clone();
            match self.diagnose(&commits[found.start - 1], &culprit, Some(&symptom))? {
                Some((_, compared)) => return Ok(Finding::Culprit(culprit, compared.map(Box::new))),
                None if attempt == 1 => return Ok(Finding::Spread(culprit)),
                None => self
                    .workshop
                    .progress
                    .note(format!("{} alone does not show it; searching again", name_commit(&culprit))),
            }
            attempt += 1;
        }
    }

    /// What differs most between two commits or, given a symptom, whether they differ by it.
    fn diagnose(
        &self,
        old: &Commit,
        new: &Commit,
        expected: Option<&Symptom>,
    ) -> Result<Option<(Symptom, Option<Compared>)>> {
        let (mut old, old_built) = self.built(old, Place::FirstCheckout)?;
        old_built
            .map_err(|_| miette!(help = "name another", "the good end, {}, does not build", old.target.label()))?;
        let (mut new, new_built) = self.built(new, Place::SecondCheckout)?;
        if new_built.is_err() {
            return Ok(Some((Symptom::NoBuild, None))
                .filter(|_| expected.is_none_or(|symptom| matches!(symptom, Symptom::NoBuild))));
        }
        let is_hinted = |benchmark: &str, point: &Params| {
            self.quest
                .hint
                .as_ref()
                .is_none_or(|(name, _, points)| name == benchmark && points.contains(&point.to_string()))
        };
        let wanted = |benchmark: &str, point: &Params| {
            expected.map_or(is_hinted(benchmark, point), |symptom| symptom.shows_at(benchmark, point))
        };
        let (standing, pairs) = self.workshop.duel([&mut old, &mut new], &wanted, None, is_unsettled)?;
        let is_sought = |compared: &&Compared| {
            let metric = self.quest.hint.as_ref().map_or("", |(_, metric, _)| metric);
            compared.verdict < Verdict::Inconclusive && (metric.is_empty() || metric == compared.metric)
        };
        let mut symptoms = standing
            .comparison
            .benchmarks
            .iter()
            .filter(is_sought)
            .filter_map(|compared| Some((Symptom::of(compared)?, Some(compared.clone()))));
        let found = symptoms.find(|(symptom, _)| expected.is_none_or(|expected| expected.is_mostly(symptom)));
        let symptom = found.as_ref().map(|(symptom, _)| symptom).or(expected);
        self.save(&old, |it| pairs.measurements(it, 0), None)?;
        self.save(
            &new,
            |it| pairs.measurements(it, 1),
            symptom.filter(|_| expected.is_none()).map(|symptom| (symptom, Answer::Bad)),
        )?;
        Ok(found)
    }

    fn probe(&self, reference: &mut Tree, commit: &Commit, symptom: &Symptom, may_recall: bool) -> Result<Answer> {
        let is_here = |run: &Run| {
            self.workshop.suite.rigs.iter().any(|rig| {
                (rig.machine.name == run.machine.name || run.machine.hardware.is_empty())
                    && rig.benchmarks.iter().all(|benchmark| {
                        run.definitions.get(&benchmark.name).is_none_or(|hash| *hash == benchmark.definition)
                    })
            })
        };
        let earlier = self
            .store
            .runs_of(&commit.id)?
            .into_iter()
            .filter(|earlier| may_recall && is_here(&earlier.run))
            .filter_map(|earlier| note(&earlier.run));
        let recalled = earlier.rev().find(|note| note.quest == self.quest && note.symptom == symptom.name());
        let answer =
            recalled.as_ref().map_or_else(|| self.measure(reference, commit, symptom), |note| Ok(note.answer))?;
        let word = format!("{answer:?}").to_lowercase();
        self.workshop.progress.note(format!(
            "{word:4} {}{}",
            name_commit(commit),
            if recalled.is_some() { ", as measured before" } else { "" }
        ));
        Ok(answer)
    }

    fn measure(&self, reference: &mut Tree, commit: &Commit, symptom: &Symptom) -> Result<Answer> {
        let (mut tree, built) = self.built(commit, Place::SecondCheckout)?;
        let wanted = |benchmark: &str, point: &Params| symptom.shows_at(benchmark, point);
        match (symptom, built) {
            (Symptom::NoBuild, built) => Ok(if built.is_ok() { Answer::Good } else { Answer::Bad }),
            (_, Err(reason)) => {
                let failed =
                    |it: &Benchmark| Sweep::new(it, f64::INFINITY, |point| wanted(&it.name, point)).fail(&reason);
                self.save(&tree, failed, Some((symptom, Answer::Skip))).map(|()| Answer::Skip)
            }
            (_, Ok(())) => {
                let is_open = |standing: &Standing, _: &str, _: &Params| !symptom.answer(standing).1;
                let (standing, pairs) = self.workshop.duel([reference, &mut tree], &wanted, None, is_open)?;
                let answer = symptom.answer(&standing).0;
                self.save(&tree, |it| pairs.measurements(it, 1), Some((symptom, answer))).map(|()| answer)
            }
        }
    }

    fn built(&self, commit: &Commit, place: Place) -> Result<(Tree, Result<(), String>)> {
        let mut tree = self.workshop.tree(&Target::of(commit.clone()), place)?;
        let built = self.workshop.build(&mut tree);
        self.workshop.go_on().map(|()| (tree, built))
    }

    /// Stores each benchmark's measurements, as ordinary runs of their commit.
    fn save(
        &self,
        tree: &Tree,
        measured: impl Fn(&Benchmark) -> Vec<Measurement>,
        answer: Option<(&Symptom, Answer)>,
    ) -> Result<()> {
        let note = answer.map(|(symptom, answer)| Note { quest: self.quest.clone(), symptom: symptom.name(), answer });
        for rig in &self.workshop.suite.rigs {
            let mut run = self.workshop.new_run(tree, rig);
            run.environment
                .context
                .extend(note.iter().flat_map(serde_json::to_string).map(|note| (NOTE.to_owned(), note)));
            let mut recorder = Recorder::new(self.workshop, self.store, run);
            rig.benchmarks
                .iter()
                .try_for_each(|benchmark| recorder.record(benchmark, measured(benchmark)).map(drop))?;
            recorder.finish()?;
        }
        Ok(())
    }
}

impl Finding {
    pub(crate) fn tell(&self) -> String {
        match self {
            Self::Culprit(commit, Some(compared)) => {
                format!("The culprit is {}\n{}", name_commit(commit), benchsweep_report::tell_compared(compared))
            }
            Self::Culprit(commit, None) => {
                format!("The culprit is {}\nIt is the first that does not build.", name_commit(commit))
            }
            Self::Among(commits) => {
                let names: Vec<String> = commits.iter().map(name_commit).collect();
                format!(
                    "The culprit is one of {}, of which all but the last cannot be measured:\n{}",
                    counted(names.len(), "commit"),
                    names.join("\n")
                )
            }
            Self::Spread(commit) => {
                format!("No one commit is to blame: half of the change has built up by {}.", name_commit(commit))
            }
            Self::NotReproduced => {
                "The change does not reproduce: measured side by side on this machine, the two ends show none."
                    .to_owned()
            }
        }
    }
}

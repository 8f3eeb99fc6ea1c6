//! The commits and branch tips of several stores, as one lineage.

use std::collections::{BTreeSet, HashMap};

use benchsweep_model::{Commit, LONGEST_NAME, Lineage};
use rusqlite::Connection;

use crate::{Fault, lineage};

pub(super) struct Commits {
    lineage: Lineage,
    /// The branch that this store tracks, which no guest can change.
    tracked: Option<String>,
    /// By branch and commit.
    tips: BTreeSet<(String, String)>,
    own_tips: usize,
}

impl Commits {
    pub(super) fn of(own: &Connection) -> Result<Self, Fault> {
        let (mut lineage, tips) = (lineage::read(own, None)?, BTreeSet::from_iter(lineage::tips(own)?));
        Ok(Self { tracked: lineage.branch.take(), lineage, own_tips: tips.len(), tips })
    }

    pub(super) fn absorb(&mut self, other: &Connection) -> Result<(), Fault> {
        for offered in lineage::read(other, None)?.commits() {
            if [&offered.id].into_iter().chain(&offered.tags).any(|name| name.len() > LONGEST_NAME) {
                return Err(Fault::Unsound("a name of over 4096 bytes"));
            }
            // What a repository has told this store of a commit, no guest can rewrite.
            let mut commit = self.lineage.get(&offered.id).filter(|known| !known.is_label()).unwrap_or(offered).clone();
            commit.tags = Vec::from_iter(BTreeSet::from_iter(commit.tags.iter().chain(&offered.tags).cloned()));
            self.lineage.insert(commit);
        }
        self.tips.extend(lineage::tips(other)?);
        Ok(())
    }

    pub(super) fn save(self, own: &Connection) -> rusqlite::Result<()> {
        lineage::save(own, &self.lineage)?;
        if self.tips.len() == self.own_tips {
            return Ok(());
        }
        let (ages, mut tips) = (ages(&self.lineage), Vec::from_iter(&self.tips));
        tips.sort_by_cached_key(|(branch, tip)| {
            (self.tracked.as_ref() == Some(branch), ages.get(tip.as_str()).copied())
        });
        tips.iter().try_for_each(|(branch, tip)| lineage::add_tip(own, branch, tip))
    }
}

/// For each commit, what puts it after all of its first parents: the latest date among them, and their number.
fn ages(lineage: &Lineage) -> HashMap<&str, (Option<jiff::Timestamp>, usize)> {
    let mut ages: HashMap<&str, (Option<jiff::Timestamp>, usize)> = HashMap::new();
    for commit in lineage.commits() {
        let new: Vec<&Commit> =
            lineage.ancestry(&commit.id).take_while(|it| !ages.contains_key(it.id.as_str())).collect();
        for commit in new.into_iter().rev() {
            let (date, depth) = commit.first_parent().and_then(|parent| ages.get(parent)).copied().unwrap_or_default();
            ages.insert(&commit.id, (date.max(commit.date), depth + 1));
        }
    }
    ages
}

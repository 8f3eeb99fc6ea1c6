//! Measuring many commits, in an order that leaves a useful history wherever it stops.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use benchsweep_model::{RunStatus, counted};
use benchsweep_runner::Config;
use benchsweep_store::Store;
use miette::Result;

use super::plan::{Job, Suite, Target};
use super::recorder::Swept;
use super::sweep::Sweeper;
use super::workshop::Workshop;
use crate::Ending;
use crate::project::Project;

/// Up to this many commits are measured oldest first, which suits incremental builds.
const SHORT_RANGE: usize = 8;

#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    pub(crate) only_missing: bool,
    pub(crate) commits: Option<NonZeroUsize>,
    /// After this long, no further commit is begun.
    pub(crate) time: Option<Duration>,
}

/// The targets that have something to measure, in the order to do it, each with its number of points.
pub(crate) fn plan(
    suite: &Suite,
    targets: &[Target],
    store: Option<&Store>,
    limits: Limits,
) -> Result<Vec<(Target, usize)>> {
    let mut points = vec![0; targets.len()];
    let mut left = limits.commits.map_or(usize::MAX, NonZeroUsize::get);
    for (target, points) in targets.iter().zip(&mut points).rev() {
        if left > 0 {
            *points = suite.jobs(target, store.filter(|_| limits.only_missing))?.iter().map(Job::points).sum();
            left -= usize::from(*points > 0);
        }
    }
    // The order is that of the whole range, so a later back-fill carries on where this one stops.
    let first = if limits.commits.is_some() { points.iter().position(|&points| points > 0).unwrap_or(0) } else { 0 };
    let count = targets.len() - first;
    let order =
        if count <= SHORT_RANGE && limits.time.is_none() { (0..count).collect() } else { coarse_to_fine(count) };
    Ok(order
        .into_iter()
        .map(|index| first + index)
        .filter(|&index| points[index] > 0)
        .map(|index| (targets[index].clone(), points[index]))
        .collect())
}

/// The last, the first, and then the middle of each gap, the widest first.
fn coarse_to_fine(count: usize) -> Vec<usize> {
    let Some(last) = count.checked_sub(1) else { return Vec::new() };
    let mut order = if last == 0 { vec![0] } else { vec![last, 0] };
    let mut gaps = std::collections::VecDeque::from([(0, last)]);
    while let Some((low, high)) = gaps.pop_front() {
        if high - low > 1 {
            let middle = low.midpoint(high);
            order.push(middle);
            gaps.extend([(middle, high), (low, middle)]);
        }
    }
    order
}

/// Tells the store of the targets, and of where the branch stands.
pub(crate) fn introduce(project: &Project, config: &Config, store: &Store, targets: &[Target]) -> Result<()> {
    let commits = targets.iter().map(|target| target.commit.clone());
    Ok(store.save_lineage(&project.lineage(store, Some(config), commits)?)?)
}

/// Measures the targets, and says how that ended.
pub(crate) fn measure(
    workshop: &Workshop,
    store: &Store,
    targets: &[Target],
    limits: Limits,
) -> Result<(Vec<Swept>, Ending)> {
    let (suite, progress, start) = (workshop.suite, &workshop.progress, Instant::now());
    let plan = plan(suite, targets, Some(store), limits)?;
    let mut sweeper = Sweeper::new(workshop, store, plan.iter().map(|(_, points)| points).sum());
    let (mut runs, mut failed) = (Vec::new(), false);
    for (index, (target, _)) in plan.iter().enumerate() {
        if index > 0 && limits.time.is_some_and(|time| start.elapsed() >= time) {
            progress.note(format!(
                "the budget is spent, with {} left; --missing carries on",
                counted(plan.len() - index, "commit")
            ));
            break;
        } else if target.dirty.is_some() {
            progress.note("warning: tracked files have uncommitted edits, so this run stays out of history");
        }
        let swept = sweeper.measure(target, suite.jobs(target, limits.only_missing.then_some(store))?)?;
        failed |= swept.is_none();
        runs.extend(swept.into_iter().flatten());
        workshop
            .go_on()
            .inspect_err(|_| progress.note("cancelled: what was measured is stored, and --missing resumes"))?;
    }
    failed |= runs.iter().any(|swept| swept.run.status == RunStatus::Partial);
    if !failed && !runs.iter().any(Swept::has_values) {
        progress.note(match (limits.only_missing, runs.is_empty()) {
            _ if suite.rigs.is_empty() => "error: nothing was measured: no benchmark can run here",
            (true, true) => "nothing is missing",
            (true, false) => "every missing point was skipped",
            (false, _) if !plan.is_empty() && runs.iter().all(|swept| swept.measurements.is_empty()) => {
                "error: nothing was measured: no result matches --bench"
            }
            (false, true) => "error: nothing was measured: the range holds no commits",
            (false, false) => "error: nothing was measured: every point was skipped",
        });
        failed = !limits.only_missing || suite.rigs.is_empty();
    }
    Ok((runs, if failed { Ending::Failure } else { Ending::Fine }))
}

#[cfg(test)]
mod tests {
    use super::coarse_to_fine;

    #[test]
    fn every_commit_comes_once_and_any_beginning_covers_the_range_evenly() {
        assert_eq!(coarse_to_fine(9), [8, 0, 4, 6, 2, 7, 5, 3, 1]);
        for count in 0..70 {
            let mut order = coarse_to_fine(count);
            order.sort_unstable();
            assert_eq!(order, Vec::from_iter(0..count));
        }
    }
}

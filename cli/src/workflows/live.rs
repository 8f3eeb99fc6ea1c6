//! `compare --live`: building both sides, and measuring them now.

use std::time::Duration;

use benchsweep_analysis::{Comparison, Standing, Verdict};
use benchsweep_model::{Measurement, Params};
use benchsweep_runner::{Benchmark, Duel, Setting};
use miette::Result;

use super::compare::ends;
use super::duel::{Bout, Pairs, is_unsettled};
use super::plan::{Suite, Target};
use super::workshop::{Place, Tree, Workshop};
use crate::project::Project;

pub(crate) fn compare(
    project: &Project,
    old: &str,
    new: Option<&str>,
    settings: &[Setting],
    budget: Option<Duration>,
) -> Result<Comparison> {
    let suite = Suite::load(project, settings)?;
    let (old, new, warnings) = ends(project, old, new, |name| Ok(project.require_repo()?.commit(name)?))?;
    let workshop = Workshop::open(project, &suite)?;
    let mut trees =
        [workshop.tree(&Target::of(old.clone()), Place::FirstCheckout)?, workshop.tree(&new, Place::SecondCheckout)?];
    for tree in &mut trees {
        let built = workshop.build(tree);
        workshop.go_on()?;
        if built.is_err() {
            return Ok(Comparison::empty(&old.id, &new.commit.id, format!("{} does not build", tree.target.label())));
        }
    }
    let start = std::time::Instant::now();
    let [old_tree, new_tree] = &mut trees;
    let (Standing { mut comparison, shortfall, .. }, _) =
        workshop.duel([old_tree, new_tree], &|_, _| true, budget, is_unsettled)?;
    (comparison.old, comparison.new) = (old.id, new.commit.id);
    comparison.warnings = warnings;
    if comparison.benchmarks.iter().any(|compared| compared.verdict == Verdict::Inconclusive) {
        let seconds = (start.elapsed().as_secs_f64() * shortfall.max(1.5) * 1.3).ceil();
        comparison.warnings.push(format!(
            "inconclusive: about --budget {seconds}s, a quieter machine or a higher threshold would settle it"
        ));
    }
    Ok(comparison)
}

impl<'a> Workshop<'a> {
    /// Measures two built trees against each other, at the benchmarks and points that `wanted` accepts.
    pub(crate) fn duel(
        &self,
        [old, new]: [&mut Tree; 2],
        wanted: &dyn Fn(&str, &Params) -> bool,
        budget: Option<Duration>,
        still_open: impl Fn(&Standing, &str, &Params) -> bool,
    ) -> Result<(Standing, Pairs<'a>)> {
        // What a tool reports is only known once it has run.
        let is_run = |benchmark: &Benchmark, params: &Params| benchmark.is_tool() || wanted(&benchmark.name, params);
        let bouts = self.suite.benchmarks().filter(|(_, it)| it.points.iter().any(|point| is_run(it, &point.params)));
        let bouts = bouts.map(|(rig, benchmark)| {
            let memory = self.suite.host.usable_memory();
            let duel = Duel::new(benchmark, memory, |params| is_run(benchmark, params), fastrand::u64(..));
            let place = move |Measurement { key, device, .. }: &Measurement| {
                let is_wanted = key.benchmark == benchmark.name || self.project.wants_result(benchmark, &key.benchmark);
                (is_wanted && wanted(&key.benchmark, &key.params))
                    .then(|| self.machine_of(device.as_ref(), &rig.machine))
            };
            Bout { benchmark, place: Box::new(place), duel }
        });
        self.progress.stage(format!("measuring {} against {}", new.target.label(), old.target.label()));
        let mut pairs = Pairs::new(&self.suite.config.judging);
        let measurers = [&mut old.workspace, &mut new.workspace];
        let standing = pairs
            .take(&mut bouts.collect::<Vec<_>>(), measurers, budget, still_open, |done| self.progress.advance(done));
        self.go_on()?;
        Ok((standing.ok_or_else(|| miette::miette!("the measurement was cancelled"))?, pairs))
    }
}

//! What a tool that names its own benchmarks has reported at one point, over its invocations.

use std::collections::BTreeMap;

use benchsweep_model::{Machine, Measurement, Outcome, SeriesKey};

use crate::{Benchmark, Point};

#[derive(Default)]
pub(super) struct Reported {
    results: BTreeMap<(Option<Machine>, SeriesKey), Measurement>,
    pub(super) invocations: usize,
}

impl Reported {
    pub(super) fn add(&mut self, mut results: Vec<Measurement>, benchmark: &Benchmark, point: &Point) {
        self.invocations += 1;
        for (axis, value) in point.params.iter() {
            // A tool that echoes the grid's value has no parameter of its own by that name.
            let is_own = results.iter().any(|result| result.key.params.get(axis).is_some_and(|own| own != value));
            for params in results.iter_mut().map(|result| &mut result.key.params) {
                if let Some(own) = params.insert(axis, value.clone()).filter(|_| is_own) {
                    params.insert(&format!("tool_{axis}"), own);
                }
            }
        }
        for mut result in results {
            result.key.metric = benchmark.describe(result.key.metric);
            result.work.extend(point.work.clone());
            let known = self.results.remove(&(result.device.clone(), result.key.clone()));
            result.outcome = match (known.map(|known| known.outcome), result.outcome) {
                (Some(absent @ Outcome::Absent(..)), _) | (_, absent @ Outcome::Absent(..)) => absent,
                (known, new) => {
                    Outcome::Samples([known.as_ref().map_or(&[][..], Outcome::values), new.values()].concat().into())
                }
            };
            self.results.insert((result.device.clone(), result.key.clone()), result);
        }
    }

    /// Whether another invocation could tell nothing new.
    pub(super) fn is_settled(&self) -> bool {
        self.invocations > 0 && self.results.values().all(|it| it.key.metric.exact || it.outcome.value().is_none())
    }

    pub(super) fn measurements(&self) -> impl Iterator<Item = Measurement> {
        self.results.values().cloned()
    }
}

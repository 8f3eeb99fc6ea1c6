//! How small a change this machine can show: identical code is measured against itself, and the pairs are then
//! judged as if one side had been slower.

use std::path::Path;
use std::time::Duration;

use benchsweep_analysis::Verdict;
use benchsweep_model::{Measurement, Outcome, median};
use benchsweep_runner::{Benchmark, Config, Duel, Host, Workspace};
use miette::{Result, miette};
use serde::Serialize;

use super::duel::{Bout, Pairs};
use super::turn::Turn;
use super::workshop::{Interrupted, listen};
use crate::ui::{self, Progress};

const WORKLOADS: &str = r#"
threshold = 0
benchmark = [
  { name = "arithmetic", kernel = "fma", grid.n = [4096] },
  { name = "cache", kernel = "sum", grid.n = [16384] },
  { name = "memory", kernel = "copy", grid.n = [2097152] },
]
"#;

/// The changes that are tried, in percent.
const LADDER: [f64; 13] = [0.1, 0.2, 0.3, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0, 100.0];

#[derive(Serialize)]
pub(crate) struct Resolution {
    pub(crate) workload: String,
    pub(crate) pairs: usize,
    /// How far one invocation strays from the median, as a share: a robust standard deviation.
    pub(crate) noise: f64,
    /// As a share. `None` if there were too few pairs for any.
    pub(crate) smallest_change: Option<f64>,
}

pub(crate) fn resolutions(host: &Host, budget: Duration) -> Result<Vec<Resolution>> {
    let (config, interrupt) = (Config::parse(WORKLOADS, Path::new("doctor"))?, listen()?);
    let (_turn, progress, count) = (Turn::take(&interrupt)?, Progress::start(), config.benchmarks.len());
    let workspace = || Workspace::new(Path::new("."), Vec::new(), &interrupt).map_err(ui::failed_at(Path::new(".")));
    let measure = |(index, benchmark): (usize, &Benchmark)| {
        progress.stage(format!("measuring {} against itself", benchmark.name));
        let duel = Duel::new(benchmark, host.usable_memory(), |_| true, fastrand::u64(..));
        let mut bouts = [Bout { benchmark, place: Box::new(|_| Some(host.machine(None))), duel }];
        let (mut pairs, tick) =
            (Pairs::new(&config.judging), |done| progress.advance((index as f64 + done) / count as f64));
        pairs.take(
            &mut bouts,
            [&mut workspace()?, &mut workspace()?],
            Some(budget / count as u32),
            |_, _, _| true,
            tick,
        );
        interrupt.signal().map_or_else(|| resolution(&pairs, benchmark), |signal| Err(Interrupted(signal).into()))
    };
    config.benchmarks.iter().enumerate().map(measure).collect()
}

fn resolution(pairs: &Pairs, benchmark: &Benchmark) -> Result<Resolution> {
    let samples = match pairs.measurements(benchmark, 0).pop() {
        Some(Measurement { outcome: Outcome::Samples(samples), .. }) => samples,
        Some(other) => return Err(miette!("the {} workload did not run: {}", benchmark.name, other.outcome.reason())),
        None => return Err(miette!(help = "raise --budget", "there was no time for the {} workload", benchmark.name)),
    };
    let middle = median(samples.iter().copied());
    Ok(Resolution {
        workload: benchmark.name.clone(),
        pairs: samples.len(),
        noise: 1.4826 * median(samples.iter().map(|sample| (sample / middle - 1.0).abs())),
        smallest_change: smallest_change(pairs),
    })
}

/// It must show both ways, or a side that was slower by luck would pass for a sharp eye.
pub(super) fn smallest_change(pairs: &Pairs) -> Option<f64> {
    let verdict = |factor: f64| pairs.standing_if_scaled(factor).comparison.verdict;
    let shows =
        |share: &f64| [1.0 + share, 1.0 / (1.0 + share)].map(verdict) == [Verdict::Regression, Verdict::Improvement];
    LADDER.into_iter().map(|percent| percent / 100.0).find(shows)
}

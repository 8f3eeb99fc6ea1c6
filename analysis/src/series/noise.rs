//! A series' noise, learnt from its residuals: how wide, how persistent, and of what shape.

use std::sync::LazyLock;

use crate::stats::{mean, nth};

/// Levels and residuals are resolved to this many cells a sigma.
pub(super) const CELLS_A_SIGMA: f64 = 4.0;
/// Residuals further than this many cells from their level are all alike: outliers.
pub(super) const REACH: usize = 28;
pub(super) const CELLS: usize = 2 * REACH + 1;

/// The bell that ekes out few residuals counts as this many runs.
const PRIOR_RUNS: f64 = 30.0;
/// In sigmas: how far each residual is smeared when their shape is taken.
const BANDWIDTH: f64 = 0.35;

/// For each cell, the density that a residual in each other gives it. One far out says less about where the next will fall.
static SMEARS: LazyLock<[[f64; CELLS]; CELLS]> = LazyLock::new(|| {
    let smear = |at: f64, from: f64| bell(at - from, BANDWIDTH * (1.0 + 0.3 * from.abs()));
    std::array::from_fn(|cell| std::array::from_fn(|other| smear(in_sigmas(cell), in_sigmas(other))))
});

#[derive(Clone, Debug)]
pub(crate) struct Noise {
    pub(crate) sigma: f64,
    /// How many runs it takes to learn as much as from one independent run; at least 1.
    pub(crate) inflation: f64,
    /// For each cell, how much likelier such a residual is than an outlier, as 2 ln of the ratio.
    pub(super) support: [f32; CELLS],
}

impl Noise {
    /// Normal noise, with all beyond four sigma an outlier.
    pub(crate) fn normal(sigma: f64, inflation: f64) -> Self {
        let support = std::array::from_fn(|cell| (16.0 - in_sigmas(cell).powi(2)).max(0.0) as f32);
        Self { sigma, inflation, support }
    }

    /// From the differences between neighbours, which steps hardly touch.
    pub(crate) fn from_differences(values: &[f64], floor: f64) -> Self {
        let mut gaps: Vec<f64> = values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
        let sigma = if gaps.len() < 3 { 0.0 } else { typical(&mut gaps, 1) / std::f64::consts::SQRT_2 };
        Self::normal(cautious(sigma, values.len(), floor), 1.0)
    }

    pub(crate) fn from_residuals(residuals: &[f64], floor: f64) -> Self {
        let count = residuals.len();
        let sigma = match count {
            ..4 => 0.0,
            4..20 => typical(&mut residuals.iter().map(|residual| residual.abs()).collect::<Vec<_>>(), 2),
            // The 10% to 90% range spans a second mode, which a median deviation would overlook.
            _ => {
                let (mut sorted, tenth) = (residuals.to_vec(), (count / 10).max(2));
                (nth(&mut sorted, count - 1 - tenth) - nth(&mut sorted, tenth)) / 2.563
            }
        };
        let sigma = cautious(sigma, count, floor);
        let clipped: Vec<f64> = residuals.iter().map(|residual| (residual / sigma).clamp(-2.5, 2.5)).collect();
        let offset = mean(clipped.iter().copied());
        let covariance = |lag: usize| {
            clipped.iter().zip(clipped.iter().skip(lag)).map(|(a, b)| (a - offset) * (b - offset)).sum::<f64>()
        };
        // The added variance keeps a few runs, or ones that are all but equal, from showing a correlation.
        let variance = covariance(0).max(0.25 * count as f64) + 5.0;
        let persistence = (covariance(1) + 0.5 * covariance(2) + 0.5 * covariance(3)) / variance;
        Self::normal(sigma, 1.0 + persistence.max(0.0))
    }

    /// Takes the shape of the residuals themselves, so that a second mode or a habit of outliers
    /// is no surprise. Few residuals are eked out with a heavy-tailed bell.
    pub(crate) fn shaped_by(self, residuals: &[f64]) -> Self {
        let (mut counts, mut outliers) = ([0.0; CELLS], 0.0);
        for residual in residuals {
            *self.cell(*residual).map_or(&mut outliers, |cell| &mut counts[cell]) += 1.0;
        }
        let total = residuals.len() as f64 + PRIOR_RUNS;
        let outlier_density = (0.0005 + 0.1 * outliers / total).min(0.03);
        let support = std::array::from_fn(|cell| {
            let (at, seen) = (in_sigmas(cell), counts.iter().zip(&SMEARS[cell]).map(|(count, smear)| count * smear));
            let density = (seen.sum::<f64>() + PRIOR_RUNS * (0.9 * bell(at, 1.0) + 0.1 * bell(at, 2.0))) / total;
            (2.0 * (1.0 + density / outlier_density).ln()) as f32
        });
        Self { support, ..self }
    }

    /// How well a residual fits: see the field `support`.
    pub(crate) fn fit(&self, residual: f64) -> f64 {
        self.cell(residual).map_or(0.0, |cell| self.support[cell].into())
    }

    /// The standard error of the difference between the centres of two stretches of runs.
    pub(crate) fn error(&self, before: usize, after: usize) -> f64 {
        let variance = |runs: usize| self.inflation.min(runs as f64) / runs as f64;
        self.sigma * (variance(before) + variance(after)).sqrt()
    }

    fn cell(&self, residual: f64) -> Option<usize> {
        let cell = residual / self.sigma * CELLS_A_SIGMA + REACH as f64 + 0.5;
        (0.0..CELLS as f64).contains(&cell).then_some(cell as usize)
    }
}

fn bell(distance: f64, width: f64) -> f64 {
    (-0.5 * (distance / width).powi(2)).exp() / (width * 2.5066)
}

fn in_sigmas(cell: usize) -> f64 {
    (cell as f64 - REACH as f64) / CELLS_A_SIGMA
}

/// Sigma from magnitudes, by their 80th percentile, and never from the `spare` largest.
fn typical(magnitudes: &mut [f64], spare: usize) -> f64 {
    let index = (magnitudes.len() * 4 / 5).min(magnitudes.len() - 1 - spare);
    nth(magnitudes, index) / 1.2816
}

/// A few runs can agree by luck, so they are credited with more noise than they show: two with 5%.
fn cautious(sigma: f64, runs: usize, floor: f64) -> f64 {
    let runs = runs.max(2) as f64;
    (sigma * (1.0 + 3.0 / runs)).max(0.2 / (runs * runs)).max(floor)
}

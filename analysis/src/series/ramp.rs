//! Telling slow drift from steps: division into levels makes a staircase of it.

use std::ops::Range;

/// The shortest stretch of runs that can be called a drift.
const SHORTEST: usize = 8;
/// Ends are tried at this many places, and then again around the best.
const TRIES: usize = 24;

/// A stretch's best description as flat, then a straight climb or fall, then flat again.
pub(super) struct Ramp {
    /// From the last value at the old level to the first at the new.
    pub(super) span: Range<usize>,
    pub(super) rise: f64,
    /// The sum of squares that it leaves.
    pub(super) misfit: f64,
}

impl Ramp {
    pub(super) fn fit(values: &[f64]) -> Option<Self> {
        let count = values.len();
        // Running sums of y and of i·y let any pair of ends be tried in constant time.
        let mut sums = vec![(0.0, 0.0)];
        let centred = || values.iter().map(|value| value - values[0]);
        for (index, y) in centred().enumerate() {
            sums.push((sums[index].0 + y, sums[index].1 + index as f64 * y));
        }
        let (n, total) = (count as f64, sums[count].0);
        let spread = centred().map(|y| y * y).sum::<f64>() - total * total / n;
        let between = |from: usize, to: usize| {
            let (length, after) = ((to - from) as f64, (count - to) as f64);
            let shape = (length - 1.0) / 2.0 + after;
            let squares = (length - 1.0) * (2.0 * length - 1.0) / (6.0 * length) + after;
            let climbing = (sums[to].1 - sums[from].1 - from as f64 * (sums[to].0 - sums[from].0)) / length;
            let covariance = climbing + total - sums[to].0 - shape * total / n;
            let rise = covariance / (squares - shape * shape / n);
            Self { span: from..to, rise, misfit: spread - rise * covariance }
        };
        let best = |froms: Range<usize>, tos: Range<usize>| {
            let spaced = |range: Range<usize>| range.clone().step_by(range.len().div_ceil(TRIES).max(1));
            let pairs = spaced(froms).flat_map(|from| spaced(tos.clone()).map(move |to| (from, to)));
            pairs
                .filter(|(from, to)| from + SHORTEST <= *to)
                .map(|(from, to)| between(from, to))
                .min_by(|a, b| a.misfit.total_cmp(&b.misfit))
        };
        let rough = best(0..count, 0..count)?.span;
        let around = |index: usize| index.saturating_sub(count / TRIES + 1)..(index + count / TRIES + 2).min(count);
        best(around(rough.start), around(rough.end))
    }
}

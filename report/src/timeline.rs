//! A curve over the commits that measured it, with the steps that were found in it.

use std::ops::Range;

use benchsweep_analysis::{Change, Kind, Region};
use benchsweep_model::{Curve, History, Run, median};

pub(crate) struct Timeline<'a> {
    pub(crate) curve: &'a Curve<'a>,
    /// The places of its commits in the history's line. A commit's index here is its step.
    pub(crate) places: Vec<usize>,
    /// The last run at each step.
    pub(crate) runs: Vec<&'a Run>,
    /// For each size, the value at each step, or NaN.
    pub(crate) values: Vec<Vec<f64>>,
    /// The size's index and the step of each point that failed.
    pub(crate) failures: Vec<(usize, usize)>,
    pub(crate) shifts: Vec<Shift<'a>>,
}

/// A change, as it touches one curve.
pub(crate) struct Shift<'a> {
    pub(crate) change: &'a Change,
    pub(crate) regions: Vec<&'a Region>,
    /// The end of the old level and the start of the new. Only a drift has steps between them.
    pub(crate) steps: Range<usize>,
}

impl<'a> Timeline<'a> {
    /// `changes` are those of the curve's benchmark, oldest first.
    pub(crate) fn new(history: &'a History, curve: &'a Curve<'a>, changes: &[&'a Change]) -> Self {
        let mut last_runs: Vec<Option<u32>> = vec![None; history.line().len()];
        for run in curve.series.iter().flat_map(|(_, series)| series.runs()) {
            history.place(run).into_iter().for_each(|place| last_runs[place] = last_runs[place].max(Some(run)));
        }
        let measured = last_runs.iter().zip(0..).filter_map(|(run, place)| Some((place, history.run((*run)?))));
        let (places, runs): (Vec<usize>, Vec<&Run>) = measured.unzip();
        let mut steps = vec![0; history.line().len()];
        places.iter().enumerate().for_each(|(step, &place)| steps[place] = step);

        let (mut values, mut failures) = (Vec::new(), Vec::new());
        for (index, (_, series)) in curve.series.iter().enumerate() {
            let mut row = vec![f64::NAN; places.len()];
            history.by_commit(series).into_iter().for_each(|(place, value)| row[steps[place]] = value);
            let failed =
                series.absences.iter().filter(|it| it.status.is_failure()).filter_map(|it| history.place(it.run));
            failures.extend(failed.filter(|&place| row[steps[place]].is_nan()).map(|place| (index, steps[place])));
            values.push(row);
        }
        let own =
            changes.iter().filter(|change| change.metric == curve.metric.name && change.unit == curve.metric.unit);
        let shifts = own.filter_map(|&change| {
            let is_here = |region: &&Region| region.machine == curve.machine && region.params == curve.params;
            let regions: Vec<&Region> = change.regions.iter().filter(is_here).collect();
            let start = places.partition_point(|&place| place <= change.places[0]);
            let end = if change.kind == Kind::Drift {
                places.partition_point(|&place| place < change.places[1])
            } else {
                start
            };
            (!regions.is_empty()).then_some(Shift { change, regions, steps: start..end.max(start) })
        });
        Self { curve, shifts: shifts.collect(), places, runs, values, failures }
    }

    /// The median of a size over some steps, or NaN.
    pub(crate) fn level(&self, size: usize, steps: Range<usize>) -> f64 {
        median(self.values[size][steps].iter().copied().filter(|value| !value.is_nan()))
    }

    /// The stretches between the changes that touch a size.
    pub(crate) fn stretches(&self, size: usize) -> Vec<Range<usize>> {
        let point = &self.curve.series[size].1.key.params;
        let touching = self
            .shifts
            .iter()
            .filter(|it| it.change.kind != Kind::Failure && it.regions.iter().any(|region| region.holds(point)));
        let (mut stretches, mut start) = (Vec::new(), 0);
        for shift in touching {
            stretches.push(start..shift.steps.start.max(start));
            start = start.max(shift.steps.end);
        }
        stretches.push(start..self.places.len());
        stretches
    }

    /// A size's first level, which the rest of its history is set against.
    pub(crate) fn start(&self, size: usize) -> f64 {
        let first = self.values[size].iter().position(|value| !value.is_nan()).unwrap_or(0);
        let end = self.stretches(size).into_iter().map(|stretch| stretch.end).find(|&end| end > first).unwrap_or(first);
        // An exact value needs no averaging, and may change at once.
        self.level(size, first..end.min(first + if self.curve.metric.exact { 1 } else { 50 }))
    }

    /// Up to `most` steps on either side of a shift, short of the shifts around it.
    pub(crate) fn sides(&self, shift: &Shift, most: usize) -> [Range<usize>; 2] {
        let Range { start, end } = shift.steps;
        let earlier = self.shifts.iter().map(|other| other.steps.end).filter(|&other| other < start).max().unwrap_or(0);
        let later = self.shifts.iter().map(|other| other.steps.start).filter(|&other| other > end).min();
        [earlier.max(start.saturating_sub(most))..start, end..later.unwrap_or(self.places.len()).min(end + most)]
    }

    /// About `most` groups of neighbouring steps. None spans a change, and the newest step stands alone.
    pub(crate) fn groups(&self, steps: Range<usize>, most: usize) -> Vec<Range<usize>> {
        let stride = steps.len().div_ceil(most).max(1);
        let changes = self.shifts.iter().map(|shift| shift.steps.end).chain([steps.end.saturating_sub(1)]);
        let mut edges: Vec<usize> =
            steps.clone().step_by(stride).chain(changes).filter(|edge| steps.contains(edge)).collect();
        edges.push(steps.end);
        edges.sort_unstable();
        edges.dedup();
        edges.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    /// The geometric mean at each step of some sizes, each set against its own level over `base`.
    pub(crate) fn pooled(&self, sizes: &[usize], steps: Range<usize>, base: Range<usize>) -> Vec<f64> {
        let levels: Vec<f64> = sizes.iter().map(|&size| self.level(size, base.clone())).collect();
        let pool = |step: usize| {
            let logs = sizes.iter().zip(&levels).map(|(&size, level)| (self.values[size][step] / level).ln());
            let (sum, count) =
                logs.filter(|log| log.is_finite()).fold((0.0, 0.0), |(sum, count), log| (sum + log, count + 1.0));
            f64::exp(sum / count)
        };
        steps.map(pool).collect()
    }
}

impl Shift<'_> {
    /// The regions that got worse, or else all.
    pub(crate) fn worst(&self) -> impl Iterator<Item = &Region> + Clone {
        let worst = self.regions.iter().map(|region| region.verdict).min();
        self.regions.iter().copied().filter(move |region| Some(region.verdict) == worst)
    }

    pub(crate) fn ratio(&self) -> Option<f64> {
        Region::joint_ratio(self.worst())
    }

    /// The indices of the sizes in its worst regions.
    pub(crate) fn sizes(&self, curve: &Curve) -> Vec<usize> {
        (0..curve.series.len())
            .filter(|&size| self.worst().any(|it| it.holds(&curve.series[size].1.key.params)))
            .collect()
    }
}

//! One change, on one of the curves that it touches.

use std::ops::Range;

use benchsweep_model::{counted, median, quantity};

use super::history::over_commits;
use super::{Studio, size_scale};
use crate::chart::{Chart, Line, Scale, Stroke};
use crate::timeline::{Shift, Timeline};
use crate::words::percent;

/// The commits on either side that make a level, and that are shown around the step.
const LEVEL: usize = 10;
const AROUND: usize = 25;

pub(crate) struct Step<'a> {
    pub(crate) studio: &'a Studio<'a>,
    pub(crate) timeline: &'a Timeline<'a>,
    pub(crate) shift: &'a Shift<'a>,
}

impl Step<'_> {
    pub(crate) fn before_and_after(&self) -> Option<Chart> {
        let Self { timeline, .. } = self;
        let [before, after] = timeline.sides(self.shift, LEVEL);
        let line = |name: &str, steps: Range<usize>, pen, stroke| {
            let levels = timeline
                .curve
                .series
                .iter()
                .zip(0..)
                .map(|((size, _), index)| (*size, timeline.level(index, steps.clone())));
            Line::new(&format!("{name} ({})", counted(steps.len(), "commit")), pen, stroke, levels.collect())
        };
        let lines = vec![line("before", before, 0, Stroke::Dashed), line("after", after, 1, Stroke::Solid)];
        self.over_sizes("before and after", Scale::Quantity(timeline.curve.metric.unit.clone()), lines)
    }

    /// With about its 95% interval, from how the commits on either side scatter.
    pub(crate) fn ratio(&self) -> Option<Chart> {
        let (timeline, sides) = (self.timeline, self.timeline.sides(self.shift, LEVEL));
        let mut line = Line::new("after ÷ before", 1, Stroke::Solid, Vec::new());
        for (index, &(size, _)) in timeline.curve.series.iter().enumerate() {
            let levels = sides.clone().map(|side| timeline.level(index, side));
            let values = sides
                .iter()
                .zip(levels)
                .flat_map(|(side, level)| timeline.values[index][side.clone()].iter().map(move |it| it / level));
            let deviations: Vec<f64> = values.map(|ratio| ratio.ln().abs()).filter(|it| it.is_finite()).collect();
            let ratio = levels[1] / levels[0];
            line.points.push((size, ratio));
            if deviations.len() >= 5 {
                let error = 1.4826
                    * 1.2533
                    * median(deviations)
                    * sides.iter().map(|side| 1.0 / side.len() as f64).sum::<f64>().sqrt();
                line.band.push((size, ratio * (-2.1 * error).exp(), ratio * (2.1 * error).exp()));
            }
        }
        line.label += if line.band.is_empty() { "" } else { ", with its 95% band" };
        self.over_sizes("after ÷ before", Scale::Ratio, vec![line])
    }

    /// The sizes that moved, pooled, over the commits around the step.
    pub(crate) fn around(&self) -> Chart {
        let Self { studio, timeline, shift } = self;
        let (curve, sizes) = (timeline.curve, shift.sizes(timeline.curve));
        let sides = timeline.sides(shift, AROUND);
        // A neighbouring change would set the scale, so it is only shown if it is close.
        let steps = sides[0].start.min(shift.steps.start.saturating_sub(5))
            ..sides[1].end.max(shift.steps.end + 5).min(timeline.places.len());
        let is_pooled = sizes.len() > 1 && shift.ratio().is_some();
        let values = match sizes.last() {
            _ if is_pooled => timeline.pooled(&sizes, steps.clone(), sides[0].clone()),
            Some(&size) => timeline.values[size][steps.clone()].to_vec(),
            None => vec![f64::NAN; steps.len()],
        };
        let level = |of: &Range<usize>| {
            median(values[of.start - steps.start..of.end - steps.start].iter().copied().filter(|it| !it.is_nan()))
        };
        let levels = sides
            .iter()
            .flat_map(|side| [side.start, side.end].map(|edge| ((edge - steps.start) as f64 - 0.5, level(side))));
        let label = match (curve.axis, &sizes[..]) {
            (Some(axis), [first, .., last]) if is_pooled => {
                format!("{axis} = {} to {}, pooled", curve.series[*first].0, curve.series[*last].0)
            }
            (Some(axis), [.., size]) => format!("{axis} = {}", curve.series[*size].0),
            _ => curve.machine.to_owned(),
        };
        let tell = |group: &Range<usize>| {
            let value = Some(level(group)).filter(|value| !value.is_nan());
            vec![value.map_or("no value".to_owned(), |it| {
                if is_pooled { percent(it) } else { quantity(it, &curve.metric.unit) }
            })]
        };
        let points = values.iter().enumerate().map(|(step, &value)| (step as f64, value)).collect();
        let title = format!("{} around the change", curve.metric.name);
        Chart {
            y: if is_pooled { Scale::Ratio } else { Scale::Quantity(curve.metric.unit.clone()) },
            lines: vec![Line::new("", 0, Stroke::Faint, points), Line::new(&label, 0, Stroke::Level, levels.collect())],
            ..over_commits(studio, timeline, steps.clone(), title, tell)
        }
    }

    fn over_sizes(&self, what: &str, y: Scale, lines: Vec<Line>) -> Option<Chart> {
        let curve = self.timeline.curve;
        let axis = curve.axis.filter(|_| curve.series.len() > 1)?;
        let title = format!("{} {what}", curve.metric.name);
        Some(Chart { title, x_name: axis.to_owned(), x: size_scale(axis), y, lines, ..Chart::default() })
    }
}

/// The curves that a change touches, the one that moved most first.
pub(crate) fn steps<'a>(
    studio: &'a Studio,
    timelines: impl IntoIterator<Item = &'a Timeline<'a>>,
    id: &str,
) -> Vec<Step<'a>> {
    let touched = timelines.into_iter().filter_map(|timeline| {
        Some(Step { studio, timeline, shift: timeline.shifts.iter().find(|shift| shift.change.id == id)? })
    });
    let mut steps: Vec<Step> = touched.collect();
    let size = |step: &Step| step.shift.ratio().map_or(f64::INFINITY, |ratio| ratio.ln().abs());
    let verdict = |step: &Step| step.shift.worst().next().map(|region| region.verdict);
    steps.sort_by(|a, b| verdict(a).cmp(&verdict(b)).then(size(b).total_cmp(&size(a))));
    steps
}

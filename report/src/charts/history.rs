//! A timeline by commit: values, the levels that were found in them, and what happened when.

use std::ops::Range;

use benchsweep_analysis::Kind;
use benchsweep_model::{excerpt, quantity};

use super::{Studio, subject};
use crate::chart::{Chart, Line, Mark, MarkKind, Scale, Stroke, evenly};
use crate::privacy::public;
use crate::timeline::Timeline;
use crate::words::{amount, percent};

/// The heat map has them all.
const MOST_SIZES: usize = 4;
/// Longer histories are drawn as medians of neighbouring commits.
const MOST_POINTS: usize = 150;

/// `None` for a single commit of a curve, which its size chart shows better.
pub(crate) fn chart(studio: &Studio, timeline: &Timeline) -> Option<Chart> {
    let (curve, steps) = (timeline.curve, 0..timeline.places.len());
    if steps.len() < 1 + usize::from(curve.axis.is_some()) {
        return None;
    }
    let all: Vec<usize> = (0..curve.series.len()).filter(|&size| !timeline.start(size).is_nan()).collect();
    let mut sizes: Vec<usize> = evenly(&all, MOST_SIZES).into_iter().copied().collect();
    // The newest change must show, however narrow it is.
    let touched = timeline.shifts.last().map(|shift| shift.sizes(curve)).unwrap_or_default();
    if !sizes.iter().any(|size| touched.contains(size)) {
        sizes.extend(touched.get(touched.len() / 2));
        sizes.sort_unstable();
    }
    // On a common scale, a step of a few percent would vanish among sizes that span decades.
    let is_relative = sizes.len() > 1 && sizes.iter().all(|&size| timeline.start(size) > 0.0);
    let groups = timeline.groups(steps.clone(), MOST_POINTS);
    let mut lines = Vec::new();
    for (pen, &size) in sizes.iter().enumerate() {
        let scale = if is_relative { timeline.start(size) } else { 1.0 };
        let label = curve.axis.map_or(curve.machine.to_owned(), |axis| format!("{axis}={}", curve.series[size].0));
        let values = groups.iter().map(|group| (middle(group), timeline.level(size, group.clone()) / scale));
        let levels = timeline.stretches(size).into_iter().flat_map(|stretch| {
            let level = timeline.level(size, stretch.clone()) / scale;
            let mut measured = stretch.filter(|&step| !timeline.values[size][step].is_nan());
            let first = measured.next();
            first
                .map(|first| [(first as f64 - 0.5, level), (measured.next_back().unwrap_or(first) as f64 + 0.5, level)])
        });
        lines.push(Line::new("", pen, Stroke::Faint, values.collect()));
        lines.push(Line::new(&label, pen, Stroke::Level, levels.flatten().collect()));
    }
    let tell = |group: &Range<usize>| {
        let values =
            sizes.iter().map(|&size| (size, timeline.level(size, group.clone()))).filter(|(_, value)| !value.is_nan());
        let label = |size: usize| curve.axis.map(|_| format!("{}: ", curve.series[size].0)).unwrap_or_default();
        values.map(|(size, value)| label(size) + &quantity(value, &curve.metric.unit)).collect()
    };
    let title =
        format!("{}{} by commit on {}", if is_relative { "relative " } else { "" }, subject(curve), curve.machine);
    Some(Chart {
        y: if is_relative { Scale::Ratio } else { Scale::Quantity(curve.metric.unit.clone()) },
        lines,
        ..over_commits(studio, timeline, steps, title, tell)
    })
}

fn middle(steps: &Range<usize>) -> f64 {
    (steps.start + steps.end - 1) as f64 / 2.0
}

/// A chart along some of a timeline's steps, with its marks. `tell` gives a tooltip's values.
pub(super) fn over_commits(
    studio: &Studio,
    timeline: &Timeline,
    steps: Range<usize>,
    title: String,
    tell: impl Fn(&Range<usize>) -> Vec<String>,
) -> Chart {
    let line = studio.history.line();
    let tip = |group: Range<usize>| {
        let [first, last] = [group.start, group.end - 1].map(|step| timeline.places[step]);
        let commits = match group.len() {
            1 => {
                format!("{} {}", studio.commit(first), excerpt(&public(&line[first].subject), 72)).trim_end().to_owned()
            }
            _ => format!("{} to {}", studio.commit(first), studio.commit(last)),
        };
        let date = line[last].date.map(|date| format!(", {}", date.strftime("%F"))).unwrap_or_default();
        let settings =
            group.clone().filter(|&step| is_new_setting(timeline, step)).take(1).map(|_| "new environment".to_owned());
        (
            middle(&group) - steps.start as f64,
            [commits + &date].into_iter().chain(tell(&group)).chain(settings).collect(),
        )
    };
    let names = timeline.places[steps.clone()].iter().map(|&place| match line[place].date {
        Some(date) if steps.len() > 70 => date.strftime("%F").to_string(),
        _ => studio.commit(place).to_owned(),
    });
    let mut marks = marks(studio, timeline, &steps);
    marks.iter_mut().for_each(|mark| mark.x -= steps.start as f64);
    Chart {
        title,
        x_name: "measured commits, oldest first".to_owned(),
        x: Scale::Names(names.collect()),
        tips: timeline.groups(steps.clone(), if steps.len() > 60 { 36 } else { 60 }).into_iter().map(tip).collect(),
        marks,
        ..Chart::default()
    }
}

fn marks(studio: &Studio, timeline: &Timeline, steps: &Range<usize>) -> Vec<Mark> {
    let before = |step: usize, kind, words| Mark { x: step as f64 - 0.5, kind, words };
    let changes = timeline.shifts.iter().filter(|shift| steps.contains(&shift.steps.end)).map(|shift| {
        let size = match (shift.change.kind, shift.ratio()) {
            (Kind::Failure, _) => "fails".to_owned(),
            (_, Some(ratio)) if steps.len() > 70 => percent(ratio),
            (_, Some(ratio)) => {
                format!("{}: {}", excerpt(studio.commit(shift.change.places[1]), 12), amount(ratio, &shift.change.unit))
            }
            (_, None) => "from zero".to_owned(),
        };
        before(shift.steps.end, MarkKind::Change, size)
    });
    // A tag's commit need not have been measured.
    let tags = steps.clone().filter_map(|step| {
        let since = if step > 0 { timeline.places[step - 1] + 1 } else { timeline.places[0] };
        let tag =
            studio.history.line()[since..=timeline.places[step]].iter().rev().find_map(|commit| commit.tags.first())?;
        Some(Mark { x: step as f64, kind: MarkKind::Tag, words: excerpt(&public(tag), 16) })
    });
    let settings = steps.clone().filter(|&step| is_new_setting(timeline, step));
    changes.chain(tags).chain(settings.map(|step| before(step, MarkKind::Environment, String::new()))).collect()
}

/// Whether a compiler, a driver or the benchmark's definition differs from the step before.
fn is_new_setting(timeline: &Timeline, step: usize) -> bool {
    let setting = |step: usize| timeline.runs[step].setting(timeline.curve.benchmark);
    step > 0 && setting(step - 1) != setting(step)
}

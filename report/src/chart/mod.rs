//! A chart as data, which plotters draws: within a page, or as a file of its own.

mod axis;
mod draw;
mod figure;
mod file;
mod pen;

use axis::Axis;
pub(crate) use axis::Scale;
pub(crate) use figure::sparkline;
pub(crate) use pen::{Fill, Stroke};

use crate::privacy::public;

#[derive(Clone)]
pub(crate) struct Line {
    /// Without one, it is not in the legend.
    pub(crate) label: String,
    /// Its colour and its marker's shape.
    pub(crate) pen: usize,
    pub(crate) stroke: Stroke,
    pub(crate) points: Vec<(f64, f64)>,
    /// For each x, a low and a high y.
    pub(crate) band: Vec<(f64, f64, f64)>,
}

impl Line {
    pub(crate) fn new(label: &str, pen: usize, stroke: Stroke, points: Vec<(f64, f64)>) -> Self {
        Self { label: public(label), pen, stroke, points, band: Vec::new() }
    }
}

/// A place along x to point out.
#[derive(Clone)]
pub(crate) struct Mark {
    pub(crate) x: f64,
    pub(crate) kind: MarkKind,
    pub(crate) words: String,
}

/// In order of their claim to room for their words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MarkKind {
    Change,
    Crossover,
    Tag,
    Environment,
}

/// A stretch of one row of a heat map.
pub(crate) struct Cell {
    pub(crate) x: [f64; 2],
    pub(crate) row: usize,
    pub(crate) fill: Fill,
}

#[derive(Default)]
pub(crate) struct Chart {
    pub(crate) title: String,
    pub(crate) x_name: String,
    pub(crate) x: Scale,
    pub(crate) y: Scale,
    pub(crate) lines: Vec<Line>,
    pub(crate) cells: Vec<Cell>,
    /// What the fills mean.
    pub(crate) key: Vec<(Fill, String)>,
    pub(crate) marks: Vec<Mark>,
    /// By rising x, what to tell of the chart near each. Without any, the lines' values are told.
    pub(crate) tips: Vec<(f64, Vec<String>)>,
    /// Small, and without a legend.
    pub(crate) is_thumbnail: bool,
}

impl Chart {
    /// Drops what cannot be drawn, and fits the axes to the rest. `None` if nothing is left.
    fn fit(&mut self) -> Option<[Axis; 2]> {
        for line in &mut self.lines {
            line.points.retain(|(x, y)| x.is_finite() && y.is_finite());
            line.band.retain(|(x, low, high)| [x, low, high].iter().all(|number| number.is_finite()));
        }
        self.lines.retain(|line| !line.points.is_empty());
        if self.lines.is_empty() && self.key.is_empty() {
            return None;
        }
        let points = || self.lines.iter().flat_map(|line| &line.points);
        let edges = self.lines.iter().flat_map(|line| &line.band).flat_map(|&(_, low, high)| [low, high]);
        let x = Axis::fit(&self.x, points().map(|point| point.0), if self.is_thumbnail { 3 } else { 5 })?;
        Some([
            x,
            Axis::fit(&self.y, points().map(|point| point.1).chain(edges), if self.is_thumbnail { 3 } else { 7 })?,
        ])
    }

    fn labelled(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| !line.label.is_empty())
    }

    /// The title, and which axes are logarithmic.
    fn caption(&self, [x, y]: &[Axis; 2]) -> (String, &'static str) {
        let scales = match (x.is_log, y.is_log) {
            (true, true) => "log–log",
            (true, false) => "log x",
            (false, true) => "log y",
            (false, false) => "",
        };
        (public(&self.title), scales)
    }
}

/// At most `most` of the items, evenly spaced, with the first and the last.
pub(crate) fn evenly<T>(items: &[T], most: usize) -> Vec<&T> {
    let count = items.len().min(most);
    (0..count).map(|index| &items[index * (items.len() - 1) / (count - 1).max(1)]).collect()
}

//! A panel's charts.

use benchsweep_analysis::{Change, Kind, Region};
use benchsweep_model::{Curve, History, excerpt, median, short_id};
use maud::Markup;

use crate::chart::{Chart, Colour, Line, Scale, evenly};
use crate::panel::{Panel, Snapshot};
use crate::words::amount;

const MOST_SIZES_IN_HISTORY: usize = 32;
/// About one for every two pixels. Longer histories are drawn as medians of neighbouring commits.
const MOST_COMMITS_DRAWN: usize = 250;

/// What every page draws on.
pub(crate) struct Site<'a> {
    pub(crate) history: &'a History,
    pub(crate) changes: &'a [Change],
    /// Every machine's label, in order: a machine has one colour throughout the site.
    pub(crate) machines: Vec<&'a str>,
}

pub(crate) struct Figures<'a> {
    site: &'a Site<'a>,
    panel: &'a Panel<'a>,
    pub(crate) snapshots: Vec<Snapshot<'a>>,
}

impl<'a> Figures<'a> {
    pub(crate) fn new(site: &'a Site<'a>, panel: &'a Panel<'a>) -> Self {
        let curves = panel.curves.iter().chain(panel.guests.iter().copied());
        Self { site, panel, snapshots: curves.flat_map(|curve| Snapshot::current(site.history, curve)).collect() }
    }

    /// The metric over size, then each throughput.
    pub(crate) fn size_curves(&self) -> impl Iterator<Item = Markup> {
        let metric = self.panel.first().metric;
        let throughputs = self.panel.throughput_units().into_iter().map(|unit| ("throughput", unit));
        [(metric.name.as_str(), metric.unit.clone())].into_iter().chain(throughputs).filter_map(|(name, unit)| {
            let axis = self.panel.first().axis?;
            let lines = self.snapshots.iter().map(|snapshot| self.line(snapshot, &unit)).collect();
            self.over_size(format!("{name} by {axis}"), Scale::Quantity(unit), lines)
        })
    }

    /// One chart for each machine that has measured two commits, or one commit of a benchmark without sizes.
    pub(crate) fn histories(&self) -> impl Iterator<Item = Markup> {
        self.panel.curves.iter().filter_map(|curve| self.history_of(curve))
    }

    pub(crate) fn latest_ratio(&self) -> Option<Markup> {
        let lines = self.panel.curves.iter().filter_map(|curve| {
            let series: Vec<_> =
                curve.series.iter().map(|&(size, series)| (size, self.site.history.by_commit(series))).collect();
            let places = || series.iter().flat_map(|(_, values)| values.iter().rev().take(2)).map(|&(place, _)| place);
            let latest = places().max()?;
            let previous = places().filter(|&place| place < latest).max()?;
            let ratios = series.iter().filter_map(|(size, values)| match values[..] {
                [.., (before, old), (after, new)] if (before, after) == (previous, latest) => Some((*size, new / old)),
                _ => None,
            });
            let label = format!("{}: {} ÷ {}", curve.machine, self.commit(latest), self.commit(previous));
            Some(Line::new(label, self.colour(curve), ratios.collect()))
        });
        self.over_size(
            format!("{}: latest commit ÷ previous", self.panel.first().metric.name),
            Scale::Ratio,
            lines.collect(),
        )
    }

    fn over_size(&self, title: String, y: Scale, lines: Vec<Line>) -> Option<Markup> {
        Chart { title, x_name: self.panel.first().axis?.to_owned(), x: Scale::Size, y, lines, marks: Vec::new() }
            .figure()
    }

    /// A snapshot in `unit`. Time and throughput are each the work divided by the other.
    fn line(&self, snapshot: &Snapshot, unit: &str) -> Line {
        let own = snapshot.curve.metric.unit.as_str();
        let convert = |size: f64, value: f64| match (own, unit) {
            _ if own == unit => Some(value),
            ("s", rate) | (rate, "s") => Some(self.panel.work(size, rate)? / value),
            _ => None,
        };
        let points =
            snapshot.points.iter().filter_map(|point| Some((point.size, convert(point.size, point.value.ok()?)?)));
        let band = snapshot.points.iter().filter_map(|point| {
            let (low, high) = point.spread?;
            Some((point.size, convert(point.size, low)?, convert(point.size, high)?))
        });
        let line = Line::new(snapshot.label(), self.colour(snapshot.curve), points.collect());
        Line { dashed: !snapshot.is_history, band: band.collect(), ..line }
    }

    fn history_of(&self, curve: &Curve) -> Option<Markup> {
        let drawn = evenly(&curve.series, MOST_SIZES_IN_HISTORY);
        let series: Vec<_> = drawn.iter().map(|&&(size, series)| (size, self.site.history.by_commit(series))).collect();
        let mut places: Vec<usize> = series.iter().flat_map(|(_, values)| values).map(|&(place, _)| place).collect();
        places.sort_unstable();
        places.dedup();
        if places.len() < 2 && curve.axis.is_some() {
            return None;
        }
        // On a common scale, a step of a few percent would vanish among sizes that span decades.
        let is_relative =
            series.len() > 1 && series.iter().flat_map(|(_, values)| values).all(|&(_, value)| value > 0.0);
        let stride = places.len().div_ceil(MOST_COMMITS_DRAWN);
        let lines = series.iter().enumerate().map(|(index, (size, values))| {
            let start = if is_relative {
                median(values.iter().take((values.len() / 4).clamp(1, 10)).map(|&(_, value)| value))
            } else {
                1.0
            };
            let along: Vec<_> =
                values.iter().map(|&(place, value)| (places.partition_point(|&other| other < place), value)).collect();
            let buckets = along.chunk_by(|a, b| a.0 / stride == b.0 / stride);
            let points = buckets
                .map(|near| (near[near.len() / 2].0 as f64, median(near.iter().map(|&(_, value)| value)) / start));
            let (label, colour) = match curve.axis {
                Some(axis) => (format!("{axis}={size}"), Colour::Ramp(index as f64 / (series.len() - 1).max(1) as f64)),
                None => (curve.machine.to_owned(), self.colour(curve)),
            };
            Line::new(label, colour, points.collect())
        });
        Chart {
            title: format!(
                "{}{} by commit on {}",
                if is_relative { "relative " } else { "" },
                curve.metric.name,
                curve.machine
            ),
            x_name: format!(
                "measured commits, oldest first{}",
                if is_relative { "; each size starts at 1×" } else { "" }
            ),
            x: Scale::Names(places.iter().map(|&place| self.commit(place).to_owned()).collect()),
            y: if is_relative { Scale::Ratio } else { Scale::Quantity(curve.metric.unit.clone()) },
            lines: lines.collect(),
            marks: self.marks(curve, &places),
        }
        .figure()
    }

    /// The curve's changes, each placed just before the first of `places` that shows it.
    fn marks(&self, curve: &Curve, places: &[usize]) -> Vec<(f64, String)> {
        let changes = self
            .site
            .changes
            .iter()
            .filter(|change| change.benchmark == curve.benchmark && change.metric == curve.metric.name);
        let marks = changes.filter(|change| change.kind != Kind::Failure).filter_map(|change| {
            let own: Vec<&Region> = change
                .regions
                .iter()
                .filter(|region| region.machine == curve.machine && region.params == curve.params)
                .collect();
            let worst = own.iter().map(|region| region.verdict).min()?;
            let size = Region::joint_ratio(own.into_iter().filter(|region| region.verdict == worst))
                .map_or("changed".to_owned(), |ratio| amount(ratio, &change.unit));
            let after = places.partition_point(|&place| place < change.places[1]).clamp(1, places.len().max(2) - 1);
            Some((after as f64 - 0.5, format!("{}: {size}", excerpt(self.commit(change.places[1]), 12))))
        });
        marks.collect()
    }

    fn colour(&self, curve: &Curve) -> Colour {
        Colour::Nth(self.site.machines.partition_point(|&other| other < curve.machine))
    }

    fn commit(&self, place: usize) -> &str {
        short_id(&self.site.history.line()[place].id)
    }
}

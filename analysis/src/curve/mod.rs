//! One curve's history: where it changes, and at which sizes.

mod channels;
mod contrast;
mod regions;
mod table;

use std::ops::Range;

pub(crate) use contrast::Contrast;
pub(crate) use regions::{Shift, bands, pooled_size};
pub(crate) use table::{Table, floored};

use crate::habits::Habits;
use crate::series::{Bar, Event, LEAST_RUNS, Noise};
use channels::Channel;

/// A step or a drift, in rows.
#[derive(Clone, Debug)]
pub(crate) struct Break {
    /// The last row at the old level, and the first at the new.
    pub(crate) span: Range<usize>,
    pub(crate) is_drift: bool,
    /// The channel that showed it best.
    channel: usize,
    /// See `Event::margin`.
    pub(crate) margin: f64,
}

pub(crate) struct CurveFit<'a> {
    pub(crate) table: Table<'a>,
    pub(crate) habits: Habits,
    pub(crate) breaks: Vec<Break>,
    bar: Bar,
    channels: Vec<Channel>,
    /// The rows after each break, and each size's level in them. A single run makes no level.
    levels: Vec<(Range<usize>, Vec<f64>)>,
}

impl<'a> CurveFit<'a> {
    pub(crate) fn new(table: Table<'a>, bar: Bar) -> Self {
        let (channels, residuals) = channels::fit_all(&table, bar);
        let sigmas: Vec<f64> = channels.iter().map(|channel| channel.fit.noise.sigma).collect();
        let whole = channels[channels.len() - 1].residuals(table.runs.len());
        let habits = Habits::of_curve(&residuals, &sigmas, &whole);
        Self { table, habits, breaks: Vec::new(), bar, channels, levels: Vec::new() }
    }

    /// Takes what the channels found, strongest first, unless a break already taken explains it.
    pub(crate) fn with_breaks(mut self) -> Self {
        let events = self
            .channels
            .iter()
            .enumerate()
            .flat_map(|(index, channel)| channel.fit.events().into_iter().map(move |event| (index, event)));
        let mut events: Vec<(usize, Event)> = events.collect();
        // The newest runs' excursions come last, as they may be mere outliers of a level found otherwise.
        let is_newest = |event: &Event| event.window.end - event.span.end < LEAST_RUNS && event.span.len() == 1;
        events.sort_by(|(_, a), (_, b)| is_newest(a).cmp(&is_newest(b)).then(b.strength.total_cmp(&a.strength)));
        for (channel, event) in events {
            let found = if event.span.len() > 1 {
                self.new_drift(channel, &event)
            } else {
                self.new_step(channel, &event, is_newest(&event))
            };
            if let Some(found) = found {
                self.breaks.insert(self.breaks.partition_point(|other| other.span.end < found.span.end), found);
            }
        }
        let after = self
            .breaks
            .iter()
            .map(|found| found.span.end - found.span.len() / 5..self.room(&found.span).end)
            .filter(|rows| rows.len() > 1);
        self.levels = after
            .map(|rows| (rows.clone(), self.between(0..0, rows).shifts.iter().map(|shift| shift.new).collect()))
            .collect();
        self
    }

    fn new_drift(&self, channel: usize, event: &Event) -> Option<Break> {
        let rows = &self.channels[channel].fit.track.rows;
        let span = rows[event.span.start]..rows[event.span.end];
        if self.breaks.iter().any(|other| other.is_drift && overlap(&other.span, &span)) {
            return None;
        }
        // Its size is judged apart from the steps within it, which may be all there is to it.
        let found = Break { span, is_drift: true, channel, margin: event.margin };
        let bands = self.contrast(&found.span, self.room(&found.span), None).bands;
        bands.iter().any(|band| overlap(band, &self.channels[channel].columns)).then_some(found)
    }

    fn new_step(&self, index: usize, event: &Event, is_newest: bool) -> Option<Break> {
        let (channel, at) = (&self.channels[index], event.span.end);
        let (fit, rows) = (&channel.fit, &channel.fit.track.rows);
        let gap = rows[at - 1]..rows[at];
        let mut found = Break { span: gap.end - 1..gap.end, is_drift: false, channel: index, margin: event.margin };
        let free = self.room(&found.span);
        let window = channel.index(free.start).max(event.window.start)..channel.index(free.end).min(event.window.end);
        let is_explained = |other: &Break| {
            overlap(&other.span, &gap) && !(other.is_drift && (is_newest || fit.is_sharp(at, event.window.clone())))
        };
        if window.start >= at || window.end <= at || self.breaks.iter().any(is_explained) {
            return None;
        }
        // A single run of several sizes is enough to tell two steps in a row from one.
        if window != event.window
            && !is_newest
            && fit.evidence(at, window.clone()) < if channel.columns.len() >= 3 { 0.6 } else { 1.0 } * fit.penalty
        {
            return None;
        }
        let rows = rows[window.start]..rows[window.end - 1] + 1;
        let contrast = self.contrast(&found.span, rows, Some(&found));
        if !is_newest {
            let row = self.placings(&contrast).into_iter().min_by(|a, b| a.1.total_cmp(&b.1))?.0;
            found.span = row - 1..row;
        }
        (!contrast.bands.is_empty()).then_some(found)
    }

    /// The rows around a span that no other break cuts into.
    pub(crate) fn room(&self, span: &Range<usize>) -> Range<usize> {
        let start = self.breaks.iter().map(|other| other.span.end).filter(|&end| end <= span.start).max();
        let end = self.breaks.iter().map(|other| other.span.start + 1).filter(|&start| start > span.end).min();
        start.unwrap_or(0)..end.unwrap_or(self.table.runs.len())
    }

    /// The level that a size's own series has at a row; NaN if it has no value there.
    pub(crate) fn level(&self, column: usize, row: usize) -> f64 {
        let channel = &self.channels[column];
        if self.table.columns[column][row].is_nan() { f64::NAN } else { channel.fit.level_at(channel.index(row)) }
    }

    /// A band's pooled noise. Sizes of one run move together, so it is that of the widest channel
    /// within the band, and not what adding up the sizes would promise.
    pub(crate) fn noise(&self, columns: &Range<usize>) -> &Noise {
        &self.widest_within(columns).fit.noise
    }

    fn widest_within(&self, columns: &Range<usize>) -> &Channel {
        let (singles, pooled) = self.channels.split_at(self.table.columns.len());
        let within = pooled
            .iter()
            .filter(|channel| columns.start <= channel.columns.start && channel.columns.end <= columns.end);
        let best = singles[columns.clone()]
            .iter()
            .chain(within)
            .max_by(|a, b| a.columns.len().cmp(&b.columns.len()).then(b.fit.noise.sigma.total_cmp(&a.fit.noise.sigma)));
        best.unwrap_or(&singles[0])
    }
}

pub(crate) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

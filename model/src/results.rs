//! Results on their way out of the store.

use std::collections::BTreeMap;

use crate::{Machine, Run, SeriesKey, Status, Work};

/// A value, and the index in [`Results::runs`] of the run that gave it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub run: u32,
    pub value: f64,
}

/// The quartiles of a run's samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub run: u32,
    pub low: f64,
    pub high: f64,
}

/// A point that failed, timed out or was skipped in a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Absence {
    pub run: u32,
    pub status: Status,
    pub reason: String,
}

/// One point and metric on one machine, over runs. Each list is in order of its runs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Series {
    pub key: SeriesKey,
    pub machine: Machine,
    pub work: Work,
    pub readings: Vec<Reading>,
    pub spreads: Vec<Spread>,
    pub absences: Vec<Absence>,
}

impl Series {
    pub fn new(key: SeriesKey, machine: Machine) -> Self {
        Self { key, machine, work: Work::new(), readings: Vec::new(), spreads: Vec::new(), absences: Vec::new() }
    }

    pub fn spread(&self, run: u32) -> Option<&Spread> {
        Some(&self.spreads[self.spreads.binary_search_by_key(&run, |spread| spread.run).ok()?])
    }

    /// The runs that have a value for this series, then those that have a reason instead.
    pub fn runs(&self) -> impl Iterator<Item = u32> {
        self.readings.iter().map(|reading| reading.run).chain(self.absences.iter().map(|absence| absence.run))
    }

    fn absorb(&mut self, other: &mut Series) {
        self.work.append(&mut other.work);
        self.readings.append(&mut other.readings);
        self.readings.sort_by_key(|reading| reading.run);
        self.spreads.append(&mut other.spreads);
        self.spreads.sort_by_key(|spread| spread.run);
        self.absences.append(&mut other.absences);
        self.absences.sort_by_key(|absence| absence.run);
    }
}

/// Runs, the earliest first, and what they measured.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Results {
    pub runs: Vec<Run>,
    pub series: Vec<Series>,
    /// The size axis of each benchmark whose config names one.
    pub axes: BTreeMap<String, String>,
}

impl Results {
    /// Every mention of a machine.
    pub fn machines_mut(&mut self) -> impl Iterator<Item = &mut Machine> {
        self.runs.iter_mut().map(|run| &mut run.machine).chain(self.series.iter_mut().map(|series| &mut series.machine))
    }

    /// Sorts the series, and joins those of one key and machine label.
    pub(crate) fn join_series(&mut self) {
        self.series.sort_by(|a, b| (&a.key, &a.machine.label).cmp(&(&b.key, &b.machine.label)));
        self.series.dedup_by(|next, kept| {
            let same = next.key == kept.key && next.machine.label == kept.machine.label;
            if same {
                kept.absorb(next);
            }
            same
        });
    }
}

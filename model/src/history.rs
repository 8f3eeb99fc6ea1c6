//! Results laid along the tracked branch, and grouped into curves.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::{Commit, Lineage, Metric, Params, Results, Run, Series, counted, median};

/// What analysis and the report work on.
#[derive(Clone, Debug)]
pub struct History {
    results: Results,
    lineage: Lineage,
    line: Vec<Commit>,
    gaps: usize,
    places: Vec<Option<usize>>,
}

/// The series of one benchmark, metric and machine along the size axis.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Curve<'a> {
    pub benchmark: &'a str,
    pub metric: &'a Metric,
    /// The machine's label.
    pub machine: &'a str,
    /// The parameters other than the size.
    pub params: Params,
    /// Without an axis, a curve has one series, at size 0.
    pub axis: Option<&'a str>,
    /// By rising size.
    pub series: Vec<(f64, &'a Series)>,
}

impl<'a> Curve<'a> {
    pub fn at(&self, size: f64) -> Option<&'a Series> {
        Some(self.series[self.series.binary_search_by(|(other, _)| other.total_cmp(&size)).ok()?].1)
    }
}

impl History {
    pub fn new(mut results: Results, lineage: Lineage) -> Self {
        results.join_series();
        let mut seen = HashSet::new();
        let measured: Vec<&str> =
            results.runs.iter().filter_map(Run::evidence_for).filter(|&id| seen.insert(id)).collect();
        let (line, gaps) = lineage.line(&measured);
        let place_of: HashMap<&str, usize> = line.iter().map(|commit| commit.id.as_str()).zip(0..).collect();
        let places = results.runs.iter().map(|run| place_of.get(run.evidence_for()?).copied()).collect();
        Self { results, lineage, line, gaps, places }
    }

    pub fn runs(&self) -> &[Run] {
        &self.results.runs
    }

    pub fn run(&self, index: u32) -> &Run {
        &self.results.runs[index as usize]
    }

    /// Sorted by benchmark, metric, point and machine.
    pub fn series(&self) -> &[Series] {
        &self.results.series
    }

    pub fn lineage(&self) -> &Lineage {
        &self.lineage
    }

    /// The commits of the tracked branch, measured or not, oldest first.
    pub fn line(&self) -> &[Commit] {
        &self.line
    }

    /// The index in [`Self::line`] of a run's commit, if the run is part of history.
    pub fn place(&self, run: u32) -> Option<usize> {
        self.places[run as usize]
    }

    /// The places of the commits that have runs, in order.
    pub fn measured_places(&self) -> Vec<usize> {
        Vec::from_iter(self.places.iter().flatten().copied().collect::<BTreeSet<_>>())
    }

    /// A series along the line: each measured commit's place, and the median of its runs.
    pub fn by_commit(&self, series: &Series) -> Vec<(usize, f64)> {
        let placed = series.readings.iter().filter_map(|reading| Some((self.place(reading.run)?, reading.value)));
        let mut placed: Vec<(usize, f64)> = placed.collect();
        placed.sort_by_key(|&(place, _)| place);
        let summary = |runs: &[(usize, f64)]| match runs {
            [only] => *only,
            _ => (runs[0].0, median(runs.iter().map(|&(_, value)| value))),
        };
        placed.chunk_by(|a, b| a.0 == b.0).map(summary).collect()
    }

    /// What a reader should know of the line: results that it leaves out, and order that was guessed.
    pub fn caveats(&self) -> Vec<String> {
        let runs = self.runs().iter().zip(&self.places);
        let off_line = runs.filter(|(run, place)| run.evidence_for().is_some() && place.is_none()).count();
        let branch = self.lineage.branch.as_deref().unwrap_or("the tracked branch");
        let caveats = [
            (
                off_line,
                format!(
                    "History leaves out {} of commits that are not on {branch}; --branch follows another.",
                    counted(off_line, "run")
                ),
            ),
            (
                self.gaps,
                format!(
                    "History is ordered by date across {} in its ancestry; `git fetch --unshallow` mends that.",
                    counted(self.gaps, "gap")
                ),
            ),
        ];
        caveats.into_iter().filter(|&(count, _)| count > 0).map(|(_, caveat)| caveat).collect()
    }

    /// Sorted by benchmark, metric, other parameters and machine.
    pub fn curves(&self) -> Vec<Curve<'_>> {
        let benchmarks = self.series().chunk_by(|a, b| a.key.benchmark == b.key.benchmark);
        benchmarks.flat_map(|series| self.curves_of(series)).collect()
    }

    fn curves_of<'a>(&'a self, all: &'a [Series]) -> impl Iterator<Item = Curve<'a>> {
        let benchmark = all[0].key.benchmark.as_str();
        let configured = self.results.axes.get(benchmark).map(String::as_str);
        let axis = configured.or_else(|| Params::size_axis(all.iter().map(|series| &series.key.params)));
        let mut curves: BTreeMap<_, Vec<(f64, &Series)>> = BTreeMap::new();
        for series in all {
            let (size, params) = series.key.params.along(axis);
            let name = (&series.key.metric, params, size.and(axis), series.machine.label.as_str());
            curves.entry(name).or_default().push((size.unwrap_or(0.0), series));
        }
        curves.into_iter().map(move |((metric, params, axis, machine), mut series)| {
            series.sort_by(|a, b| a.0.total_cmp(&b.0));
            Curve { benchmark, metric, machine, params, axis, series }
        })
    }
}

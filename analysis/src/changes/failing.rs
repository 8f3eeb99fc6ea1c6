//! Points that had values, and now fail or time out.

use std::collections::BTreeMap;

use benchsweep_model::{Curve, History, Series};

use super::{Draft, Kind, Sighting, gather};
use crate::{Region, Verdict};

pub(super) fn drafts<'a>(history: &History, curves: &'a [Curve<'a>]) -> Vec<Draft<'a>> {
    let mut sightings = Vec::new();
    for (index, curve) in curves.iter().enumerate() {
        let mut onsets: BTreeMap<[usize; 2], (Vec<usize>, bool)> = BTreeMap::new();
        for (column, (_, series)) in curve.series.iter().enumerate() {
            if let Some((places, failures)) = onset(history, series) {
                let (columns, repeats) = onsets.entry(places).or_default();
                columns.push(column);
                *repeats |= failures > 1;
            }
        }
        sightings.extend(onsets.into_iter().map(|(places, (columns, is_confirmed))| {
            let regions = columns.chunk_by(|a, b| a + 1 == *b).map(|band| {
                let (first, last, sizes) = (band[0], band[band.len() - 1], curve.series.len());
                let blank = Region::new(curve, first..last + 1, &vec![(f64::NAN, f64::NAN); sizes]);
                (
                    Region {
                        verdict: Verdict::Regression,
                        points: band.len(),
                        reaches: [first == 0, last + 1 == sizes],
                        ..blank
                    },
                    false,
                )
            });
            (index, Sighting { is_confirmed, ..Sighting::certain(curve, places, regions.collect()) })
        }));
    }
    gather::sightings(Kind::Failure, sightings)
}

/// The places of the last value and of the first failure after it, and how many failures there have been since.
fn onset(history: &History, series: &Series) -> Option<([usize; 2], usize)> {
    let failures = series
        .absences
        .iter()
        .filter(|absence| absence.status.is_failure())
        .filter_map(|absence| history.place(absence.run));
    failures.clone().next()?;
    let last_value = series.readings.iter().filter_map(|reading| history.place(reading.run)).max()?;
    let since = failures.filter(|&place| place > last_value);
    Some(([last_value, since.clone().min()?], since.count()))
}

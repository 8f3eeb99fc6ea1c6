//! Which sizes a change touches.

use std::ops::Range;

/// What a further piece must explain, in squared standard errors.
const PIECE_COST: f64 = 9.0;
/// Longer pieces are found in parts and joined, which keeps the search linear.
const LONGEST_PIECE: usize = 128;

/// One size's levels before and after, as logarithms, and the standard error of their difference.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shift {
    pub(crate) old: f64,
    pub(crate) new: f64,
    pub(crate) error: f64,
}

impl Shift {
    /// NaN if a side has no value.
    pub(crate) fn size(&self) -> f64 {
        self.new - self.old
    }

    pub(crate) fn weight(&self) -> f64 {
        if self.size().is_nan() { 0.0 } else { self.error.powi(-2) }
    }
}

pub(crate) fn pooled_size(shifts: &[Shift]) -> f64 {
    crate::stats::weighted_mean(shifts.iter().map(|shift| (shift.size(), shift.weight())))
}

/// Divides the sizes into pieces that each moved alike, keeps those that `holds` accepts, and joins
/// neighbours that moved the same way.
pub(crate) fn bands(shifts: &[Shift], holds: impl Fn(Range<usize>, f64) -> bool) -> Vec<Range<usize>> {
    let known: Vec<usize> = (0..shifts.len()).filter(|&column| shifts[column].weight() > 0.0).collect();
    let mut bands: Vec<(Range<usize>, bool)> = Vec::new();
    for piece in moved_pieces(&known.iter().map(|&column| shifts[column]).collect::<Vec<_>>()) {
        let columns = known[piece.start]..known[piece.end - 1] + 1;
        let size = pooled_size(&shifts[columns.clone()]);
        match bands.last_mut() {
            _ if !holds(columns.clone(), size) => {}
            Some((last, rose)) if last.end == piece.start && *rose == (size > 0.0) => last.end = piece.end,
            _ => bands.push((piece, size > 0.0)),
        }
    }
    bands.into_iter().map(|(band, _)| known[band.start]..known[band.end - 1] + 1).collect()
}

/// The cheapest description of the sizes as unmoved ones and pieces with a shift of their own.
fn moved_pieces(shifts: &[Shift]) -> Vec<Range<usize>> {
    // For each prefix, its least cost and, if it ends in a piece, where that begins.
    let mut best: Vec<(f64, Option<usize>)> = vec![(0.0, None)];
    for end in 1..=shifts.len() {
        let (mut weights, mut sum, mut choice) = (0.0, 0.0, (best[end - 1].0, None));
        for start in (end.saturating_sub(LONGEST_PIECE)..end).rev() {
            weights += shifts[start].weight();
            sum += shifts[start].weight() * shifts[start].size();
            let cost = best[start].0 + PIECE_COST - sum * sum / weights;
            if cost < choice.0 {
                choice = (cost, Some(start));
            }
        }
        best.push(choice);
    }
    let (mut pieces, mut end) = (Vec::new(), shifts.len());
    while end > 0 {
        pieces.extend(best[end].1.map(|start| start..end));
        end = best[end].1.unwrap_or(end - 1);
    }
    pieces.reverse();
    pieces
}

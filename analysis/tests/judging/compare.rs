//! Two commits, with their history to judge by.

use benchsweep_analysis::{Comparison, Rules, Side, Verdict, compare};
use benchsweep_model::History;

use crate::lab::Lab;
use crate::{assert_near, by};

pub(crate) fn nights(history: &History, old: usize, new: usize) -> Comparison {
    let side = |night| Side {
        name: format!("{night}"),
        runs: (0..history.runs().len() as u32).filter(|&run| history.place(run) == Some(night)).collect(),
    };
    compare(history, [&side(old), &side(new)], None, &Rules::default())
}

#[test]
fn a_change_beyond_the_series_own_noise_is_flagged_with_its_region() {
    let history =
        Lab { nights: 31, outliers: 0.0, ..Lab::default() }.history(|at| by(1.08, at.night == 30 && at.n >= 1000.0));
    let comparison = nights(&history, 29, 30);
    assert_eq!(comparison.verdict, Verdict::Regression);
    assert_near(comparison.benchmarks[0].ratio, 1.08, 0.02);
    assert_eq!(nights(&history, 28, 29).verdict, Verdict::Unchanged);
}

#[test]
fn outliers_and_busy_nights_are_not_called_changes() {
    let lab = |nights| Lab { nights, busy: true, benchmarks: 8, ..Lab::default() }.history(|_| 1.0);
    let alarms = (60..120).map(|count| nights(&lab(count), count - 2, count - 1).verdict);
    assert!(alarms.filter(|verdict| matches!(verdict, Verdict::Regression | Verdict::Improvement)).count() <= 1);
}

#[test]
fn what_is_too_noisy_to_tell_is_never_unchanged() {
    let history = Lab { nights: 30, sizes: &[2.0], noise: 0.2, ..Lab::default() }.history(|_| 1.0);
    assert_eq!(nights(&history, 28, 29).verdict, Verdict::Inconclusive);
}

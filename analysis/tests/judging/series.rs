//! Single series.

use benchsweep_analysis::{Kind, Rules, changes};
use benchsweep_model::Metric;

use crate::lab::Lab;
use crate::{assert_near, by, found, outline};

fn single() -> Lab {
    Lab { sizes: &[2.0], nights: 150, noise: 0.01, outliers: 0.03, ..Lab::default() }
}

#[test]
fn a_step_is_found_at_its_commit_amid_outliers() {
    let changes = found(&single().history(|at| by(1.1, at.night >= 70)));
    assert_eq!(outline(&changes), ["70 regression open"]);
    assert_eq!(changes[0].previous, "69");
    assert_near(changes[0].ratio, 1.1, 0.01);
}

#[test]
fn a_step_that_is_reverted_is_two_changes_but_a_bad_night_or_two_is_none() {
    let history = single().history(|at| by(1.2, (60..66).contains(&at.night)));
    assert_eq!(outline(&found(&history)), ["60 regression recovered", "66 improvement open"]);
    assert!(found(&single().history(|at| by(1.5, [30, 60, 61].contains(&at.night)))).is_empty());
}

#[test]
fn a_partial_recovery_leaves_the_regression_open() {
    let history = single().history(|at| by(1.4, at.night >= 50) * by(0.85, at.night >= 100));
    assert_eq!(outline(&found(&history)), ["50 regression open", "100 improvement open"]);
}

#[test]
fn two_modes_and_memory_raise_no_alarm() {
    let alarms = |noise: fn(&mut fastrand::Rng, f64) -> f64| {
        let alarmed = (0..40).filter(|&seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let levels: Vec<f64> =
                std::iter::successors(Some(0.0), |&last| Some(noise(&mut random, last))).take(150).collect();
            !found(&Lab { seed, ..single() }.history(|at| levels[at.night].exp())).is_empty()
        });
        alarmed.count()
    };
    assert!(alarms(|random, _| if random.f64() < 0.3 { 0.2 } else { 0.0 }) <= 1);
    assert!(alarms(|random, last| 0.5 * last + 0.1 * (random.f64() - 0.5)) <= 2);
}

#[test]
fn slow_drift_is_one_change_with_its_span() {
    let history = Lab { nights: 300, ..single() }.history(|at| 1.0 + 0.001 * (at.night.clamp(80, 230) - 80) as f64);
    let [drift] = &found(&history)[..] else { panic!("{:?}", outline(&found(&history))) };
    assert_eq!(drift.kind, Kind::Drift);
    assert!(drift.places[0].abs_diff(80) < 15 && drift.places[1].abs_diff(230) < 15, "{:?}", drift.places);
    assert_near(drift.ratio, 1.15, 0.01);
}

#[test]
fn a_step_in_the_newest_run_waits_for_a_second_unless_it_is_far_out() {
    let state = |factor, runs: usize| {
        let history = Lab { nights: 40 + runs, outliers: 0.0, ..single() }.history(|at| by(factor, at.night >= 40));
        outline(&changes(&history, &Rules::default()))
    };
    assert_eq!(state(1.2, 1), ["40 regression unconfirmed"]);
    assert_eq!(state(1.2, 2), ["40 regression open"]);
    assert_eq!(state(3.0, 1), ["40 regression open"]);
}

#[test]
fn short_histories_show_what_is_large() {
    let history = |nights| Lab { nights, outliers: 0.0, ..single() }.history(|at| by(1.5, at.night >= nights / 2));
    assert_eq!(outline(&changes(&history(2), &Rules::default())), ["1 regression unconfirmed"]);
    assert_eq!(outline(&found(&history(6))), ["3 regression open"]);
}

#[test]
fn a_regression_on_the_second_night_is_found_but_a_bad_first_night_is_no_improvement() {
    for nights in [3, 4, 60] {
        let lab = Lab { nights, machines: 2, benchmarks: 5, ..Lab::default() };
        let slower = changes(&lab.history(|at| by(1.5, at.night >= 1 && at.n >= 512.0)), &Rules::default());
        assert_eq!(outline(&slower), ["1 regression open"; 5], "{nights} nights");
        assert_near(slower[0].ratio, 1.5, 0.05);
        assert_eq!(outline(&found(&lab.history(|at| by(1.5, at.night == 0)))), [""; 0]);
    }
    let reverted = Lab::default().history(|at| by(1.5, (1..40).contains(&at.night)));
    assert_eq!(outline(&found(&reverted)), ["1 regression recovered", "40 improvement open"]);
}

#[test]
fn the_few_noisy_runs_that_a_bisect_leaves_still_show_its_change() {
    let times = [927.0, 871.0, 965.0, 845.0, 1287.0, 1333.0, 1506.0, 1698.0, 1336.0, 1391.0];
    let history = Lab { nights: times.len(), noise: 0.0, outliers: 0.0, ..single() }.history(|at| times[at.night]);
    let listed = changes(&history, &Rules::default());
    assert!(listed.iter().any(|change| change.commit == "4"), "{:?}", outline(&listed));
}

#[test]
fn the_threshold_decides_what_matters() {
    let history = Lab { noise: 0.0005, ..single() }.history(|at| by(1.005, at.night >= 50) * by(1.05, at.night >= 100));
    let with = |threshold| {
        let mut rules = Rules::default();
        rules.thresholds.insert(("b0".into(), "time".into()), threshold);
        changes(&history, &rules).len()
    };
    assert_eq!([with(0.001), found(&history).len(), with(0.1)], [2, 1, 0]);
}

#[test]
fn exact_metrics_need_no_statistics_and_no_ratio_from_zero() {
    let mut metric = Metric::new("spills", "spills");
    metric.exact = true;
    let lab = Lab { nights: 5, noise: 0.0, outliers: 0.0, metric, ..single() };
    let changes = found(&lab.history(|at| [0.0, 0.0, 4.0, 0.0, 1000.0][at.night]));
    assert_eq!(outline(&changes), ["2 regression recovered", "3 improvement recovered", "4 regression open"]);
    assert_eq!(changes.iter().map(|change| change.ratio).collect::<Vec<_>>(), [None, Some(0.0), None]);
    assert_eq!(outline(&found(&lab.history(|at| by(1.001, at.night == 4)))), ["4 regression open"]);
}

#[test]
fn direction_belongs_to_the_metric() {
    for (unit, verdict) in [("ops/s", "regression"), ("s", "improvement"), ("widgets", "changed")] {
        let history = Lab { metric: Metric::new("m", unit), ..single() }.history(|at| by(0.5, at.night >= 70));
        assert_eq!(found(&history)[0].verdict.name(), verdict);
    }
}

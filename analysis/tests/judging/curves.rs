//! Whole curves, on several machines.

use benchsweep_analysis::{Change, Kind, Verdict};
use benchsweep_model::{Metric, Series};

use crate::lab::{At, Lab};
use crate::{assert_near, by, found, outline};

fn regions(change: &Change) -> Vec<String> {
    let ends = |region: &benchsweep_analysis::Region| {
        [&region.from, &region.to].map(|end| end.as_ref().unwrap().to_string()).join("..")
    };
    change.regions.iter().map(|region| format!("{} {}", region.machine, ends(region))).collect()
}

#[test]
fn two_percent_at_every_size_is_found_though_no_size_shows_it() {
    let changes = found(&Lab { nights: 30, ..Lab::default() }.history(|at| by(1.02, at.night >= 15)));
    assert_eq!(outline(&changes), ["15 regression open"]);
    assert!(changes[0].regions.iter().map(|region| region.points).sum::<usize>() >= 24);
}

#[test]
fn one_change_names_the_sizes_and_machines_that_it_touches() {
    let history = Lab { machines: 3, ..Lab::default() }
        .history(|at| by(1.23, at.night >= 40 && at.n >= 4096.0 && at.machine < 2));
    let changes = found(&history);
    assert_eq!(outline(&changes), ["40 regression open"]);
    assert_eq!(regions(&changes[0]), ["m0 4096..32768", "m1 4096..32768"]);
    assert_near(changes[0].ratio, 1.23, 0.01);
}

#[test]
fn machines_that_measured_different_commits_narrow_one_change_together() {
    let measured = |at: At| if at.night.is_multiple_of([4, 5][at.machine]) { 1.0 } else { f64::NAN };
    let changes =
        found(&Lab { machines: 2, nights: 120, ..Lab::default() }.history(|at| measured(at) * by(1.3, at.night >= 53)));
    assert_eq!(outline(&changes), ["55 regression open"]);
    assert_eq!((changes[0].previous.as_str(), changes[0].machines.len()), ("52", 2));
}

#[test]
fn a_crossover_has_two_regions_and_the_verdict_of_the_worse() {
    let history = Lab::default()
        .history(|at| by(0.7, at.night >= 40 && at.n <= 64.0) * by(1.15, at.night >= 40 && at.n >= 1000.0));
    let [change] = &found(&history)[..] else { panic!() };
    assert_eq!(
        (regions(change), change.verdict),
        (vec!["m0 2..64".to_owned(), "m0 1000..32768".to_owned()], Verdict::Regression)
    );
    assert_near(change.ratio, 1.15, 0.01);
}

#[test]
fn a_changed_exponent_is_named_and_a_constant_factor_is_not() {
    let growth = |factor: fn(f64) -> f64| {
        found(&Lab::default().history(|at| by(factor(at.n), at.night >= 40)))[0].regions[0].growth
    };
    let [old, new] = growth(f64::sqrt).unwrap();
    assert_eq!(format!("{old:.1} {new:.1}"), "1.0 1.5");
    assert_eq!([growth(|_| 3.0), growth(|n| by(3.0, n >= 4096.0))], [None, None]);
}

#[test]
fn load_is_discounted_but_a_commit_that_slows_everything_is_reported() {
    let lab = Lab { busy: true, benchmarks: 6, nights: 120, ..Lab::default() };
    assert_eq!(
        outline(&found(&lab.history(|at| by(1.025, at.night >= 60 && at.benchmark == 2)))),
        ["60 regression open"]
    );
    assert_eq!(outline(&found(&lab.history(|at| by(1.1, at.night >= 60)))), ["60 regression open"; 6]);
}

#[test]
fn a_drift_and_a_step_within_it_are_told_apart() {
    let factor = |at: At| (1.0 + 0.0006 * at.night as f64) * by(1.5, at.night >= 100 && at.n <= 64.0);
    let changes = found(&Lab { nights: 200, ..Lab::default() }.history(factor));
    assert_eq!(changes.iter().map(|change| change.kind).collect::<Vec<_>>(), [Kind::Step, Kind::Drift]);
    assert_eq!(regions(&changes[0]), ["m0 2..64"]);
    assert_near(changes[1].ratio, 1.115, 0.02);
}

#[test]
fn a_step_with_a_new_compiler_is_environment_unless_an_unchanged_one_shows_it_too() {
    let verdict = |lab: Lab, slow_compiler: bool, remeasure: bool| {
        let is_upgraded = |night, machine| machine == 0 && (night >= 40 || remeasure && night == 39);
        let mut results =
            lab.results(|at| by(1.2, if slow_compiler { is_upgraded(at.night, at.machine) } else { at.night >= 40 }));
        for (index, run) in results.runs.iter_mut().enumerate() {
            let version = if is_upgraded(index / lab.machines, index % lab.machines) { "2" } else { "1" };
            run.environment.facts.insert("cc".into(), version.into());
        }
        found(&lab.history_of(results)).remove(0)
    };
    let two = Lab { machines: 2, ..Lab::default() };
    assert_eq!(verdict(two.clone(), true, false).environment, ["cc (1 → 2)"]);
    assert_eq!(verdict(two.clone(), true, false).verdict, Verdict::Environment);
    assert_eq!(verdict(two, false, false).verdict, Verdict::Regression);
    assert_eq!(verdict(Lab::default(), false, false).verdict, Verdict::Environment);
    assert_eq!(verdict(Lab::default(), false, true).verdict, Verdict::Regression);
}

#[test]
fn throughput_and_cpu_time_beside_a_time_are_no_second_alert() {
    let lab = Lab::default();
    let mut results = lab.results(|at| by(1.3, at.night >= 40));
    for (metric, power) in [(Metric::new("throughput", "B/s"), -1), (Metric::new(Metric::CPU_TIME, "s"), 1)] {
        let mut copies: Vec<Series> = results.series[..28].to_vec();
        for copy in &mut copies {
            copy.key.metric = metric.clone();
            copy.readings.iter_mut().for_each(|reading| reading.value = reading.value.powi(power));
        }
        results.series.extend(copies);
    }
    assert_eq!(found(&lab.history_of(results)).iter().map(|change| &change.metric).collect::<Vec<_>>(), ["time"]);
}

#[test]
fn neither_scaling_nor_the_order_of_the_input_changes_a_verdict() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (night, size, factor) = (random.usize(5..45), f64::from(random.u32(2..9000)), 1.05 + random.f64());
        let lab = Lab { seed, busy: true, benchmarks: 4, machines: 2, nights: 50, ..Lab::default() };
        let step = |at: At| by(factor, at.night >= night && at.n >= size && at.benchmark == 1);
        let verdicts = |changes: Vec<Change>| (outline(&changes), changes.iter().map(regions).collect::<Vec<_>>());
        let expected = verdicts(found(&lab.history(step)));
        assert!(!expected.0.is_empty());

        let scale = 10f64.powf(24.0 * random.f64() - 12.0);
        assert_eq!(verdicts(found(&lab.history(|at| scale * step(at)))), expected, "seed {seed}");

        let mut results = lab.results(step);
        let mut order: Vec<u32> = (0..results.runs.len() as u32).collect();
        random.shuffle(&mut order);
        random.shuffle(&mut results.series);
        results.runs.sort_by_key(|run| order[run.id.parse::<usize>().unwrap()]);
        for series in &mut results.series {
            series.readings.iter_mut().for_each(|reading| reading.run = order[reading.run as usize]);
            series.readings.sort_by_key(|reading| reading.run);
        }
        assert_eq!(verdicts(found(&lab.history_of(results))), expected, "seed {seed}");
    }
}

#[test]
fn no_values_however_odd_make_it_panic_or_give_a_ratio_that_is_no_number() {
    let odd = [0.0, -1.0, 1.0, 1.0, 2.0, 5e-324, 1e300, -1e300, f64::NAN];
    for seed in 0..300 {
        let random = std::cell::RefCell::new(fastrand::Rng::with_seed(seed));
        let mut metric = Metric::time();
        metric.exact = seed % 5 == 0;
        let sizes = &crate::lab::SIZES[..1 + seed as usize % 6];
        let lab = Lab {
            seed,
            nights: 1 + seed as usize % 37,
            machines: 2,
            benchmarks: 4,
            sizes,
            metric,
            noise: 0.01 * (seed % 2) as f64,
            ..Lab::default()
        };
        let stay = 1 + seed as usize % 9;
        let history = lab.history(|at| {
            odd[(at.night / stay * 7 + at.benchmark + usize::from(random.borrow_mut().u8(..8) == 0) * 3) % odd.len()]
        });
        assert!(found(&history).iter().all(|change| change.ratio.is_none_or(f64::is_finite)), "seed {seed}");
        let comparison = crate::compare::nights(&history, 0, lab.nights - 1);
        assert!(comparison.points().all(|point| point.ratio.is_none_or(f64::is_finite)), "seed {seed}");
    }
}

//! The gate, replayed night by night on seeded histories: `cargo bench --bench replay`.

#[path = "../tests/judging/lab.rs"]
mod lab;

use std::time::Instant;

use benchsweep_analysis::{Change, Rules, changes};
use benchsweep_model::median;
use lab::{At, Lab};
use rayon::prelude::*;

const NIGHTS: usize = 200;
const SEEDS: u64 = 5;
const QUIET_NIGHTS: usize = 100;

fn main() {
    let curves = Lab { busy: true, machines: 2, benchmarks: 18, ..Lab::default() };
    let singles = Lab { busy: true, benchmarks: 1000, sizes: &[256.0], ..Lab::default() };
    for (name, lab) in [("1,008 series in 36 curves", &curves), ("1,000 single series", &singles)] {
        let nights = (1..=SEEDS).flat_map(|seed| (1..=NIGHTS).map(move |nights| Lab { seed, nights, ..lab.clone() }));
        let failed = nights.par_bridge().filter(|lab| failures(lab, |_| 1.0).next().is_some()).count();
        println!("{name}, no change: the gate fails on {failed} of {} nights", SEEDS as usize * NIGHTS);
        for step in [1.10, 1.03] {
            let waits: Vec<f64> = (1..=21).map(|seed| nights_to_confirm(&Lab { seed, ..lab.clone() }, step)).collect();
            let longest = waits.iter().copied().fold(0.0, f64::max);
            println!(
                "  a step of {step} in one benchmark is confirmed after {} nights, at most {longest}",
                median(waits)
            );
        }
    }
    for nights in [1_000, 10_000, 100_000] {
        let history = Lab { nights, ..Lab::default() }
            .history(|at| if at.night / 200 % 2 == 1 && at.n > 1000.0 { 1.2 } else { 1.0 });
        let start = Instant::now();
        let count = changes(&history, &Rules::default()).len();
        println!(
            "one curve, {nights} commits, {count} changes: {:.2} µs a point",
            start.elapsed().as_secs_f64() * 1e6 / (28 * nights) as f64
        );
    }
}

fn failures(lab: &Lab, factor: impl Fn(At) -> f64) -> impl Iterator<Item = Change> {
    changes(&lab.history(factor), &Rules::default()).into_iter().filter(Change::fails_gate)
}

/// Counting the step's own night. Infinite if sixty do not do.
fn nights_to_confirm(lab: &Lab, step: f64) -> f64 {
    let factor = |at: At| if at.benchmark == 0 && at.machine == 0 && at.night >= QUIET_NIGHTS { step } else { 1.0 };
    let is_confirmed = |&wait: &usize| {
        failures(&Lab { nights: QUIET_NIGHTS + wait, ..lab.clone() }, factor).any(|change| change.benchmark == "b0")
    };
    (1..=60).find(is_confirmed).map_or(f64::INFINITY, |wait| wait as f64)
}

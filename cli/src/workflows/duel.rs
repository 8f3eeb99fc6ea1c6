//! Measuring two sides in rounds of pairs until the verdict is settled or the time is up.

use std::collections::BTreeMap;
use std::time::Duration;

use benchsweep_analysis::{LEAST_PAIRS, Standing, compare_pairs};
use benchsweep_model::{
    Absence, History, Lineage, Machine, Measurement, Outcome, Params, Reading, Results, Series, SeriesKey,
};
use benchsweep_runner::{Benchmark, Device, Duel, Judging, Measurer, Pair};

use super::judge::thresholds;

/// Unless a budget is given, a benchmark gets this long, and longer if it needs that for its first rounds.
const USUAL_TIME: Duration = Duration::from_secs(10);
const LONGEST_TIME: Duration = Duration::from_secs(300);

/// What tells one of the config's benchmarks from the others.
type Source = (String, Device, Option<String>);

fn source(benchmark: &Benchmark) -> Source {
    (benchmark.name.clone(), benchmark.device, benchmark.gpu.clone())
}

type Place<'a> = Box<dyn Fn(&Measurement) -> Option<Machine> + 'a>;

/// One benchmark's part in a comparison.
pub(crate) struct Bout<'a> {
    pub(crate) benchmark: &'a Benchmark,
    /// A measurement's machine, or `None` if it is not wanted.
    pub(crate) place: Place<'a>,
    pub(crate) duel: Duel<'a>,
}

/// The pairs taken so far. Runs `2k` and `2k + 1` are the two sides of round `k`.
pub(crate) struct Pairs<'a> {
    judging: &'a Judging,
    /// By the config's benchmark that each has come from.
    series: BTreeMap<Source, BTreeMap<(SeriesKey, Option<Machine>), Series>>,
    axes: BTreeMap<String, String>,
    rounds: u32,
}

impl<'a> Pairs<'a> {
    pub(crate) fn new(judging: &'a Judging) -> Self {
        Self { judging, series: BTreeMap::new(), axes: BTreeMap::new(), rounds: 0 }
    }

    /// Takes rounds of the points that are still open, as long as `more` says so of the standing.
    /// `tick` is told the share of the time that is spent. `None` if cancelled.
    pub(crate) fn take<M: Measurer>(
        &mut self,
        bouts: &mut [Bout],
        mut measurers: [&mut M; 2],
        budget: Option<Duration>,
        still_open: impl Fn(&Standing, &str, &Params) -> bool,
        tick: impl Fn(f64),
    ) -> Option<Standing> {
        let spent = |bouts: &[Bout]| bouts.iter().map(|bout| bout.duel.spent()).sum::<Duration>();
        let usual = USUAL_TIME * bouts.len() as u32;
        let (mut standing, mut next_look) = (None, 1);
        loop {
            let limit =
                budget.unwrap_or(if (self.rounds as usize) < LEAST_PAIRS { usual.max(LONGEST_TIME) } else { usual });
            let mut has_measured = false;
            for index in 0..bouts.len() {
                let own_limit = (limit + bouts[index].duel.spent()).saturating_sub(spent(bouts));
                let Bout { benchmark, place, duel } = &mut bouts[index];
                let reported = || self.series.get(&source(benchmark)).into_iter().flatten().map(|((key, _), _)| key);
                let wanted = |point: &Params| match &standing {
                    None => true,
                    Some(standing) if benchmark.is_tool() => reported()
                        .any(|key| key.params.includes(point) && still_open(standing, &key.benchmark, &key.params)),
                    Some(standing) => still_open(standing, &benchmark.name, point),
                };
                for pair in duel.round(&mut measurers, wanted, own_limit)? {
                    self.add(pair, benchmark, place);
                    has_measured = true;
                }
            }
            self.rounds += 1;
            tick(spent(bouts).div_duration_f64(budget.unwrap_or(usual)).min(1.0));
            // Judging goes over all pairs, so it is done less often as they pile up.
            if self.rounds >= next_look || !has_measured {
                next_look = self.rounds + 1 + self.rounds / 8;
                standing = Some(self.standing_if_scaled(1.0));
            }
            if !has_measured {
                return standing;
            }
        }
    }

    /// One side's measurements of one of the config's benchmarks, with a sample for each pair.
    pub(crate) fn measurements(&self, benchmark: &Benchmark, side: u32) -> Vec<Measurement> {
        let of_side = self.series.get(&source(benchmark)).into_iter().flatten().filter_map(|((_, device), series)| {
            let samples: Box<[f64]> =
                series.readings.iter().filter(|reading| reading.run % 2 == side).map(|reading| reading.value).collect();
            let outcome = match series.absences.iter().find(|absence| absence.run % 2 == side) {
                Some(absence) => Outcome::Absent(absence.status, absence.reason.as_str().into()),
                None => Outcome::Samples(Some(samples).filter(|samples| !samples.is_empty())?),
            };
            let mut measurement = Measurement::new(series.key.clone(), outcome);
            (measurement.work, measurement.device) = (series.work.clone(), device.clone());
            Some(measurement)
        });
        of_side.collect()
    }

    fn add(&mut self, mut pair: Pair, benchmark: &Benchmark, place: &Place) {
        if benchmark.is_tool() {
            spread_failures(&mut pair, benchmark);
        }
        let own = self.series.entry(source(benchmark)).or_default();
        for (measurements, run) in pair.into_iter().zip(2 * self.rounds..) {
            for (machine, Measurement { key, outcome, work, device, .. }) in
                measurements.into_iter().filter_map(|it| Some((place(&it)?, it)))
            {
                self.axes.extend(benchmark.axis.clone().map(|axis| (key.benchmark.clone(), axis)));
                let series = own.entry((key, device)).or_insert_with_key(|(key, _)| Series::new(key.clone(), machine));
                series.work = work;
                match outcome.value() {
                    Some(value) => series.readings.push(Reading { run, value }),
                    None => series.absences.push(Absence {
                        run,
                        status: outcome.status(),
                        reason: outcome.reason().to_owned(),
                    }),
                }
            }
        }
    }

    /// As it would be if the new side's values had been so many times what they were.
    pub(crate) fn standing_if_scaled(&self, factor: f64) -> Standing {
        let mut results = Results::default();
        (results.series, results.axes) =
            (self.series.values().flat_map(BTreeMap::values).cloned().collect(), self.axes.clone());
        results.series.iter_mut().for_each(|series| self.judging.describe(&mut series.key));
        let readings = results.series.iter_mut().flat_map(|series| &mut series.readings);
        readings.filter(|reading| reading.run % 2 == 1).for_each(|reading| reading.value *= factor);
        let history = History::new(results, Lineage::default());
        let sources = self
            .series
            .iter()
            .flat_map(|(source, own)| own.keys().map(move |(key, _)| (key.benchmark.as_str(), source.0.as_str())));
        compare_pairs(&history, ["old", "new"], &thresholds(self.judging, &history, &sources.collect()))
    }
}

/// A tool that fails on one side has failed at all that it reports only on the other.
fn spread_failures(pair: &mut Pair, tool: &Benchmark) {
    for side in 0..2 {
        let is_own = |it: &&Measurement| it.key.benchmark == tool.name && it.outcome.status().is_failure();
        let Some(failure) = pair[side].first().filter(is_own).cloned() else { continue };
        let lacks = |it: &&Measurement| pair[side].iter().all(|own| (&own.key, &own.device) != (&it.key, &it.device));
        let mut lost: Vec<Measurement> = pair[1 - side].iter().filter(lacks).cloned().collect();
        lost.iter_mut().for_each(|lost| lost.outcome = failure.outcome.clone());
        pair[side].extend(lost);
    }
}

/// The usual rule for going on at a point: its verdict is open.
pub(crate) fn is_unsettled(standing: &Standing, benchmark: &str, params: &Params) -> bool {
    standing.open.contains(&(benchmark.to_owned(), params.clone()))
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::path::Path;

    use benchsweep_analysis::Verdict;
    use benchsweep_model::Metric;
    use benchsweep_runner::{Config, Invocation, Point};

    use super::*;

    /// What both sides share: a load that wanders and bursts, and a log of who ran.
    struct Computer {
        random: fastrand::Rng,
        noise: f64,
        load: f64,
        log: Vec<(usize, f64)>,
    }

    struct Scripted<'a> {
        computer: &'a RefCell<Computer>,
        side: usize,
        factor: fn(f64) -> f64,
    }

    impl Measurer for Scripted<'_> {
        fn invoke(&mut self, _: &Benchmark, point: &Point) -> Invocation {
            let (n, computer) = (point.params.number("n").unwrap(), &mut *self.computer.borrow_mut());
            let mut noise = || computer.noise * (computer.random.f64() + computer.random.f64() - 1.0) * 2.45;
            computer.load = 0.99 * computer.load + noise();
            let jitter = noise();
            let burst = if computer.random.f64() < computer.noise { 2.0 } else { 1.0 };
            // Whoever goes second finds the caches warm.
            let warmth = if computer.log.last().is_some_and(|last| last.1 == n) { 1.0 - computer.noise } else { 1.0 };
            computer.log.push((self.side, n));
            let time = (computer.load + jitter).exp() * burst * warmth * (self.factor)(n);
            Invocation::Done(Duration::from_millis(4), vec![(Metric::time(), vec![time])])
        }
    }

    fn duel(
        sizes: usize,
        noise: f64,
        seed: u64,
        budget: Option<Duration>,
        factor: fn(f64) -> f64,
    ) -> (Standing, Vec<(usize, f64)>) {
        let text = format!("[[benchmark]]\nname = 'b'\ncommand = 'x'\ngrid.n = {{ from = 1, to = {sizes} }}");
        let config = Config::parse(&text, Path::new("test")).unwrap();
        let (benchmark, place) = (&config.benchmarks[0], Box::new(|_: &Measurement| Some(Machine::new("m", ""))));
        let computer =
            RefCell::new(Computer { random: fastrand::Rng::with_seed(seed), noise, load: 0.0, log: Vec::new() });
        let [mut old, mut new] = [(0, (|_| 1.0) as fn(f64) -> f64), (1, factor)].map(|(side, factor)| Scripted {
            computer: &computer,
            side,
            factor,
        });
        let mut bouts = [Bout { benchmark, place, duel: Duel::new(benchmark, 0.0, |_| true, !seed) }];
        let standing =
            Pairs::new(&config.judging).take(&mut bouts, [&mut old, &mut new], budget, is_unsettled, |_| {}).unwrap();
        (standing, computer.into_inner().log)
    }

    #[test]
    fn identical_code_on_a_drifting_machine_raises_few_alarms_however_often_it_is_judged() {
        for sizes in [1, 28] {
            let verdicts =
                (0..50).map(|seed| duel(sizes, 0.1, seed, Some(Duration::from_secs(4)), |_| 1.0).0.comparison.verdict);
            assert!(
                verdicts.filter(|verdict| matches!(verdict, Verdict::Regression | Verdict::Improvement)).count() <= 1
            );
        }
    }

    #[test]
    fn the_smallest_change_that_shows_follows_the_noise() {
        let config =
            Config::parse("threshold = 0\n[[benchmark]]\nname = 'b'\ncommand = 'x'\ngrid.n = [1]", Path::new("test"))
                .unwrap();
        let smallest = |noise: f64| {
            let computer =
                RefCell::new(Computer { random: fastrand::Rng::with_seed(1), noise, load: 0.0, log: Vec::new() });
            let [mut old, mut new] = [0, 1].map(|side| Scripted { computer: &computer, side, factor: |_| 1.0 });
            let (benchmark, mut pairs) = (&config.benchmarks[0], Pairs::new(&config.judging));
            let duel = Duel::new(benchmark, 0.0, |_| true, 1);
            let mut bouts = [Bout { benchmark, place: Box::new(|_| Some(Machine::new("m", ""))), duel }];
            pairs.take(&mut bouts, [&mut old, &mut new], Some(Duration::from_secs(1)), |_, _, _| true, |_| {});
            crate::workflows::doctor::smallest_change(&pairs).unwrap()
        };
        assert!((0.002..=0.005).contains(&smallest(0.004)), "{}", smallest(0.004));
        assert!((0.02..=0.05).contains(&smallest(0.04)), "{}", smallest(0.04));
    }

    #[test]
    fn three_percent_is_found_amid_three_percent_of_noise() {
        for seed in 0..10 {
            let found = duel(28, 0.03, seed, None, |_| 1.03).0.comparison.benchmarks.remove(0);
            assert_eq!(found.verdict, Verdict::Regression);
            assert!((found.ratio.unwrap() - 1.03).abs() < 0.007, "{:?}", found.ratio);
        }
    }

    #[test]
    fn a_region_is_found_and_sampling_stops_where_the_verdict_is_settled() {
        let (standing, log) = duel(28, 0.01, 1, None, |n| if n > 20.0 { 1.5 } else { 1.0 });
        let [region] = &standing.comparison.benchmarks[0].regions[..] else { panic!() };
        assert_eq!([&region.from, &region.to], [&Some(21.0.into()), &Some(28.0.into())]);
        let invocations = |n: f64| log.iter().filter(|entry| entry.1 == n).count();
        assert!(standing.open.is_empty() && invocations(25.0) < invocations(5.0));
    }

    #[test]
    fn pairs_are_back_to_back_in_either_order_and_end_with_the_budget() {
        let (standing, log) = duel(5, 0.3, 1, Some(Duration::from_secs(1)), |_| 1.0);
        assert_eq!(log.len(), 250);
        assert!(log.chunks(2).all(|pair| pair[0].1 == pair[1].1 && pair[0].0 != pair[1].0));
        assert!((45..=80).contains(&log.chunks(2).filter(|pair| pair[0].0 == 0).count()));
        assert!(standing.comparison.verdict == Verdict::Inconclusive && standing.shortfall > 1.0);
    }
}

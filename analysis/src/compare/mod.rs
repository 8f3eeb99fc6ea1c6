//! Two sides set against each other: two commits, or two machines. These types are the JSON too.

mod paired;
mod stored;

use benchsweep_model::{Curve, Direction, Params, median};
use serde::Serialize;

pub use paired::{LEAST_PAIRS, Standing, compare_pairs};
pub use stored::{Side, compare};

use crate::verdict::{magnitude, overall, ratio};
use crate::{Region, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    pub old: String,
    pub new: String,
    /// Where the sides are machines, the commit that both measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// A regression, an improvement, unchanged or inconclusive.
    pub verdict: Verdict,
    /// The worst first.
    pub benchmarks: Vec<Compared>,
    pub warnings: Vec<String>,
}

/// One benchmark and metric on one machine.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Compared {
    pub benchmark: String,
    pub metric: String,
    pub unit: String,
    pub direction: Direction,
    pub machine: String,
    pub axis: Option<String>,
    pub verdict: Verdict,
    /// New ÷ old: over the regions of the verdict's side, or without regions the points' median.
    pub ratio: Option<f64>,
    /// The 95% interval of `ratio`, where the noise is known.
    pub interval: Option<[f64; 2]>,
    pub regions: Vec<Region>,
    pub warnings: Vec<String>,
    pub points: Vec<ComparedPoint>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ComparedPoint {
    pub params: Params,
    pub old: Option<f64>,
    pub new: Option<f64>,
    pub ratio: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub verdict: Verdict,
}

impl Comparison {
    /// One that had nothing to compare, and why.
    pub fn empty(old: &str, new: &str, warning: String) -> Self {
        Self { warnings: vec![warning], ..Self::new([old, new], Vec::new()) }
    }

    /// How many points have a value on both sides.
    pub fn matched(&self) -> usize {
        self.points().filter(|point| point.old.is_some() && point.new.is_some()).count()
    }

    pub fn points(&self) -> impl Iterator<Item = &ComparedPoint> {
        self.benchmarks.iter().flat_map(|compared| &compared.points)
    }

    fn new([old, new]: [&str; 2], mut findings: Vec<Finding>) -> Self {
        fn name<'a>(finding: &Finding<'a>) -> (&'a str, &'a benchsweep_model::Metric, &'a str) {
            (finding.curve.benchmark, finding.curve.metric, finding.curve.machine)
        }
        findings.retain(|finding| !finding.points.is_empty());
        findings.sort_by_key(name);
        let mut benchmarks: Vec<Compared> = findings.chunk_by(|a, b| name(a) == name(b)).map(Compared::of).collect();
        benchmarks.sort_by(|a, b| a.verdict.cmp(&b.verdict).then(magnitude(b.ratio).total_cmp(&magnitude(a.ratio))));
        let has = |verdict: Verdict| benchmarks.iter().any(|compared| compared.verdict == verdict);
        let is_doubtful =
            [Verdict::Inconclusive, Verdict::Failed, Verdict::Changed].into_iter().any(has) || !has(Verdict::Unchanged);
        let verdict = [Verdict::Regression, Verdict::Improvement].into_iter().find(|&verdict| has(verdict));
        let verdict = verdict.unwrap_or(if is_doubtful { Verdict::Inconclusive } else { Verdict::Unchanged });
        Self { old: old.to_owned(), new: new.to_owned(), commit: None, verdict, benchmarks, warnings: Vec::new() }
    }
}

/// What was found on one curve.
struct Finding<'a> {
    curve: &'a Curve<'a>,
    points: Vec<ComparedPoint>,
    /// Each with half the width of its 95% interval, as a logarithm, where that is known.
    regions: Vec<(Region, Option<f64>)>,
    /// The same half width for the whole curve.
    doubt: Option<f64>,
    /// Something may have moved that is not among the regions.
    is_inconclusive: bool,
    warnings: Vec<String>,
}

impl ComparedPoint {
    /// From the old and new value, with NaN for none, and the half width of the interval as a logarithm.
    fn new(params: &Params, (old, new): (f64, f64), doubt: Option<f64>, verdict: Verdict) -> Self {
        let ratio = ratio(old, new);
        let [old, new] = [old, new].map(|value| Some(value).filter(|value| value.is_finite()));
        Self { params: params.clone(), old, new, ratio, interval: interval(ratio, doubt), verdict }
    }
}

impl Compared {
    fn of(findings: &[Finding]) -> Self {
        let Curve { benchmark, metric, machine, axis, .. } = findings[0].curve;
        let points: Vec<ComparedPoint> = findings.iter().flat_map(|finding| finding.points.clone()).collect();
        let (regions, doubts): (Vec<Region>, Vec<_>) =
            findings.iter().flat_map(|finding| finding.regions.clone()).unzip();
        let has = |verdict: Verdict| points.iter().any(|point| point.verdict == verdict);
        let widest =
            |doubts: Vec<Option<f64>>| doubts.into_iter().collect::<Option<Vec<f64>>>()?.into_iter().reduce(f64::max);
        let (verdict, ratio, doubt) = match overall(&regions) {
            Some((side, ratio)) => (
                side,
                ratio,
                widest(
                    regions
                        .iter()
                        .zip(doubts)
                        .filter(|(region, _)| region.verdict == side)
                        .map(|(_, doubt)| doubt)
                        .collect(),
                ),
            ),
            None => {
                let verdict = match points.iter().any(|point| point.old.is_some() && point.new.is_some()) {
                    true if findings.iter().any(|finding| finding.is_inconclusive) => Verdict::Inconclusive,
                    true => Verdict::Unchanged,
                    false if has(Verdict::Added) && has(Verdict::Removed) => Verdict::Inconclusive,
                    false => points[0].verdict,
                };
                let middle =
                    Some(median(points.iter().filter_map(|point| point.ratio))).filter(|ratio| ratio.is_finite());
                (verdict, middle, widest(findings.iter().map(|finding| finding.doubt).collect()))
            }
        };
        let mut warnings: Vec<String> = findings.iter().flat_map(|finding| finding.warnings.clone()).collect();
        warnings.sort();
        warnings.dedup();
        Self {
            benchmark: (*benchmark).to_owned(),
            metric: metric.name.clone(),
            unit: metric.unit.clone(),
            direction: metric.direction,
            machine: (*machine).to_owned(),
            axis: axis.map(String::from),
            verdict: if has(Verdict::Failed) { verdict.min(Verdict::Failed) } else { verdict },
            ratio,
            interval: interval(ratio, doubt),
            regions,
            warnings,
            points,
        }
    }
}

fn interval(ratio: Option<f64>, doubt: Option<f64>) -> Option<[f64; 2]> {
    let (ratio, doubt) = ratio.zip(doubt)?;
    Some([ratio / doubt.exp(), ratio * doubt.exp()]).filter(|[_, high]| high.is_finite())
}

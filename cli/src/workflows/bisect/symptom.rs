use benchsweep_analysis::{Compared, ComparedPoint, Standing, Verdict};
use benchsweep_model::{Params, median};

use super::Answer;

pub(super) const MOST_POINTS: usize = 3;

/// What tells a bad commit from a good one.
#[derive(Clone)]
pub(super) enum Symptom {
    NoBuild,
    Fails {
        benchmark: String,
        point: Params,
    },
    /// By `size`, a logarithm.
    Moves {
        benchmark: String,
        metric: String,
        points: Vec<Params>,
        size: f64,
    },
}

impl Symptom {
    /// The failure, or else the few points that show the change best.
    pub(super) fn of(compared: &Compared) -> Option<Self> {
        let (benchmark, metric) = (compared.benchmark.clone(), compared.metric.clone());
        let mut points: Vec<&ComparedPoint> =
            compared.points.iter().filter(|point| point.verdict == compared.verdict).collect();
        if compared.verdict == Verdict::Failed {
            return Some(Self::Fails {
                benchmark,
                point: points.iter().find(|point| point.old.is_some())?.params.clone(),
            });
        }
        points.sort_by(|a, b| (size(b).abs() / doubt(b)).total_cmp(&(size(a).abs() / doubt(a))));
        let way = size(points.first()?).signum();
        points.retain(|point| size(point).signum() == way);
        points.truncate(MOST_POINTS);
        Some(Self::Moves {
            benchmark,
            metric,
            size: median(points.iter().map(|point| size(point))),
            points: points.iter().map(|point| point.params.clone()).collect(),
        })
    }

    pub(super) fn name(&self) -> String {
        match self {
            Self::NoBuild => "build".to_owned(),
            Self::Fails { benchmark, .. } => format!("{benchmark} fails"),
            Self::Moves { benchmark, metric, size, .. } => {
                format!("{benchmark} {metric} {}", if *size > 0.0 { "rises" } else { "falls" })
            }
        }
    }

    pub(super) fn shows_at(&self, name: &str, params: &Params) -> bool {
        match self {
            Self::NoBuild => false,
            Self::Fails { benchmark, point } => benchmark == name && point == params,
            Self::Moves { benchmark, points, .. } => benchmark == name && points.contains(params),
        }
    }

    /// Whether another symptom is this one, at nearly half its size or more.
    pub(super) fn is_mostly(&self, other: &Self) -> bool {
        let is_large =
            !matches!((self, other), (Self::Moves { size, .. }, Self::Moves { size: part, .. }) if part / size < 0.4);
        self.name() == other.name() && is_large
    }

    /// The likelier answer so far, and whether it is sure enough to stop at.
    pub(super) fn answer(&self, standing: &Standing) -> (Answer, bool) {
        let comparison = &standing.comparison;
        let has_failed = comparison.points().any(|point| point.verdict == Verdict::Failed);
        let Self::Moves { metric, size: whole, .. } = self else {
            // A failure may not come every time.
            return if has_failed { (Answer::Bad, true) } else { (Answer::Good, standing.rounds >= 3) };
        };
        let points: Vec<&ComparedPoint> = comparison
            .benchmarks
            .iter()
            .filter(|compared| compared.metric == *metric)
            .flat_map(|compared| &compared.points)
            .collect();
        if has_failed || points.is_empty() {
            return (Answer::Skip, true);
        }
        let share = median(points.iter().map(|point| size(point))) / whole;
        let doubt = median(points.iter().map(|point| doubt(point))) / whole.abs() / (points.len() as f64).sqrt();
        (
            if share > 0.5 { Answer::Bad } else { Answer::Good },
            standing.rounds >= 5 && (share - 0.5).abs() > 2.0 * doubt,
        )
    }
}

/// A logarithm, and 1 for a rise from zero or -1 for a fall to it.
fn size(point: &ComparedPoint) -> f64 {
    let way = point.new.partial_cmp(&point.old).map_or(0.0, |way| f64::from(way as i8));
    point.ratio.map(f64::ln).filter(|size| size.is_finite()).unwrap_or(way)
}

/// Half the width of its 95% interval.
fn doubt(point: &ComparedPoint) -> f64 {
    point.interval.map_or(0.0, |[low, high]| (high / low).ln() / 2.0).max(1e-9)
}

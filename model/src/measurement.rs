//! Results on their way into the store.

use std::collections::BTreeMap;

use crate::{Commit, Machine, Metric, Params, Run, median};

/// What one measurement is of, apart from the run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SeriesKey {
    pub benchmark: String,
    pub metric: Metric,
    pub params: Params,
}

/// How much one invocation does, by kind (`flop`, `bytes`, `elements`). Throughput derives from it.
pub type Work = BTreeMap<String, f64>;

/// For the main timing, each amount of work and the unit of that amount divided by the time.
pub fn throughputs<'a>(metric: &'a Metric, work: &'a Work) -> impl Iterator<Item = (f64, String)> + 'a {
    work.iter().filter(|_| metric.name == Metric::TIME && metric.unit == "s").map(|(kind, &amount)| {
        match kind.as_str() {
            "flop" | "flops" => (amount, "FLOP/s".to_owned()),
            "bytes" => (amount, "B/s".to_owned()),
            _ => (amount, format!("{kind}/s")),
        }
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Ok,
    Failed,
    Timeout,
    Skipped,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Timeout => "timeout",
            Self::Skipped => "skipped",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Ok, Self::Failed, Self::Timeout, Self::Skipped].into_iter().find(|s| s.name().eq_ignore_ascii_case(name))
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Timeout)
    }
}

/// What came of measuring. Numbers are finite, and in the metric's unit.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Value(f64),
    /// At least one.
    Samples(Box<[f64]>),
    /// No value, and why.
    Absent(Status, Box<str>),
}

impl Outcome {
    pub fn value(&self) -> Option<f64> {
        match self {
            Self::Value(value) => Some(*value),
            Self::Samples(samples) => Some(median(samples.iter().copied())),
            Self::Absent(..) => None,
        }
    }

    /// The samples, or else the value alone.
    pub fn values(&self) -> &[f64] {
        match self {
            Self::Value(value) => std::slice::from_ref(value),
            Self::Samples(samples) => samples,
            Self::Absent(..) => &[],
        }
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Absent(status, _) => *status,
            _ => Status::Ok,
        }
    }

    pub fn reason(&self) -> &str {
        match self {
            Self::Absent(_, reason) => reason,
            _ => "",
        }
    }
}

/// One point and metric, as the runner hands it over.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    pub key: SeriesKey,
    pub outcome: Outcome,
    pub work: Work,
    /// More samples are to come.
    pub unfinished: bool,
    /// The GPU or the compiler's target that it belongs to, if the tool that measured it names one.
    pub device: Option<Machine>,
}

impl Measurement {
    pub fn new(key: SeriesKey, outcome: Outcome) -> Self {
        Self { key, outcome, work: Work::new(), unfinished: false, device: None }
    }
}

/// Many runs to be stored at once. Rows refer to `keys` by index, which keeps millions of them small.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Batch {
    pub commits: Vec<Commit>,
    pub keys: Vec<SeriesKey>,
    /// By the index of a key, where it is known.
    pub work: BTreeMap<u32, Work>,
    pub runs: Vec<(Run, Vec<(u32, Outcome)>)>,
}

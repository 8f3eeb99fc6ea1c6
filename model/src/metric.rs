use serde::{Deserialize, Serialize};

/// Which way is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Lower,
    Higher,
    Neither,
}

impl Direction {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lower => "lower",
            Self::Higher => "higher",
            Self::Neither => "neither",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Lower, Self::Higher, Self::Neither].into_iter().find(|d| d.name().eq_ignore_ascii_case(name))
    }

    fn of_unit(unit: &str) -> Self {
        let is_cost = matches!(
            unit.to_lowercase().as_str(),
            "s" | "b" | "j" | "cycles" | "instructions" | "allocs" | "allocations" | "misses" | "spills"
        );
        if crate::is_rate(unit) {
            Self::Higher
        } else if is_cost || unit.ends_with("/op") || unit.ends_with("/iter") {
            Self::Lower
        } else {
            Self::Neither
        }
    }
}

/// What is measured. Its name and unit identify it within a benchmark.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Metric {
    pub name: String,
    /// A base unit: see [`crate::Unit`].
    pub unit: String,
    pub direction: Direction,
    /// The same code always gives the same value, as with a count of registers.
    pub exact: bool,
}

impl Metric {
    /// Every format's main timing.
    pub const TIME: &str = "time";
    pub const CPU_TIME: &str = "cpu_time";
    pub const THROUGHPUT: &str = "throughput";
    pub const PEAK_MEMORY: &str = "peak_memory";

    /// A noisy metric, with the direction that its unit implies.
    pub fn new(name: &str, unit: &str) -> Self {
        let direction = if name == Self::TIME && unit.is_empty() { Direction::Lower } else { Direction::of_unit(unit) };
        Self { name: name.to_owned(), unit: unit.to_owned(), direction, exact: false }
    }

    pub fn time() -> Self {
        Self::new(Self::TIME, "s")
    }
}

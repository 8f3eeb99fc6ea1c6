//! The config as written, with the places that errors point at.

use std::collections::BTreeMap;
use std::time::Duration;

use benchsweep_model::Direction;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::Device;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Config {
    pub(super) branch: Option<String>,
    pub(super) build: Option<String>,
    pub(super) build_timeout: Option<Time>,
    #[serde(default)]
    pub(super) benchmark: Vec<Benchmark>,
    #[serde(default)]
    pub(super) worker: Vec<Worker>,
    pub(super) threshold: Option<Share>,
    #[serde(default)]
    pub(super) machines: Vec<String>,
    pub(super) stale_after: Option<Time>,
    #[serde(default)]
    pub(super) rule: Vec<Rule>,
    #[serde(default)]
    pub(super) rename: Renames,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    pub(super) bench: String,
    pub(super) threshold: Option<Share>,
    #[serde(default)]
    pub(super) metrics: BTreeMap<String, Metric>,
    #[serde(default)]
    pub(super) defaults: BTreeMap<String, Scalar>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Worker {
    pub(super) name: Spanned<String>,
    pub(super) ssh: Option<String>,
    pub(super) slurm: Option<SlurmOptions>,
    pub(super) program: Option<String>,
}

pub(super) type SlurmOptions = BTreeMap<Spanned<String>, Value>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Renames {
    pub(super) benchmarks: BTreeMap<Spanned<String>, String>,
    pub(super) machines: BTreeMap<Spanned<String>, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Benchmark {
    pub(super) name: Spanned<String>,
    pub(super) command: Option<Spanned<String>>,
    pub(super) kernel: Option<Spanned<String>>,
    pub(super) shell: Option<Spanned<bool>>,
    pub(super) format: Option<Spanned<String>>,
    #[serde(default)]
    pub(super) instructions: bool,
    pub(super) results: Option<Spanned<String>>,
    pub(super) device: Option<Spanned<Device>>,
    pub(super) gpu: Option<Spanned<String>>,
    #[serde(default)]
    pub(super) grid: BTreeMap<Spanned<String>, Value>,
    #[serde(default)]
    pub(super) defaults: BTreeMap<String, Scalar>,
    pub(super) axis: Option<Spanned<String>>,
    #[serde(default)]
    pub(super) env: BTreeMap<Spanned<String>, Scalar>,
    #[serde(default)]
    pub(super) work: BTreeMap<Spanned<String>, Scalar>,
    pub(super) memory: Option<Spanned<Scalar>>,
    pub(super) samples: Option<Count<1>>,
    pub(super) warmup: Option<Count<0>>,
    pub(super) budget: Option<Time>,
    pub(super) timeout: Option<Time>,
    pub(super) precision: Option<Share>,
    pub(super) threshold: Option<Share>,
    #[serde(default)]
    pub(super) metrics: BTreeMap<String, Metric>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Metric {
    pub(super) better: Option<Direction>,
    pub(super) exact: Option<bool>,
    pub(super) threshold: Option<Share>,
}

/// A string, number or boolean, as text.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Scalar(pub(super) String);

impl TryFrom<Value> for Scalar {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        Ok(Self(match value {
            Value::String(text) => text,
            Value::Integer(number) => number.to_string(),
            Value::Float(number) if number.is_finite() => number.to_string(),
            Value::Boolean(flag) => flag.to_string(),
            _ => return Err(format!("expected text or a finite number, not this {}", value.type_str())),
        }))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Count<const LEAST: u32>(pub(super) u32);

impl<const LEAST: u32> TryFrom<Value> for Count<LEAST> {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let count = value.as_integer().filter(|count| (LEAST.into()..=1_000_000).contains(count));
        count.map(|count| Self(count as u32)).ok_or_else(|| format!("expected a whole number from {LEAST} to 1000000"))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Time(pub(super) Duration);

impl TryFrom<Value> for Time {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, &'static str> {
        let time = value.as_str().and_then(|text| humantime::parse_duration(text).ok());
        let valid = time.filter(|time| !time.is_zero() && time.as_secs() <= 30 * 86_400);
        valid.map(Self).ok_or(r#"expected a time above zero and up to 30 days, such as "500ms", "2s" or "5min""#)
    }
}

/// `"2%"`, or `0.02`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Share(pub(super) f64);

impl TryFrom<Value> for Share {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, &'static str> {
        let share = match value {
            Value::String(text) => text
                .strip_suffix('%')
                .and_then(|percent| percent.trim().parse().ok())
                .map(|percent: f64| percent / 100.0),
            // A bare 5 is more likely meant as 5% than as 500%.
            Value::Float(share) if share < 1.0 => Some(share),
            Value::Integer(0) => Some(0.0),
            _ => None,
        };
        share
            .filter(|share| (0.0..f64::INFINITY).contains(share))
            .map(Self)
            .ok_or(r#"expected a percentage such as "2%""#)
    }
}

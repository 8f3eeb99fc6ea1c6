//! The part of the config that says how results are read and judged, whoever measured them.

use std::collections::BTreeMap;
use std::time::Duration;

use benchsweep_model::{Metric, Params, SeriesKey};
use toml::Spanned;
use wildmatch::WildMatch;

use super::error::Problem;
use super::raw;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Judging {
    /// The machines that must keep reporting.
    pub machines: Vec<String>,
    /// How long a new commit may go unmeasured.
    pub stale_after: Duration,
    /// Later ones override earlier ones.
    rules: Vec<Rule>,
    benchmark_names: BTreeMap<String, String>,
    machine_names: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
struct Rule {
    benchmarks: Selection,
    threshold: Option<f64>,
    metrics: BTreeMap<String, raw::Metric>,
    defaults: Params,
}

impl Rule {
    fn threshold(&self, metric: &str) -> Option<f64> {
        self.metrics.get(metric).and_then(|stated| Some(stated.threshold?.0)).or(self.threshold)
    }
}

#[derive(Clone, Debug)]
enum Selection {
    Named(String),
    Matching(WildMatch),
}

impl Judging {
    pub(super) fn check(raw: &raw::Config) -> Result<Self, Problem> {
        let rule = |benchmarks,
                    threshold: Option<raw::Share>,
                    metrics: &BTreeMap<_, _>,
                    defaults: &BTreeMap<String, raw::Scalar>| Rule {
            benchmarks,
            threshold: threshold.map(|share| share.0),
            metrics: metrics.clone(),
            defaults: defaults.iter().map(|(axis, value)| (axis, value.0.as_str().into())).collect(),
        };
        let overall = rule(Selection::Matching(WildMatch::new("*")), raw.threshold, &BTreeMap::new(), &BTreeMap::new());
        let listed = raw
            .rule
            .iter()
            .map(|it| rule(Selection::Matching(WildMatch::new(&it.bench)), it.threshold, &it.metrics, &it.defaults));
        let own = raw.benchmark.iter().map(|it| {
            rule(Selection::Named(it.name.get_ref().trim().to_owned()), it.threshold, &it.metrics, &it.defaults)
        });
        Ok(Self {
            machines: raw
                .machines
                .iter()
                .chain(raw.worker.iter().map(|worker| worker.name.get_ref()))
                .cloned()
                .collect(),
            stale_after: raw.stale_after.as_ref().map_or(Duration::from_secs(3 * 86_400), |time| time.0),
            rules: [overall].into_iter().chain(listed).chain(own).collect(),
            benchmark_names: final_names(&raw.rename.benchmarks)?,
            machine_names: final_names(&raw.rename.machines)?,
        })
    }

    /// What a benchmark is called today.
    pub fn benchmark<'a>(&'a self, name: &'a str) -> &'a str {
        self.benchmark_names.get(name).map_or(name, String::as_str)
    }

    /// What a machine is called today.
    pub fn machine<'a>(&'a self, name: &'a str) -> &'a str {
        self.machine_names.get(name).map_or(name, String::as_str)
    }

    /// Gives a stored series today's name, the axes that it predates, and the config's view of its metric.
    pub fn update(&self, key: &mut SeriesKey) {
        key.benchmark = self.benchmark(&key.benchmark).to_owned();
        for (axis, value) in self.rules_for(&key.benchmark).rev().flat_map(|rule| rule.defaults.iter()) {
            if key.params.get(axis).is_none() {
                key.params.insert(axis, value.clone());
            }
        }
        self.describe(key);
    }

    /// Gives a series' metric the direction and exactness that the config states.
    pub fn describe(&self, key: &mut SeriesKey) {
        self.rules_for(&key.benchmark).for_each(|rule| describe(&rule.metrics, &mut key.metric));
    }

    /// The least relative change that matters, if the config gives one.
    pub fn threshold(&self, benchmark: &str, metric: &str) -> Option<f64> {
        self.rules_for(benchmark).rev().find_map(|rule| rule.threshold(metric))
    }

    /// The threshold in a `[[benchmark]]` itself, which holds for all that its tool reports.
    pub fn own_threshold(&self, tool: &str, metric: &str) -> Option<f64> {
        self.rules_for(tool).find(|rule| matches!(rule.benchmarks, Selection::Named(_)))?.threshold(metric)
    }

    fn rules_for(&self, benchmark: &str) -> impl DoubleEndedIterator<Item = &Rule> {
        self.rules.iter().filter(move |rule| match &rule.benchmarks {
            Selection::Named(name) => name == benchmark,
            Selection::Matching(pattern) => pattern.matches(benchmark),
        })
    }
}

pub(super) fn describe(stated: &BTreeMap<String, raw::Metric>, metric: &mut Metric) {
    if let Some(stated) = stated.get(&metric.name) {
        metric.direction = stated.better.unwrap_or(metric.direction);
        metric.exact = stated.exact.unwrap_or(metric.exact);
    }
}

/// Each old name's last, where something was renamed more than once.
fn final_names(renames: &BTreeMap<Spanned<String>, String>) -> Result<BTreeMap<String, String>, Problem> {
    let last = |(old, new): (&Spanned<String>, &String)| {
        let chain: Vec<&String> =
            std::iter::successors(Some(new), |name| renames.get(name.as_str())).take(renames.len() + 1).collect();
        match chain.len() > renames.len() {
            true => Err(Problem::new(
                old,
                format!("renaming `{old}` leads round in a circle"),
                "write each as \"old\" = \"new\", once",
            )),
            false => Ok((old.get_ref().clone(), chain[chain.len() - 1].clone())),
        }
    };
    renames.iter().map(last).collect()
}

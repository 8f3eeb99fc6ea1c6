//! Every change in a history: one for each benchmark, metric and commit, whatever it touches.

mod exact;
mod failing;
mod gather;
mod noisy;
mod opening;

use std::collections::{BTreeMap, HashMap, HashSet};

use benchsweep_model::{Curve, Direction, Environment, History, Metric, digest, is_rate};
use rayon::prelude::*;
use serde::Serialize;

pub(crate) use exact::moved_exactly;

use crate::cadence::Cadence;
use crate::habits::Habits;
use crate::load::Load;
use crate::verdict::{magnitude, overall};
use crate::{Region, Rules, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    pub id: String,
    /// The first measured commit after the step, or at the end of the drift.
    pub commit: String,
    /// The last measured commit before it.
    pub previous: String,
    pub benchmark: String,
    pub metric: String,
    pub unit: String,
    pub direction: Direction,
    pub machines: Vec<String>,
    /// New ÷ old over the regions of the verdict's side. `None` from zero.
    pub ratio: Option<f64>,
    pub regions: Vec<Region>,
    pub verdict: Verdict,
    pub state: State,
    pub kind: Kind,
    /// Whether any of its regions is still being measured.
    pub measured: bool,
    /// What else differed across the step.
    pub environment: Vec<String>,
    /// The note of the ack that covers it.
    pub note: Option<String>,
    /// The places of `previous` and `commit` in the history's line.
    #[serde(skip)]
    pub places: [usize; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum State {
    Open,
    /// Seen in too few runs to be sure of.
    Unconfirmed,
    Acknowledged,
    /// The old level has come back since.
    Recovered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    Step,
    Drift,
    /// Points that had values have begun to fail or time out.
    Failure,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Unconfirmed => "unconfirmed",
            Self::Acknowledged => "acknowledged",
            Self::Recovered => "recovered",
        }
    }
}

impl Change {
    /// Whether `check` gives 1 for it. A failing benchmark fails the gate in another way.
    pub fn fails_gate(&self) -> bool {
        self.verdict == Verdict::Regression && self.state == State::Open && self.measured && self.kind != Kind::Failure
    }

    /// Orders the worst first.
    pub fn by_severity(&self, other: &Self) -> std::cmp::Ordering {
        let rank =
            |change: &Self| (!change.fails_gate(), change.state == State::Recovered, change.verdict, change.state);
        rank(self).cmp(&rank(other)).then(magnitude(other.ratio).total_cmp(&magnitude(self.ratio)))
    }
}

/// What one curve shows of a change.
struct Sighting<'a> {
    curve: &'a Curve<'a>,
    /// The places of the curve's measured commits on either side.
    places: [usize; 2],
    /// Each region, and whether it has recovered since.
    regions: Vec<(Region, bool)>,
    environment: Vec<String>,
    /// Set while it rests on the newest one or two runs.
    trial: Option<noisy::Trial>,
    /// By how much its evidence exceeds what the search needed. `None` if it was only seen by looking
    /// where another curve changed: then it adds to a change, but cannot vouch for it.
    margin: Option<f64>,
    is_recent: bool,
    is_confirmed: bool,
}

struct Draft<'a> {
    kind: Kind,
    sightings: Vec<Sighting<'a>>,
}

/// The changes, oldest first, and the worst first within a commit.
pub fn changes(history: &History, rules: &Rules) -> Vec<Change> {
    let mut curves = history.curves();
    crate::drop_context(&mut curves);
    let searches = crate::searches(&curves);
    let bar = Rules::default_bar(searches);
    let load = Load::estimate(history, &curves, &|run| history.place(run), bar);
    let groups: Vec<&[Curve]> = curves.chunk_by(|a, b| (a.benchmark, a.metric) == (b.benchmark, b.metric)).collect();
    let examined = groups.par_iter().map(|&curves| {
        let bar = rules.bar(&curves[0], searches);
        let (mut drafts, habits) = match curves[0].metric.exact {
            true => (exact::drafts(history, curves, bar.threshold), Vec::new()),
            false => noisy::drafts(history, curves, bar, &load),
        };
        drafts.extend(failing::drafts(history, curves));
        (drafts, habits)
    });
    let (drafts, curve_habits): (Vec<_>, Vec<_>) = examined.unzip();

    let mut habits: BTreeMap<&str, Habits> = load.habits;
    for (machine, of_curve) in curve_habits.into_iter().flatten() {
        habits.entry(machine).or_default().absorb(&of_curve);
    }
    let cadence = Cadence::new(history);
    let mut drafts: Vec<Draft> = drafts.into_iter().flatten().collect();
    for draft in &mut drafts {
        draft.sightings.retain_mut(|sighting| sighting.stands_trial(habits.get(sighting.curve.machine)));
    }
    let is_certain = |draft: &&Draft| {
        (bar.margin(0)..f64::INFINITY).contains(&draft.margin())
            && draft.sightings.iter().any(|sighting| sighting.is_confirmed)
    };
    let needed = bar.margin(drafts.iter().filter(is_certain).count());
    drafts.retain_mut(|draft| draft.stands_doubt(needed));
    let mut changes: Vec<Change> =
        drafts.into_iter().filter_map(|draft| draft.finish(history, &cadence, rules)).collect();
    drop_echoes(&mut changes);
    rules.acknowledge(&mut changes, history);
    changes.sort_by(|a, b| a.places[1].cmp(&b.places[1]).then(a.by_severity(b)));
    shorten_ids(&mut changes);
    changes
}

impl<'a> Sighting<'a> {
    /// One that needs no statistics.
    fn certain(curve: &'a Curve<'a>, places: [usize; 2], regions: Vec<(Region, bool)>) -> Self {
        Self {
            curve,
            places,
            regions,
            environment: Vec::new(),
            trial: None,
            margin: Some(f64::INFINITY),
            is_recent: false,
            is_confirmed: true,
        }
    }
}

impl Draft<'_> {
    fn finish(self, history: &History, cadence: &Cadence, rules: &Rules) -> Option<Change> {
        let Curve { benchmark, metric, .. } = self.sightings.first()?.curve;
        // Each curve's interval holds a step, so all of them together narrow it. A drift spans them all.
        let [befores, afters] = [0, 1].map(|side| self.sightings.iter().map(move |sighting| sighting.places[side]));
        let places = match self.kind {
            Kind::Drift => [befores.min()?, afters.max()?],
            _ => [befores.max()?, afters.min()?],
        };
        let regions: Vec<Region> =
            self.sightings.iter().flat_map(|sighting| &sighting.regions).map(|(region, _)| region.clone()).collect();
        let (side, ratio) = overall(&regions)?;
        let of_side = |sighting: &&Sighting| sighting.regions.iter().any(|(region, _)| region.verdict == side);
        let lasting = |sighting: &&Sighting| {
            sighting.regions.iter().any(|(region, recovered)| region.verdict == side && !recovered)
        };
        let is_measured = |sighting: &Sighting| {
            let mut lasting =
                sighting.regions.iter().filter(|(region, recovered)| region.verdict == side && !recovered);
            lasting.any(|(region, _)| cadence.is_current(history, sighting.curve, region, &rules.expected))
        };
        let state = match self.sightings.iter().any(|sighting| sighting.is_confirmed) {
            _ if !self.sightings.iter().any(|sighting| lasting(&sighting)) => State::Recovered,
            true => State::Open,
            false => State::Unconfirmed,
        };
        let mut machines: Vec<String> = regions.iter().map(|region| region.machine.clone()).collect();
        let mut environment: Vec<String> =
            self.sightings.iter().flat_map(|sighting| sighting.environment.clone()).collect();
        for names in [&mut machines, &mut environment] {
            names.sort();
            names.dedup();
        }
        let is_environment = self.sightings.iter().filter(of_side).all(|sighting| !sighting.environment.is_empty());
        let [previous, commit] = places.map(|place| history.line()[place].id.clone());
        Some(Change {
            id: digest([*benchmark, &*metric.name, &metric.unit, &commit, &previous, &format!("{:?}", self.kind)]),
            commit,
            previous,
            benchmark: (*benchmark).to_owned(),
            metric: metric.name.clone(),
            unit: metric.unit.clone(),
            direction: metric.direction,
            machines,
            ratio,
            regions,
            verdict: if is_environment { Verdict::Environment } else { side },
            state,
            kind: self.kind,
            measured: state == State::Recovered || self.sightings.iter().any(is_measured),
            environment,
            note: None,
            places,
        })
    }
}

/// Drops a change of rate that only mirrors its benchmark's change of time, and the same failure under other metrics.
fn drop_echoes(changes: &mut Vec<Change>) {
    let mut timings: HashMap<String, Vec<Change>> = HashMap::new();
    for change in changes.iter().filter(|change| change.metric == Metric::TIME) {
        timings.entry(change.benchmark.clone()).or_default().push(change.clone());
    }
    changes.retain(|change| {
        let echoes = |time: &Change| {
            let mirrors = time
                .ratio
                .zip(change.ratio)
                .is_some_and(|(time, rate)| (time * rate).ln().abs() < 0.25 * time.ln().abs());
            let is_same = if change.kind == Kind::Failure { true } else { mirrors && is_rate(&change.unit) };
            is_same
                && time.kind == change.kind
                && time.places[0] <= change.places[1]
                && change.places[0] <= time.places[1]
        };
        change.metric == Metric::TIME
            || !timings.get(&change.benchmark).is_some_and(|timings| timings.iter().any(echoes))
    });
}

/// Six digits, or more for those that would then be alike.
fn shorten_ids(changes: &mut [Change]) {
    let mut seen = HashSet::new();
    // Three runs of one commit can hold two steps.
    for change in changes.iter_mut() {
        while !seen.insert(change.id.clone()) {
            change.id = digest([&change.id]);
        }
    }
    let mut uses: HashMap<String, usize> = HashMap::new();
    changes.iter().for_each(|change| *uses.entry(change.id[..6].to_owned()).or_default() += 1);
    for change in changes {
        change.id.truncate(if uses[&change.id[..6]] == 1 { 6 } else { 12 });
    }
}

/// What differs between two runs' settings, for people.
pub(crate) fn differences(history: &History, benchmark: &str, runs: [u32; 2]) -> Vec<String> {
    let [(old, old_definition), (new, new_definition)] = runs.map(|run| history.run(run).setting(benchmark));
    let names: std::collections::BTreeSet<&String> =
        old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect();
    let facts =
        names.into_iter().map(|name| match old.get(name).zip(new.get(name)).filter(|_| Environment::is_public(name)) {
            Some((old, new)) => format!("{name} ({old} → {new})"),
            None => name.clone(),
        });
    facts.chain((old_definition != new_definition).then(|| "the benchmark's definition".to_owned())).collect()
}

//! Deciding which curves' steps are one change, and where it lies.

use std::ops::RangeInclusive;

use super::{Draft, Kind, Sighting};

/// How much worse than its best a step may fit at the common place, as 2 ln of a likelihood ratio.
const SLACK: f64 = 12.0;

/// The places that a step's first commit could have, each stretch with how much worse than the best it fits.
pub(super) type Placings = Vec<(RangeInclusive<usize>, f64)>;

/// Steps that fit one place, by their indices, and that place.
pub(super) struct Cluster {
    pub(super) members: Vec<usize>,
    pub(super) place: usize,
    joint: Placings,
}

/// Gathers sightings whose places are certain, each given with the index of its curve.
pub(super) fn sightings(kind: Kind, sightings: Vec<(usize, Sighting)>) -> Vec<Draft> {
    let steps = sightings
        .iter()
        .map(|(curve, sighting)| (*curve, vec![(between(sighting.places[0], sighting.places[1]), 0.0)]));
    let clusters = gather(&steps.collect::<Vec<_>>());
    let mut sightings: Vec<Option<Sighting>> = sightings.into_iter().map(|(_, sighting)| Some(sighting)).collect();
    let drafts = clusters.into_iter().map(|mut cluster| {
        cluster.members.sort_unstable();
        Draft { kind, sightings: cluster.members.iter().filter_map(|&member| sightings[member].take()).collect() }
    });
    drafts.collect()
}

/// Gathers steps, given with the index of their curve. A cluster has one step of a curve at most.
pub(super) fn gather(steps: &[(usize, Placings)]) -> Vec<Cluster> {
    let plausible =
        |placings: &Placings| placings.iter().filter(|(_, cost)| *cost <= SLACK).cloned().collect::<Placings>();
    let width =
        |placings: &Placings| placings.iter().map(|(places, _)| places.end() + 1 - places.start()).sum::<usize>();
    let mut order: Vec<(usize, Placings)> = steps.iter().map(|(_, placings)| plausible(placings)).enumerate().collect();
    // Sharply placed steps go first, so that a vague one cannot bridge two of them.
    order.sort_by_key(|(_, placings)| width(placings));
    let mut clusters: Vec<Cluster> = Vec::new();
    for (index, placings) in order {
        let is_free = |cluster: &&mut Cluster| cluster.members.iter().all(|&member| steps[member].0 != steps[index].0);
        let fits = clusters.iter_mut().filter(is_free).filter_map(|cluster| {
            let joint = intersect(&cluster.joint, &placings);
            let loss = best(&joint)?.1 - best(&cluster.joint)?.1;
            (loss <= SLACK).then_some((cluster, joint, loss))
        });
        match fits.min_by(|a, b| a.2.total_cmp(&b.2)) {
            Some((cluster, joint, _)) => {
                cluster.members.push(index);
                cluster.joint = joint;
            }
            None => clusters.push(Cluster { members: vec![index], place: 0, joint: placings }),
        }
    }
    clusters.retain_mut(|cluster| middle(&mut cluster.joint).map(|place| cluster.place = place).is_some());
    clusters
}

/// The place that the true one is as likely to follow as to precede, which is nearest to it on average.
fn middle(placings: &mut Placings) -> Option<usize> {
    placings.sort_by_key(|(places, _)| *places.end());
    let least = best(placings)?.1;
    let odds = |cost: f64| (0.5 * (least - cost)).exp();
    let mut left = placings.iter().map(|(_, cost)| odds(*cost)).sum::<f64>() / 2.0;
    let middle = placings.iter().find(|(_, cost)| {
        left -= odds(*cost);
        left <= 0.0
    });
    middle.map(|(places, _)| *places.end())
}

fn best(placings: &Placings) -> Option<&(RangeInclusive<usize>, f64)> {
    placings.iter().min_by(|a, b| a.1.total_cmp(&b.1))
}

fn intersect(ours: &Placings, theirs: &Placings) -> Placings {
    let pairs = ours.iter().flat_map(|a| {
        theirs.iter().map(move |b| (*a.0.start().max(b.0.start())..=*a.0.end().min(b.0.end()), a.1 + b.1))
    });
    pairs.filter(|(places, _)| !places.is_empty()).collect()
}

/// The places that the first commit after a step between these two could have. Where the environment
/// changed between two runs of one commit, that is the commit itself.
pub(super) fn between(before: usize, after: usize) -> RangeInclusive<usize> {
    (before + 1).min(after)..=after
}

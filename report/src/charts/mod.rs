//! What is drawn of a panel, a timeline or a change.

pub(crate) mod change;
pub(crate) mod heat;
pub(crate) mod history;
pub(crate) mod sizes;

use benchsweep_model::{Curve, History, short_id};

use crate::chart::Scale;

/// What every chart draws on.
pub(crate) struct Studio<'a> {
    pub(crate) history: &'a History,
    pub(crate) curves: &'a [Curve<'a>],
    /// Every machine's label, in order: a machine has one pen throughout.
    pub(crate) machines: Vec<&'a str>,
    pub(crate) ceilings: Vec<sizes::Ceiling<'a>>,
}

impl<'a> Studio<'a> {
    pub(crate) fn new(history: &'a History, curves: &'a [Curve<'a>]) -> Self {
        let machines = std::collections::BTreeSet::from_iter(curves.iter().map(|curve| curve.machine));
        Self { history, curves, machines: machines.into_iter().collect(), ceilings: sizes::ceilings(history, curves) }
    }

    fn pen(&self, machine: &str) -> usize {
        self.machines.partition_point(|&other| other < machine)
    }

    fn commit(&self, place: usize) -> &'a str {
        short_id(&self.history.line()[place].id)
    }
}

/// The scale of a size axis, which is in bytes if its name says so.
pub(crate) fn size_scale(axis: &str) -> Scale {
    Scale::Size { in_bytes: axis.to_lowercase().ends_with("bytes") }
}

/// `time`, or `time, order=sorted`.
fn subject(curve: &Curve) -> String {
    if curve.params.is_empty() {
        curve.metric.name.clone()
    } else {
        format!("{}, {}", curve.metric.name, curve.params.label())
    }
}

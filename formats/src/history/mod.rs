//! Other trackers' whole histories, with their commits, dates and machines.

pub(crate) mod asv;
pub(crate) mod data_js;

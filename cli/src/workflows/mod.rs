//! The only code that joins the runner, the store and analysis.

pub(crate) mod acks;
pub(crate) mod backfill;
pub(crate) mod bisect;
pub(crate) mod compare;
pub(crate) mod demo;
pub(crate) mod doctor;
mod duel;
pub(crate) mod fleet;
pub(crate) mod import;
pub(crate) mod judge;
pub(crate) mod live;
pub(crate) mod plan;
pub(crate) mod recorder;
pub(crate) mod scratch;
pub(crate) mod survey;
pub(crate) mod sweep;
mod turn;
pub(crate) mod workshop;

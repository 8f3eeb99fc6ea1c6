//! The only code that joins the runner, the store and analysis.

pub(crate) mod acks;
pub(crate) mod compare;
pub(crate) mod demo;
pub(crate) mod import;
pub(crate) mod judge;
pub(crate) mod plan;
mod scratch;
pub(crate) mod sweep;

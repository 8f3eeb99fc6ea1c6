//! Tables, as `export` writes them and as people save them: text, JSON or Parquet, long or wide.

mod columns;
mod export;
mod json;
mod parquet;
mod rows;
mod text;

pub use export::{Encoding, Export, Layout};
pub(crate) use json::FORMAT as JSON;
pub(crate) use parquet::FORMAT as PARQUET;
pub(crate) use text::FORMAT as TEXT;

/// A spreadsheet would run such a cell, so it is written behind an apostrophe. Apostrophes of its
/// own are looked past, which makes the guard reversible.
fn needs_guard(cell: &str) -> bool {
    cell.trim_start_matches('\'').trim_start().starts_with(['=', '+', '-', '@'])
}

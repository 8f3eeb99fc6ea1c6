//! `table`: one measurement a row, as `export` writes it and as people save it.

mod header;
mod read;
mod write;

pub use write::TableWriter;

use crate::Format;

pub(crate) const FORMAT: Format =
    Format { name: "table", recognises: |head| header::Header::find(head).is_some(), read: read::read };

/// A spreadsheet would run such a cell, so it is written behind an apostrophe. Apostrophes of its
/// own are looked past, which makes the guard reversible.
fn needs_guard(cell: &str) -> bool {
    cell.trim_start_matches('\'').trim_start().starts_with(['=', '+', '-', '@'])
}

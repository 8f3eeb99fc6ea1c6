//! History as plots and pages: a static site that opens from `file://` and requests nothing.

mod chart;
mod figures;
mod markdown;
mod pages;
mod panel;
mod site;
mod sketch;
mod words;

use std::path::{Path, PathBuf};

use benchsweep_analysis::Change;
use benchsweep_model::History;

pub use markdown::{markdown_table, markdown_text};
pub use pages::comparison::comparison_page;
pub use site::Error;
pub use sketch::sketch;
pub use words::{name_commit, percent, tell_change, tell_compared, tell_crossovers};

/// Writes the site into `out`, and returns its front page.
pub fn write_site(history: &History, changes: &[Change], out: &Path) -> Result<PathBuf, Error> {
    site::publish(out, &pages::all(history, changes))?;
    Ok(out.join(pages::FRONT))
}

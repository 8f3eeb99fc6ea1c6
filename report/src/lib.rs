//! History as plots and pages: a static site that opens from `file://` and requests nothing.
//!
//! `chart` draws, `charts` says what to draw of a `panel` or a change, `pages` lays that out, and `site` joins it all.

mod chart;
mod charts;
mod junit;
mod markdown;
mod pages;
mod panel;
mod plot;
mod privacy;
mod site;
mod sketch;
mod timeline;
mod words;

pub use junit::{check_as_junit, comparison_as_junit};
pub use markdown::{markdown_table, markdown_text};
pub use pages::comparison::comparison_page;
pub use plot::{Picture, Plot, PlotError, plot};
pub use site::{Error, Setting, write_site};
pub use sketch::sketch;
pub use words::{name_commit, percent, tell_change, tell_compared, tell_crossovers};

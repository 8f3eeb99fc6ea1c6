//! The site's pages. maud escapes all that is put in them.

mod benchmark;
pub(crate) mod comparison;
mod front;

use benchsweep_analysis::{Change, State};
use benchsweep_model::{History, digest, one_line};
use maud::{DOCTYPE, Markup, html};
use rayon::prelude::*;

use crate::figures::Site;
use crate::panel::Panel;
use crate::site::File;
use crate::words::tell_change;

pub(crate) const FRONT: &str = "index.html";
const STYLE: &str = "benchsweep.css";
const STYLE_SHEET: &str = include_str!("style.css");

/// Every file of the site. The front page is last, so that it never links to what is not yet written.
pub(crate) fn all(history: &History, changes: &[Change]) -> Vec<File> {
    let curves = history.curves();
    let mut machines: Vec<&str> = curves.iter().map(|curve| curve.machine).collect();
    machines.sort_unstable();
    machines.dedup();
    let site = Site { history, changes, machines };
    let benchmarks: Vec<Vec<Panel>> =
        curves.chunk_by(|a, b| a.benchmark == b.benchmark).map(|curves| Panel::all(history, curves)).collect();

    let mut files = vec![(STYLE.to_owned(), STYLE_SHEET.to_owned())];
    files.par_extend(benchmarks.par_iter().flat_map_iter(|panels| benchmark::pages(&site, panels)));
    files.push((FRONT.to_owned(), front::page(&site, &benchmarks)));
    files
}

/// Short, safe on any file system and in any link, and distinct even where letter case is ignored.
fn file_name(benchmark: &str, page: usize) -> String {
    let words: Vec<&str> =
        benchmark.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let hint: String = words.join("-").to_lowercase().chars().take(40).collect();
    let page = if page == 0 { String::new() } else { format!("-{}", page + 1) };
    format!("b-{hint}-{}{page}.html", &digest([benchmark])[..12])
}

fn layout(title: &str, body: Markup) -> String {
    document(
        title,
        html! { link rel="stylesheet" href=(STYLE); },
        html! { header { a href=(FRONT) { "benchsweep" } } },
        body,
    )
}

fn document(title: &str, style: Markup, header: Markup, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (one_line(title)) " · benchsweep" }
                link rel="icon" href="data:,";
                (style)
            }
            body {
                (header)
                main { h1 { (one_line(title)) } (body) }
            }
        }
    };
    page.into_string()
}

/// The changes as a section, the worst first, or nothing if there are none.
fn change_list<'a>(history: &History, changes: impl Iterator<Item = &'a Change>, most: usize) -> Markup {
    let mut changes: Vec<&Change> = changes.collect();
    changes.sort_by(|a, b| a.by_severity(b));
    let rows = changes.iter().take(most).map(|change| {
        html! {
            td { code { (change.id) } }
            td.bad[change.fails_gate()] { @if change.state != State::Open { (change.state.name()) " " } (change.verdict.name()) }
            td { a href=(file_name(&change.benchmark, 0)) { (one_line(&tell_change(change, history))) } }
        }
    });
    html! {
        @if !changes.is_empty() {
            section {
                h2 { "Changes" }
                (table(&["id", "verdict", "what changed"], rows))
                @if changes.len() > most { p.note { (changes.len() - most) " more are on their benchmarks' pages." } }
            }
        }
    }
}

fn table(header: &[&str], rows: impl IntoIterator<Item = Markup>) -> Markup {
    html! {
        div.scroll {
            table {
                thead { tr { @for name in header { th { (one_line(name)) } } } }
                tbody { @for row in rows { tr { (row) } } }
            }
        }
    }
}

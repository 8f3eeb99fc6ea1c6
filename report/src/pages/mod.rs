//! The site's pages, and the parts that they share. maud escapes all that is put in them.

pub(crate) mod benchmark;
pub(crate) mod change;
pub(crate) mod changes;
pub(crate) mod code;
pub(crate) mod commits;
pub(crate) mod comparison;
pub(crate) mod explorer;
pub(crate) mod machines;
pub(crate) mod overview;

use benchsweep_analysis::{Change, Kind, State, Verdict};
use benchsweep_model::{Commit, excerpt, short_id};
use maud::{DOCTYPE, Markup, html};

use crate::privacy::{public, public_output};
use crate::site::{File, Site, links};

pub(crate) const STYLE_SHEET: &str = include_str!("../../assets/style.css");

const SECTIONS: [(&str, &str); 5] = [
    (links::FRONT, "Overview"),
    ("changes.html", "Changes"),
    (links::MACHINES, "Machines"),
    ("commits.html", "Commits"),
    (links::EXPLORER, "Explorer"),
];

/// A page of the site. Nothing in its frame changes from night to night.
fn layout(site: &Site, name: &str, title: &str, body: Markup) -> File {
    let head = html! {
        link rel="stylesheet" href=(links::STYLE);
        link rel="alternate" type="application/atom+xml" title="Changes" href=(links::FEED);
    };
    let header = html! {
        a.skip href="#main" { "Skip to content" }
        header {
            b { (site.forge.project().unwrap_or("benchsweep")) }
            nav aria-label="Site" {
                @for (page, words) in SECTIONS { a href=(page) aria-current=[(page == name).then_some("page")] { (words) } }
            }
        }
    };
    (name.to_owned(), document(title, head, header, body).into())
}

fn document(title: &str, head: Markup, header: Markup, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (excerpt(&public(title), 100)) " · benchsweep" }
                link rel="icon" href="data:,";
                (head)
            }
            body { (header) main #main { (body) } }
        }
    };
    page.into_string()
}

/// `open regression`, `recovered regression`, `improvement`.
pub(crate) fn standing(change: &Change) -> String {
    let verdict = match change.verdict {
        _ if change.kind == Kind::Failure => "failure",
        Verdict::Changed => "change",
        verdict => verdict.name(),
    };
    match change.state {
        State::Open if change.verdict != Verdict::Regression || !change.measured => verdict.to_owned(),
        State::Recovered if change.verdict != Verdict::Regression => format!("reverted {verdict}"),
        state => format!("{} {verdict}", state.name()),
    }
}

pub(crate) fn sentence(site: &Site, change: &Change) -> String {
    crate::words::tell_change_in(change, site.history, public)
}

/// How something stands. Each has a sign of its own, beside its colour.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tone {
    Bad,
    Watch,
    Good,
    Plain,
}

impl Tone {
    fn of(change: &Change) -> Self {
        match (change.verdict, change.state) {
            (_, State::Recovered | State::Acknowledged) => Self::Plain,
            (Verdict::Improvement, _) => Self::Good,
            _ if !change.measured => Self::Plain,
            (Verdict::Regression, State::Open) => Self::Bad,
            _ => Self::Watch,
        }
    }

    fn class(self) -> &'static str {
        ["bad", "watch", "good", "plain"][self as usize]
    }

    fn pill(self, words: &str) -> Markup {
        html! { span class={ "pill " (self.class()) } { (words) } }
    }
}

fn change_table<'a>(site: &Site, changes: impl IntoIterator<Item = &'a Change>) -> Markup {
    let row = |change: &Change| {
        html! {
            td.tight { (Tone::of(change).pill(&standing(change))) }
            td { a href=(links::change(change)) { (sentence(site, change)) } }
            td.tight.wide { (day(&site.history.line()[change.places[1]])) }
        }
    };
    html! { div.changes { (table("Changes", &["standing", "what changed", "date"], changes.into_iter().map(row))) } }
}

fn day(commit: &Commit) -> String {
    commit.date.map(|date| date.strftime("%F").to_string()).unwrap_or_default()
}

/// A commit's short id, which leads to the forge where there is one.
fn commit_link(site: &Site, id: &str) -> Markup {
    let short = html! { code { (public(short_id(id))) } };
    html! { @match site.forge.commit(id) { Some(url) => a href=(url) rel="noreferrer" { (short) }, None => (short) } }
}

fn commit_cells(site: &Site, commit: &Commit) -> Markup {
    html! {
        td.tight { (commit_link(site, &commit.id)) }
        td.tight { (day(commit)) }
        td { (public(&commit.subject)) @for tag in &commit.tags { " " span.tag { (public(tag)) } } }
    }
}

/// What a program printed.
fn output(text: &str) -> Markup {
    html! { @for line in text.lines() { samp { (public_output(line)) } } }
}

/// It scrolls sideways on a phone, so the keyboard can reach it too.
fn table(name: &str, header: &[&str], rows: impl IntoIterator<Item = Markup>) -> Markup {
    html! {
        div.scroll tabindex="0" role="group" aria-label=(name) {
            table {
                thead { tr { @for name in header { th scope="col" { (public(name)) } } } }
                tbody { @for row in rows { tr { (row) } } }
            }
        }
    }
}

/// Links to the pages beside one of a numbered list's.
fn pager(list: &str, number: usize, count: usize) -> Markup {
    html! {
        @if count > 1 {
            nav.pager aria-label="Pages" {
                @if number + 1 < count { a href=(links::numbered(list, number + 1, count)) { "← Newer" } }
                @if number > 0 { a href=(links::numbered(list, number - 1, count)) { "Older →" } }
            }
        }
    }
}

/// A list's pages, oldest first. The newest takes the remainder, so that it is never nearly empty.
fn paged<T>(items: &[T], length: usize) -> Vec<&[T]> {
    let (full, newest) = items.split_at((items.len() / length).saturating_sub(1) * length);
    full.chunks(length).chain([newest]).collect()
}

/// A search field and a choice of standing, which the filter script shows and applies to `data-tone` elements.
fn filter_bar(what: &str) -> Markup {
    html! {
        form.filter #filter role="search" hidden {
            input type="search" name="q" aria-label={ "Search " (what) } placeholder={ "Search " (what) "  ( / )" };
            select name="tone" aria-label="Standing" {
                option value="" { "All" }
                option value="bad" { "Regressed or failing" }
                option value="watch" { "To watch" }
                option value="good" { "Improved" }
            }
            output aria-live="polite" {}
        }
        script src=(links::FILTER) defer {}
    }
}

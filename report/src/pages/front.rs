//! The front page: every benchmark at a glance, the machines, and the newest commits.

use std::cmp::Reverse;
use std::collections::HashMap;

use benchsweep_model::{History, RunKind, RunStatus, counted, one_line, short_id};
use maud::{Markup, html};
use rayon::prelude::*;

use super::{Site, benchmark, change_list, file_name, layout, table};
use crate::figures::Figures;
use crate::panel::Panel;

const MOST_PREVIEWS: usize = 20;
const MOST_CHANGES: usize = 15;
const MOST_COMMITS: usize = 30;

pub(super) fn page(site: &Site, benchmarks: &[Vec<Panel>]) -> String {
    let history = site.history;
    let measured = history.measured_places();
    // What has a change to show comes first.
    let mut benchmarks: Vec<&Vec<Panel>> = benchmarks.iter().collect();
    let alerts: HashMap<&str, bool> = site.changes.iter().fold(HashMap::new(), |mut alerts, change| {
        *alerts.entry(&change.benchmark).or_default() |= change.fails_gate();
        alerts
    });
    benchmarks.sort_by_key(|panels| Reverse(alerts.get(panels[0].first().benchmark)));
    let (previewed, listed) = benchmarks.split_at(benchmarks.len().min(MOST_PREVIEWS));
    let previews: Vec<Markup> = previewed.par_iter().map(|panels| preview(site, &panels[0])).collect();
    let body = html! {
        p.lead {
            (counted(benchmarks.len(), "benchmark")) " on " (counted(site.machines.len(), "machine")) ", at "
            (counted(measured.len(), "commit"))
            @if let Some(branch) = &history.lineage().branch { " of " code { (one_line(branch)) } }
        }
        @if benchmarks.is_empty() {
            p.note { "There are no results yet. Add some with " code { "benchsweep run" } " or " code { "benchsweep import" } "." }
        }
        @for caveat in history.caveats() { p.note { (one_line(&caveat)) } }
        (change_list(history, site.changes.iter(), MOST_CHANGES))
        @for preview in previews { (preview) }
        @if !listed.is_empty() {
            section { h2 { "More benchmarks" } ul { @for panels in listed { li { (link(&panels[0])) } } } }
        }
        @if !site.machines.is_empty() {
            section { h2 { "Machines" } (machines(site)) }
        }
        @if !measured.is_empty() {
            section { h2 { "Newest measured commits" } (commits(history, &measured)) }
        }
    };
    layout("Benchmarks", body)
}

fn link(panel: &Panel) -> Markup {
    let name = panel.first().benchmark;
    html! { a href=(file_name(name, 0)) { (one_line(name)) } }
}

fn preview(site: &Site, panel: &Panel) -> Markup {
    let figures = Figures::new(site, panel);
    html! {
        section {
            h2 { (link(panel)) " " small { (one_line(&panel.title())) } }
            div.figures { @for figure in figures.histories().take(1).chain(figures.size_curves()).take(2) { (figure) } }
            (benchmark::notes(&figures.snapshots))
        }
    }
}

fn machines(site: &Site) -> Markup {
    let rows = site.machines.iter().filter_map(|&label| {
        let last = site.history.runs().iter().rfind(|run| run.machine.label == label && !run.excluded)?;
        let facts: Vec<String> = last.environment.facts.iter().map(|(name, fact)| format!("{name}: {fact}")).collect();
        Some(html! {
            td { (one_line(label)) }
            td { (one_line(&last.machine.hardware)) }
            td.bad[last.status != RunStatus::Complete] {
                @if last.kind == RunKind::Reference { "reference" } @else { (last.status.name()) }
            }
            // A flag may hold a local path, so only versions are published.
            td { (one_line(&facts.into_iter().filter(|fact| fact.starts_with(char::is_lowercase)).collect::<Vec<_>>().join("; "))) }
        })
    });
    table(&["machine", "hardware", "last run", "environment"], rows)
}

fn commits(history: &History, measured: &[usize]) -> Markup {
    let rows = measured.iter().rev().take(MOST_COMMITS).map(|&place| {
        let commit = &history.line()[place];
        html! {
            td { code { (one_line(short_id(&commit.id))) } }
            td { @if let Some(date) = commit.date { (date.strftime("%F")) } }
            td { (one_line(&commit.subject)) @for tag in &commit.tags { " " code { (one_line(tag)) } } }
        }
    });
    table(&["commit", "date", "subject"], rows)
}

//! The front page: what regressed, where and since when; then the machines, and every benchmark at a glance.

use std::collections::HashMap;

use benchsweep_analysis::{Change, State};
use benchsweep_model::{counted, excerpt, quantity};
use maud::{Markup, html};

use super::{Tone, change_table, commit_link, day, filter_bar, layout, machines, sentence, standing};
use crate::chart::{Chart, sparkline};
use crate::charts::change::steps;
use crate::privacy::public;
use crate::site::{Benchmark, File, Site, links};
use crate::timeline::Timeline;

/// For each section, how many changes have a plot, and how many more are listed.
const SECTIONS: [(Tone, &str, usize, usize); 3] = [
    (Tone::Bad, "Open regressions", 12, 200),
    (Tone::Watch, "To watch", 3, 10),
    (Tone::Good, "Recent improvements", 3, 5),
];
/// The commits in a sparkline.
const RECENT: usize = 40;

/// For each section, its changes, the newest first.
pub(crate) struct Featured<'a>([Vec<&'a Change>; 3]);

pub(crate) fn featured<'a>(site: &Site<'a>) -> Featured<'a> {
    Featured(SECTIONS.map(|(tone, ..)| {
        let mut changes: Vec<&Change> = site.changes.iter().filter(|change| Tone::of(change) == tone).collect();
        changes.sort_by(|a, b| b.places[1].cmp(&a.places[1]).then(a.by_severity(b)));
        changes
    }))
}

/// What the front page shows of one benchmark.
pub(crate) struct Summary {
    tone: Tone,
    row: Markup,
    /// By the change's id.
    plots: Vec<(String, Markup)>,
}

impl Summary {
    pub(crate) fn new(site: &Site, benchmark: &Benchmark, featured: &Featured) -> Self {
        let plotted =
            featured.0.iter().zip(SECTIONS).flat_map(|(changes, (_, _, plots, _))| changes.iter().take(plots));
        let plots = plotted.filter(|change| change.benchmark == benchmark.name).filter_map(|change| {
            let chart = steps(&site.studio, benchmark.timelines.iter().flatten(), &change.id).first()?.around();
            Some((change.id.clone(), Chart { is_thumbnail: true, ..chart }.figure()?))
        });
        let cells: Vec<(Tone, Markup)> =
            columns(site).map(|(machine, is_stale)| cell(benchmark, machine, is_stale)).collect();
        let tone = cells.iter().map(|(tone, _)| *tone).min().unwrap_or(Tone::Plain);
        let mut tones: Vec<&str> = cells.iter().map(|(tone, _)| tone.class()).collect();
        tones.sort_unstable();
        tones.dedup();
        let row = html! {
            div role="row" data-tone=(tones.join(" ")) {
                div role="rowheader" { a href=(links::benchmark(benchmark.name)) { (excerpt(&public(benchmark.name), 200)) } }
                @for (tone, cell) in cells { div role="cell" class=[(tone != Tone::Plain).then_some(tone.class())] { (cell) } }
            }
        };
        Self { tone, row, plots: plots.collect() }
    }
}

/// The machines that have measured a commit, and whether each is stale.
fn columns<'a>(site: &'a Site) -> impl Iterator<Item = (&'a str, bool)> + Clone {
    let last_runs = site.health.iter().map(|health| (site.history.run(health.last_run), health.missed.is_some()));
    last_runs.filter(|(run, _)| run.commit.is_some()).map(|(run, is_stale)| (run.machine.label.as_str(), is_stale))
}

/// A benchmark on a machine: how it stands, and the recent history of the curve that says most.
fn cell(benchmark: &Benchmark, machine: &str, is_stale: bool) -> (Tone, Markup) {
    let own = benchmark.timelines.iter().flatten().filter(|timeline| timeline.curve.machine == machine);
    let is_failing = |timeline: &Timeline| timeline.failures.iter().any(|&(_, step)| step + 1 == timeline.places.len());
    let rank = |timeline: &&Timeline| {
        let shifts =
            timeline.shifts.iter().map(|shift| (Tone::of(shift.change), std::cmp::Reverse(shift.change.places[1])));
        (
            !is_failing(timeline),
            shifts.filter(|(tone, _)| *tone != Tone::Plain).min().unwrap_or((Tone::Plain, std::cmp::Reverse(0))),
        )
    };
    let Some(timeline) = own.min_by_key(rank) else { return (Tone::Plain, html! {}) };
    let (tone, sizes) =
        (if is_stale { Tone::Plain } else { rank(&timeline).1.0 }, Vec::from_iter(0..timeline.values.len()));
    let shift = timeline.shifts.iter().rfind(|shift| Tone::of(shift.change) == tone && tone != Tone::Plain);
    let sizes = shift.map_or(sizes, |shift| shift.sizes(timeline.curve));
    // Far enough back to show the change that it is marked for.
    let since = shift.map_or(usize::MAX, |shift| {
        timeline.sides(shift, (timeline.places.len() - shift.steps.start) / 3 + 5)[0].start
    });
    let steps = timeline.places.len().saturating_sub(RECENT).min(since)..timeline.places.len();
    let values = match sizes[..] {
        [only] => timeline.values[only][steps].to_vec(),
        _ => timeline.pooled(&sizes, steps.clone(), steps),
    };
    let groups = values.chunks(values.len().div_ceil(RECENT).max(1));
    let values: Vec<f64> =
        groups.map(|group| benchsweep_model::median(group.iter().copied().filter(|it| !it.is_nan()))).collect();
    let newest = timeline.values.iter().rev().find_map(|row| row.last().filter(|value| !value.is_nan()));
    let words = match (shift, newest) {
        _ if is_failing(timeline) => Tone::Bad.pill("failing"),
        (Some(shift), _) => tone.pill(&shift.ratio().map_or("changed".to_owned(), crate::percent)),
        (None, Some(&value)) => html! { small { (public(&quantity(value, &timeline.curve.metric.unit))) } },
        (None, None) => html! { small { @if timeline.places.is_empty() { "no history" } @else { "skipped" } } },
    };
    (
        if is_failing(timeline) { Tone::Bad } else { tone },
        html! { @if let Some(line) = sparkline(&values) { (line) } (words) },
    )
}

pub(crate) fn page(site: &Site, featured: &Featured, mut summaries: Vec<Summary>) -> File {
    let plots: HashMap<String, Markup> = summaries.iter_mut().flat_map(|summary| summary.plots.drain(..)).collect();
    summaries.sort_by_key(|summary| summary.tone);
    let (machines, regressions) =
        (&site.studio.machines, site.changes.iter().filter(|change| change.fails_gate()).count());
    let (tone, headline) = match regressions {
        _ if summaries.is_empty() => (Tone::Plain, "No results yet".to_owned()),
        0 if site.measured.len() < 2 => (Tone::Plain, "No history yet".to_owned()),
        0 if site.setting.obstacles.is_empty() => (Tone::Good, "No open regressions".to_owned()),
        0 => (Tone::Watch, "Results are incomplete".to_owned()),
        count => (Tone::Bad, counted(count, "open regression")),
    };
    let accepted = site.changes.iter().filter(|change| change.state == State::Acknowledged).count();
    let body = html! {
        h1 class={ "verdict " (tone.class()) } { (headline) }
        @if summaries.is_empty() {
            p.lead { "Add some with " code { "benchsweep run" } " or " code { "benchsweep import" } "." }
        } @else {
            p.lead {
                (counted(summaries.len(), "benchmark")) " on " (counted(machines.len(), "machine")) ", at "
                (counted(site.measured.len(), "commit"))
                @if let Some(branch) = &site.history.lineage().branch { " of " code { (public(branch)) } }
                @if let Some(newest) = site.measured.last().map(|&place| &site.history.line()[place]) {
                    " · newest " (commit_link(site, &newest.id)) " " (day(newest))
                }
                @if accepted > 0 { " · " a href="changes.html#q=acknowledged" { (accepted) " acknowledged" } }
            }
            @for obstacle in site.setting.obstacles.iter().take(5) { p.note.watch { (crate::privacy::public_output(obstacle)) } }
            @if site.setting.obstacles.len() > 5 { p.note.watch { "… and " (site.setting.obstacles.len() - 5) " more like these." } }
            @for caveat in site.history.caveats() { p.note { (public(&caveat)) } }
            (filter_bar("benchmarks and changes"))
            @for (changes, (_, title, plotted, listed)) in featured.0.iter().zip(SECTIONS).filter(|(changes, _)| !changes.is_empty()) {
                section.bare {
                    h2 { (title) }
                    div.cards { @for change in changes.iter().take(plotted) { (card(site, change, plots.get(&change.id))) } }
                    @if changes.len() > plotted {
                        details {
                            summary { (changes.len() - plotted) " more" }
                            (change_table(site, changes.iter().skip(plotted).take(listed).copied()))
                            @if changes.len() > plotted + listed { p { a href="changes.html" { "All changes" } } }
                        }
                    }
                }
            }
            section.bare { h2 { "Machines" } (machines::chips(site)) }
            section {
                h2 { "Benchmarks " small { "recent history; the newest value at the largest size, or the change that stands" } }
                div.scroll tabindex="0" role="group" aria-label="Benchmarks" {
                    div.grid role="table" aria-label="Benchmarks by machine" style={ "--machines:" (columns(site).count().max(1)) } {
                        div role="row" { div role="columnheader" { "benchmark" } @for (name, _) in columns(site) { div role="columnheader" { (public(name)) } } }
                        @for summary in &summaries { (summary.row) }
                    }
                }
            }
        }
        footer { a href=(links::FEED) { "Atom feed" } a href=(links::BADGE) { img src=(links::BADGE) alt="Status badge" height="20"; } }
    };
    layout(site, links::FRONT, &headline, body)
}

fn card(site: &Site, change: &Change, plot: Option<&Markup>) -> Markup {
    html! {
        article.card data-tone=(Tone::of(change).class()) {
            p { (Tone::of(change).pill(&standing(change))) small { (day(&site.history.line()[change.places[1]])) } }
            a href=(links::change(change)) { (sentence(site, change)) }
            @if let Some(plot) = plot { (plot) }
        }
    }
}

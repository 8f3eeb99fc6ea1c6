//! A benchmark's page: each panel's charts, its current values, and what is missing from them.

use benchsweep_model::{Status, one_line, quantity};
use maud::{Markup, html};

use super::{Site, change_list, file_name, layout, table};
use crate::figures::Figures;
use crate::panel::{Panel, Sighting, Snapshot};
use crate::site::File;

const PANELS_A_PAGE: usize = 12;

pub(super) fn pages(site: &Site, panels: &[Panel]) -> Vec<File> {
    let name = panels[0].first().benchmark;
    let pages = panels.chunks(PANELS_A_PAGE);
    let count = pages.len();
    let page = |(number, panels): (usize, &[Panel])| {
        let body = html! {
            @if count > 1 {
                nav aria-label="Pages" {
                    @for other in (0..count).filter(|&other| other.abs_diff(number) < 10 || other == 0 || other == count - 1) {
                        a href=(file_name(name, other)) aria-current=[(other == number).then_some("page")] { (other + 1) }
                    }
                }
            }
            @if number == 0 { (change_list(site.history, site.changes.iter().filter(|change| change.benchmark == name), usize::MAX)) }
            @for panel in panels { (section(site, panel)) }
        };
        (file_name(name, number), layout(name, body))
    };
    pages.enumerate().map(page).collect()
}

fn section(site: &Site, panel: &Panel) -> Markup {
    let figures = Figures::new(site, panel);
    html! {
        section {
            h2 { (one_line(&panel.title())) }
            div.figures {
                @for figure in figures.size_curves().chain(figures.histories()).chain(figures.latest_ratio()) { (figure) }
            }
            (notes(&figures.snapshots))
            @for snapshot in &figures.snapshots { (values(snapshot)) }
        }
    }
}

/// What must be said wherever a reference is drawn.
pub(super) fn notes(snapshots: &[Snapshot]) -> Markup {
    html! {
        @for snapshot in snapshots.iter().filter(|snapshot| !snapshot.run.note.is_empty()) {
            p.note { b { (one_line(&snapshot.label())) ": " } (one_line(&snapshot.run.note)) }
        }
    }
}

fn values(snapshot: &Snapshot) -> Markup {
    let (curve, unit) = (snapshot.curve, &snapshot.curve.metric.unit);
    let count = |status| {
        snapshot.points.iter().filter(|point| point.value.is_err_and(|absence| absence.status == status)).count()
    };
    let absent = [(Status::Failed, "failed"), (Status::Timeout, "timed out"), (Status::Skipped, "skipped")];
    let row = |point: &Sighting| {
        html! {
            @if curve.axis.is_some() { td { (point.size) } }
            @match point.value {
                Ok(value) => {
                    td { (one_line(&quantity(value, unit))) }
                    td {
                        @if let Some((low, high)) = point.spread.filter(|(low, high)| low != high) {
                            (one_line(&format!("{} to {}", quantity(low, unit), quantity(high, unit))))
                        }
                    }
                }
                Err(absence) => {
                    td.bad[absence.status.is_failure()] { (absence.status.name()) }
                    td { @for line in absence.reason.lines() { samp { (one_line(line)) } } }
                }
            }
        }
    };
    let header: Vec<&str> =
        curve.axis.into_iter().chain([curve.metric.name.as_str(), "quartiles, or reason"]).collect();
    html! {
        details {
            summary {
                "Values: " (one_line(&snapshot.label()))
                @for (status, word) in absent.into_iter().filter(|&(status, _)| count(status) > 0) {
                    " · " span.bad[status.is_failure()] { (count(status)) " " (word) }
                }
            }
            (table(&header, snapshot.points.iter().map(row)))
        }
    }
}

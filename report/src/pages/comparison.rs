//! A comparison as one page that needs no other file.

use std::collections::BTreeMap;

use benchsweep_analysis::{Compared, ComparedPoint, Comparison, Verdict};
use benchsweep_model::{Params, short_id};
use maud::{Markup, PreEscaped, html};

use super::{STYLE_SHEET, Tone, document};
use crate::chart::{Chart, Line, Scale, Stroke};
use crate::charts::size_scale;
use crate::privacy::public;
use crate::words::tell_compared;

const MOST_CURVES: usize = 24;

pub fn comparison_page(comparison: &Comparison) -> String {
    let names = [&comparison.old, &comparison.new].map(|name| short_id(name));
    let title = format!("{} → {}: {}", names[0], names[1], comparison.verdict.name());
    let tone = |verdict| match verdict {
        Verdict::Regression | Verdict::Failed => Tone::Bad,
        Verdict::Improvement => Tone::Good,
        Verdict::Inconclusive | Verdict::Changed | Verdict::Environment => Tone::Watch,
        _ => Tone::Plain,
    };
    let body = html! {
        h1 { (public(&title)) }
        @for warning in &comparison.warnings { p.note { (public(warning)) } }
        @for compared in &comparison.benchmarks {
            section {
                h2 { (tone(compared.verdict).pill(compared.verdict.name())) " " (public(&tell_compared(compared))) }
                @for warning in &compared.warnings { p.note { (public(warning)) } }
                div.figures { @for figure in figures(compared, names) { (figure) } }
            }
        }
    };
    document(&title, html! { style { (PreEscaped(STYLE_SHEET)) } }, html! {}, body)
}

/// Each choice of the other parameters, and its points by rising size.
pub(crate) fn curves(compared: &Compared) -> BTreeMap<Params, Vec<(f64, &ComparedPoint)>> {
    let mut curves: BTreeMap<Params, Vec<_>> = BTreeMap::new();
    for point in &compared.points {
        if let (Some(size), others) = point.params.along(compared.axis.as_deref()) {
            curves.entry(others).or_default().push((size, point));
        }
    }
    curves
}

/// For each curve, both sides, and then their ratio with its interval.
fn figures(compared: &Compared, names: [&str; 2]) -> Vec<Markup> {
    let charts = curves(compared).into_iter().take(MOST_CURVES).flat_map(|(params, points)| {
        let line = |label: String, colour: usize, value: fn(&ComparedPoint) -> Option<f64>| {
            Line::new(
                &label,
                colour,
                Stroke::Solid,
                points.iter().filter_map(|(size, point)| Some((*size, value(point)?))).collect(),
            )
        };
        let chart = |what: &str, y: Scale, lines: Vec<Line>| {
            let title = format!("{what} {}", params.label());
            Chart {
                title,
                x_name: compared.axis.clone().unwrap_or_default(),
                x: size_scale(compared.axis.as_deref().unwrap_or("")),
                y,
                lines,
                ..Chart::default()
            }
        };
        let old = Line { stroke: Stroke::Dashed, ..line(format!("old: {}", names[0]), 0, |point| point.old) };
        let band =
            points.iter().filter_map(|(size, point)| point.interval.map(|[low, high]| (*size, low, high))).collect();
        let ratio = Line { band, ..line("with its 95% interval".to_owned(), 2, |point| point.ratio) };
        [
            chart(
                &compared.metric,
                Scale::Quantity(compared.unit.clone()),
                vec![old, line(format!("new: {}", names[1]), 1, |point| point.new)],
            ),
            chart("new ÷ old", Scale::Ratio, vec![ratio]),
        ]
    });
    charts.filter_map(Chart::figure).collect()
}

//! Line charts, drawn by plotters as SVG to be put inside a page.

mod axis;

use benchsweep_model::one_line;
use maud::{Markup, PreEscaped, html};
use plotters::prelude::*;

use axis::Axis;
pub(crate) use axis::Scale;

const SIZE: (u32, u32) = (560, 320);
/// Okabe and Ito's colours, which stay distinct for the colour-blind.
const PALETTE: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
/// Readable on a light page and on a dark one.
const GREY: RGBColor = RGBColor(120, 128, 138);
const MOST_DOTS: usize = 60;
const MOST_IN_RAMP_LEGEND: usize = 6;

#[derive(Clone, Copy)]
pub(crate) enum Colour {
    /// One of several things in no order.
    Nth(usize),
    /// From 0, the smallest of several things, to 1.
    Ramp(f64),
}

impl Colour {
    fn rgb(self) -> RGBColor {
        match self {
            Self::Nth(index) => PALETTE[index % PALETTE.len()],
            Self::Ramp(share) => {
                let [from, to] = if share < 0.6 {
                    [PALETTE[5], RGBColor(110, 100, 190)]
                } else {
                    [RGBColor(110, 100, 190), PALETTE[1]]
                };
                let share = if share < 0.6 { share / 0.6 } else { (share - 0.6) / 0.4 };
                let mix = |from: u8, to: u8| (f64::from(from) * (1.0 - share) + f64::from(to) * share) as u8;
                RGBColor(mix(from.0, to.0), mix(from.1, to.1), mix(from.2, to.2))
            }
        }
    }
}

pub(crate) struct Line {
    pub(crate) label: String,
    pub(crate) colour: Colour,
    pub(crate) dashed: bool,
    pub(crate) points: Vec<(f64, f64)>,
    /// For each x, a low and a high y.
    pub(crate) band: Vec<(f64, f64, f64)>,
}

impl Line {
    pub(crate) fn new(label: String, colour: Colour, points: Vec<(f64, f64)>) -> Self {
        Self { label, colour, dashed: false, points, band: Vec::new() }
    }
}

pub(crate) struct Chart {
    pub(crate) title: String,
    pub(crate) x_name: String,
    pub(crate) x: Scale,
    pub(crate) y: Scale,
    pub(crate) lines: Vec<Line>,
    /// Places along x to point out, each with a few words.
    pub(crate) marks: Vec<(f64, String)>,
}

impl Chart {
    /// The chart with its title and legend, or nothing if it has no points.
    pub(crate) fn figure(mut self) -> Option<Markup> {
        for line in &mut self.lines {
            line.points.retain(|(x, y)| x.is_finite() && y.is_finite());
            line.band.retain(|(x, low, high)| [x, low, high].iter().all(|number| number.is_finite()));
        }
        self.lines.retain(|line| !line.points.is_empty());
        let svg = self.svg()?;
        let is_ramp = matches!(self.lines[0].colour, Colour::Ramp(_));
        let listed = evenly(&self.lines, if is_ramp { MOST_IN_RAMP_LEGEND } else { usize::MAX });
        Some(html! {
            figure {
                figcaption { (one_line(&self.title)) }
                div role="img" aria-label=(one_line(&self.title)) { (PreEscaped(svg)) }
                ul.legend {
                    @for line in listed {
                        @let RGBColor(r, g, b) = line.colour.rgb();
                        li { i.dashed[line.dashed] style=(format!("color:#{r:02x}{g:02x}{b:02x}")) {} (one_line(&line.label)) }
                    }
                }
            }
        })
    }

    fn svg(&self) -> Option<String> {
        let points = || self.lines.iter().flat_map(|line| &line.points);
        let edges = self.lines.iter().flat_map(|line| &line.band).flat_map(|&(_, low, high)| [low, high]);
        let x = Axis::fit(&self.x, points().map(|point| point.0))?;
        let y = Axis::fit(&self.y, points().map(|point| point.1).chain(edges))?;
        let mut svg = String::new();
        // Drawing into a string has no way to fail.
        self.draw(&mut svg, &x, &y).ok()?;
        Some(svg)
    }

    fn draw(&self, svg: &mut String, x: &Axis, y: &Axis) -> Result<(), Box<dyn std::error::Error>> {
        let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin_top(if self.marks.is_empty() { 10 } else { 24 })
            .margin_right(28)
            .x_label_area_size(44)
            .y_label_area_size(16 + 7 * y.widest_label() as u32)
            .build_cartesian_2d(x.clone(), y.clone())?;
        let font = ("sans-serif", 15).into_font().color(&GREY);
        chart
            .configure_mesh()
            .bold_line_style(GREY.mix(0.18))
            .light_line_style(TRANSPARENT)
            .axis_style(GREY.mix(0.6))
            .label_style(font.clone())
            .x_desc(one_line(&self.x_name))
            .draw()?;

        let at = |(a, b): (f64, f64)| (x.place(a), y.place(b));
        if matches!(self.y, Scale::Ratio) {
            chart.draw_series(LineSeries::new([(x.range().start, 0.0), (x.range().end, 0.0)], GREY))?;
        }
        for line in &self.lines {
            let colour = line.colour.rgb();
            let lows = line.band.iter().map(|&(x, low, _)| at((x, low)));
            let outline: Vec<_> = lows.chain(line.band.iter().rev().map(|&(x, _, high)| at((x, high)))).collect();
            chart.draw_series((!outline.is_empty()).then(|| Polygon::new(outline, colour.mix(0.22))))?;
            let points = line.points.iter().copied().map(at);
            let is_one_of_many = self.lines.len() > 8;
            let stroke = colour.stroke_width(if is_one_of_many { 1 } else { 2 });
            if line.dashed {
                chart.draw_series(DashedLineSeries::new(points.clone(), 6, 4, stroke))?;
            } else {
                chart.draw_series(LineSeries::new(points.clone(), stroke))?;
            }
            if line.points.len() <= if is_one_of_many { 1 } else { MOST_DOTS } {
                chart.draw_series(points.map(|point| Circle::new(point, 3, colour.filled())))?;
            }
        }
        let mut taken = i32::MIN;
        for (place, words) in &self.marks {
            let ends = [y.range().start, y.range().end].map(|end| (x.place(*place), end));
            chart.draw_series(DashedLineSeries::new(ends, 3, 3, GREY.stroke_width(1)))?;
            let (middle, top) = chart.backend_coord(&ends[1]);
            let width = 7 * words.chars().count() as i32;
            let left = (middle - width / 2).clamp(0, (SIZE.0 as i32 - width).max(0));
            if left > taken {
                area.draw(&Text::new(one_line(words), (left, top - 17), font.clone()))?;
                taken = left + width;
            }
        }
        Ok(area.present()?)
    }
}

/// At most `most` of the items, evenly spaced, with the first and the last.
pub(crate) fn evenly<T>(items: &[T], most: usize) -> Vec<&T> {
    let count = items.len().min(most);
    (0..count).map(|index| &items[index * (items.len() - 1) / (count - 1).max(1)]).collect()
}

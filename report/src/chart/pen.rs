//! Colours and shapes. No two things differ in colour alone.

use plotters::prelude::*;

use super::MarkKind;

/// Okabe and Ito's colours, which stay distinct for the colour-blind.
const PALETTE: [RGBColor; 6] = [
    RGBColor(0, 122, 194),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(200, 140, 0),
    RGBColor(86, 170, 225),
];
/// Readable on a light page and on a dark one.
pub(super) const GREY: RGBColor = RGBColor(112, 120, 130);

/// Each marker as a character, and as its corners. With five of them, thirty pens differ.
const MARKERS: [(char, &[(i32, i32)]); 5] = [
    ('●', &[]),
    ('■', &[(-3, -3), (3, -3), (3, 3), (-3, 3)]),
    ('▲', &[(0, -4), (4, 3), (-4, 3)]),
    ('◆', &[(0, -4), (4, 0), (0, 4), (-4, 0)]),
    ('▼', &[(0, 4), (4, -3), (-4, -3)]),
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stroke {
    Solid,
    /// What is not part of history, or is its past.
    Dashed,
    /// Values around a level.
    Faint,
    /// A level, marked only at its end.
    Level,
    /// A ceiling.
    Dotted,
}

/// What a heat map's cell holds. A strength is from 0 to 1.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fill {
    /// A whole cell.
    Worse(f64),
    /// A narrow bar.
    Better(f64),
    /// A thin dark line.
    Failed,
    /// Not measured: grey.
    Gap,
}

impl Fill {
    /// Its colour, and the share of a row's height that it takes.
    pub(super) fn look(self) -> (RGBAColor, f64) {
        match self {
            Self::Worse(strength) => (PALETTE[1].mix(strength), 1.0),
            Self::Better(strength) => (PALETTE[0].mix(strength), 0.55),
            Self::Failed => (RGBColor(170, 40, 150).mix(1.0), 0.25),
            Self::Gap => (GREY.mix(0.18), 1.0),
        }
    }
}

impl MarkKind {
    /// Its name, and the lengths of its line's dashes and gaps.
    pub(super) fn look(self) -> (&'static str, [i32; 2]) {
        match self {
            Self::Change => ("change", [1000, 0]),
            Self::Crossover => ("crossover", [8, 6]),
            Self::Tag => ("tag", [8, 6]),
            Self::Environment => ("new environment", [2, 6]),
        }
    }
}

pub(super) fn colour(pen: usize) -> RGBColor {
    PALETTE[pen % PALETTE.len()]
}

pub(super) fn marker(pen: usize) -> (char, &'static [(i32, i32)]) {
    MARKERS[pen % MARKERS.len()]
}

pub(super) fn css(RGBAColor(r, g, b, alpha): RGBAColor) -> String {
    format!("color:#{r:02x}{g:02x}{b:02x}{:02x}", (alpha * 255.0) as u8)
}

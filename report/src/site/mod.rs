//! The site as a whole: what its pages share, and which files it has.

mod badge;
mod data;
mod feed;
pub(crate) mod links;
mod publish;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use benchsweep_analysis::{Change, Health, health};
use benchsweep_model::{Curve, History};
use links::Forge;
pub use publish::Error;
pub(crate) use publish::File;
use rayon::prelude::*;

use crate::charts::Studio;
use crate::pages;
use crate::panel::Panel;
use crate::timeline::Timeline;

const ASSETS: [(&str, &str); 4] = [
    (links::STYLE, pages::STYLE_SHEET),
    (links::FILTER, include_str!("../../assets/filter.js")),
    (
        links::EXPLORER_SCRIPT,
        concat!(
            include_str!("../../assets/explorer-data.js"),
            include_str!("../../assets/explorer-views.js"),
            include_str!("../../assets/explorer-page.js")
        ),
    ),
    (links::PLOTLY, include_str!(concat!(env!("OUT_DIR"), "/plotly.js"))),
];

/// What a site says that its history does not.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Setting {
    /// The reasons, if any, that the gate cannot pass.
    pub obstacles: Vec<String>,
    /// The repository's web address. Without it, that of the newest run is taken.
    pub origin: Option<String>,
    /// Where the site is published, which the feed's links then begin with.
    pub url: Option<String>,
}

pub(crate) struct Site<'a> {
    pub(crate) history: &'a History,
    pub(crate) studio: Studio<'a>,
    /// Oldest first.
    pub(crate) changes: &'a [Change],
    pub(crate) setting: &'a Setting,
    pub(crate) forge: Forge,
    pub(crate) health: Vec<Health>,
    /// The places of the measured commits.
    pub(crate) measured: Vec<usize>,
    /// The curves of exact metrics, by the bare name of their function or benchmark.
    pub(crate) code: HashMap<String, Vec<&'a Curve<'a>>>,
}

/// One benchmark's part of the site.
pub(crate) struct Benchmark<'a> {
    pub(crate) name: &'a str,
    pub(crate) panels: Vec<Panel<'a>>,
    /// For each panel, one for each of its machines.
    pub(crate) timelines: Vec<Vec<Timeline<'a>>>,
    pub(crate) changes: Vec<&'a Change>,
}

/// Writes the site into `out`, and returns its front page.
pub fn write_site(history: &History, changes: &[Change], setting: &Setting, out: &Path) -> Result<PathBuf, Error> {
    let curves = history.curves();
    let mut code: HashMap<String, Vec<&Curve>> = HashMap::new();
    for curve in curves.iter().filter(|curve| curve.metric.exact) {
        code.entry(pages::code::bare_name(curve.benchmark)).or_default().push(curve);
    }
    let site = Site {
        studio: Studio::new(history, &curves),
        forge: Forge::new(setting.origin.as_deref(), history),
        health: health(history),
        measured: history.measured_places(),
        history,
        changes,
        setting,
        code,
    };
    publish::publish(out, files(&site))?;
    Ok(out.join(links::FRONT))
}

/// The front page is last, so that it never links to what is not yet written.
fn files(site: &Site) -> Vec<File> {
    let mut changes: HashMap<&str, Vec<&Change>> = HashMap::new();
    site.changes.iter().for_each(|change| changes.entry(&change.benchmark).or_default().push(change));
    let featured = pages::overview::featured(site);
    let benchmarks: Vec<&[Curve]> = site.studio.curves.chunk_by(|a, b| a.benchmark == b.benchmark).collect();
    // A benchmark's timelines are as large as its history, so all that needs them is made at once.
    let parts = benchmarks.into_par_iter().map(|curves| {
        let (name, panels) = (curves[0].benchmark, Panel::all(site.history, curves));
        let changes = changes.get(name).cloned().unwrap_or_default();
        let timelines = panels
            .iter()
            .map(|panel| panel.curves.iter().map(|curve| Timeline::new(site.history, curve, &changes)).collect());
        let benchmark = Benchmark { name, timelines: timelines.collect(), panels, changes };
        let (mut files, entry) = data::of_benchmark(site, &benchmark);
        files.par_extend(
            (0..benchmark.panels.len()).into_par_iter().map(|panel| pages::benchmark::page(site, &benchmark, panel)),
        );
        files.par_extend(benchmark.changes.par_iter().map(|change| pages::change::page(site, &benchmark, change)));
        (files, (entry, pages::overview::Summary::new(site, &benchmark, &featured)))
    });
    let (own, (entries, summaries)): (Vec<Vec<File>>, (Vec<_>, Vec<_>)) = parts.unzip();

    let mut files: Vec<File> = ASSETS.iter().map(|&(name, text)| (name.to_owned(), text.into())).collect();
    files.extend(own.into_iter().flatten().chain(data::shared(site, entries)));
    files.extend(pages::commits::pages(site).into_iter().chain(pages::changes::pages(site)));
    files.extend([pages::machines::page(site), pages::explorer::page(site), feed::file(site), badge::file(site)]);
    files.push(pages::overview::page(site, &featured, summaries));
    files
}

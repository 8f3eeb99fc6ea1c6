//! Any of the site's charts, as a file of its own.

use benchsweep_analysis::Change;
use benchsweep_model::{History, Params, excerpt};
use miette::Diagnostic;

use crate::charts::sizes::Sizes;
use crate::charts::{Studio, change, heat, history};
use crate::panel::Panel;
use crate::timeline::Timeline;

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Picture {
    /// For a change: before and after.
    Sizes,
    Throughput,
    SpeedUp,
    /// For a benchmark: the latest commit ÷ the one before.
    Ratio,
    /// For a change: the commits around it.
    History,
    HeatMap,
}

/// What to draw. What is left open is taken as the site's first page of it has it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Plot {
    /// A benchmark's name, or a change's id.
    pub subject: String,
    pub picture: Option<Picture>,
    pub metric: Option<String>,
    pub params: Params,
    /// The machine that a speed-up is over, or that a history is of.
    pub machine: Option<String>,
    pub as_png: bool,
}

#[derive(Debug, thiserror::Error, Diagnostic)]
#[error("{cause}")]
pub struct PlotError {
    cause: String,
    #[help]
    hint: String,
}

fn choices<T: AsRef<str>>(cause: String, all: impl IntoIterator<Item = T>) -> PlotError {
    let all: Vec<String> = all.into_iter().take(12).map(|choice| excerpt(choice.as_ref(), 60)).collect();
    PlotError { cause, hint: format!("choose from: {}", all.join("; ")) }
}

pub fn plot(history: &History, changes: &[Change], wanted: &Plot) -> Result<Vec<u8>, PlotError> {
    let curves = history.curves();
    let (studio, subject) = (Studio::new(history, &curves), &wanted.subject);
    let benchmarks = || curves.chunk_by(|a, b| a.benchmark == b.benchmark);
    let change =
        changes.iter().find(|change| change.id == *subject && benchmarks().all(|it| it[0].benchmark != subject));
    let name = change.map_or(subject, |change| &change.benchmark);
    let unknown =
        || choices(format!("there is no benchmark or change `{subject}`"), benchmarks().map(|it| it[0].benchmark));
    let panels = Panel::all(history, benchmarks().find(|it| it[0].benchmark == name).ok_or_else(unknown)?);
    let own: Vec<&Change> = changes.iter().filter(|change| change.benchmark == *name).collect();

    let fits = |panel: &&Panel| {
        let curve = panel.first();
        curve.params.includes(&wanted.params)
            && wanted.metric.as_ref().is_none_or(|metric| *metric == curve.metric.name)
    };
    let fitting: Vec<&Panel> = panels.iter().filter(fits).take(if change.is_some() { usize::MAX } else { 1 }).collect();
    let panel = *fitting.first().ok_or_else(|| {
        choices(format!("`{name}` has no such metric or parameters"), panels.iter().map(Panel::title))
    })?;
    let all: Vec<Timeline> =
        fitting.iter().flat_map(|panel| panel.curves).map(|curve| Timeline::new(history, curve, &own)).collect();
    let is_chosen = |machine: &str| wanted.machine.as_ref().is_none_or(|name| name == machine);
    let sizes = Sizes::new(&studio, panel);
    let machines = sizes.machines();
    if !all.iter().any(|it| is_chosen(it.curve.machine)) && !machines.iter().any(|it| is_chosen(it.curve.machine)) {
        return Err(choices(
            format!("`{name}` has no results on that machine"),
            machines.iter().map(|it| it.curve.machine),
        ));
    }
    let timelines = || all.iter().filter(|timeline| is_chosen(timeline.curve.machine));
    let step = change.and_then(|change| change::steps(&studio, timelines(), &change.id).into_iter().next());

    let usual = if panel.first().axis.is_some() { Picture::Sizes } else { Picture::History };
    let (chart, need) = match (wanted.picture.unwrap_or(if change.is_some() { Picture::History } else { usual }), &step)
    {
        (_, None) if change.is_some() => (None, "a curve that the change touches"),
        (Picture::Sizes, Some(step)) => (step.before_and_after(), "several sizes"),
        (Picture::Ratio, Some(step)) => (step.ratio(), "several sizes"),
        (Picture::History, Some(step)) => (Some(step.around()), "values"),
        (Picture::HeatMap, Some(step)) => (heat::chart(&studio, step.timeline), "several sizes"),
        (Picture::Sizes, None) => (sizes.values(), "values at a numeric parameter"),
        (Picture::Ratio, None) => (sizes.latest_ratio(&all), "sizes and two commits"),
        (Picture::History, None) => (timelines().find_map(|it| history::chart(&studio, it)), "two commits"),
        (Picture::HeatMap, None) => (timelines().find_map(|it| heat::chart(&studio, it)), "two commits and two sizes"),
        (Picture::Throughput, _) => {
            (panel.throughput_units().first().and_then(|unit| sizes.throughput(unit)), "sizes and a declared `work`")
        }
        (Picture::SpeedUp, _) => (
            machines.iter().find(|it| is_chosen(it.curve.machine)).and_then(|base| sizes.speed_up(base)),
            "sizes and two machines",
        ),
    };
    let file = chart.and_then(|mut chart| {
        let curve = step.as_ref().map_or(panel.first(), |step| step.timeline.curve);
        let context = [curve.params.label(), step.as_ref().map(|_| curve.machine.to_owned()).unwrap_or_default()];
        let unsaid = context.iter().filter(|part| !chart.title.contains(*part)).map(|part| format!(", {part}"));
        chart.title = format!("{name}{}: {}", unsaid.collect::<String>(), chart.title);
        if wanted.as_png { chart.png() } else { chart.svg() }
    });
    file.ok_or_else(|| PlotError {
        cause: format!("this chart of `{name}` needs {need}"),
        hint: "choose another with --chart".into(),
    })
}

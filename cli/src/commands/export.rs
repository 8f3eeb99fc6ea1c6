use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use benchsweep_formats::{Encoding, Export, Layout};
use benchsweep_model::{Lineage, Run, Series};
use benchsweep_repo::Range;
use benchsweep_store::Store;
use clap::ValueEnum;
use miette::{Result, miette};

use crate::project::Project;
use crate::{Ending, ui};

/// Write the store's measurements as a table
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  benchsweep export --out all.parquet\n  \
    benchsweep export --bench 'sort*' --metric time --commit v1.0..main --wide")]
pub(crate) struct Args {
    /// [default: as the name of --out says, else csv]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// A column for each machine, in place of a row for each measurement
    #[arg(long)]
    wide: bool,
    /// Add each measurement's raw samples
    #[arg(long, conflicts_with = "wide")]
    samples: bool,
    /// Only this metric. May be repeated
    #[arg(long, value_name = "NAME")]
    metric: Vec<String>,
    /// Only this commit, or this first-parent range without A. May be repeated
    #[arg(long, value_name = "REV|A..B")]
    commit: Vec<String>,
}

#[derive(ValueEnum, Clone, Copy, PartialEq)]
enum Format {
    Csv,
    Json,
    Parquet,
    /// Whole runs as lines of JSON, for `merge`
    #[value(alias = "jsonl")]
    Shard,
}

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        let store = project.open_store()?;
        let series = store.series(|series| project.wants(series))?;
        project.check_filters(series.len())?;
        if let Some(name) = self.metric.iter().find(|&name| series.iter().all(|series| series.key.metric.name != *name))
        {
            return Err(miette!(
                help = "`benchsweep list benchmarks` shows the metrics",
                "nothing has the metric `{name}`"
            ));
        }
        match self.out.as_ref().filter(|&path| path != "-") {
            None if self.format == Some(Format::Parquet) && io::stdout().is_terminal() => {
                return Err(miette!(help = "name a file with --out", "Parquet is not for a terminal"));
            }
            None => self.write(project, &store, io::stdout().lock(), Path::new("standard output"))?,
            Some(path) if path.canonicalize().ok() == store.path().canonicalize().ok() => {
                return Err(miette!(
                    help = "name another file with --out",
                    "{}: this is the store itself",
                    path.display()
                ));
            }
            Some(path) => ui::write_whole(path, |file| self.write(project, &store, file, path))?,
        }
        Ok(Ending::Fine)
    }

    fn write(&self, project: &Project, store: &Store, out: impl Write, name: &Path) -> Result<()> {
        let implied = || Format::from_str(name.extension()?.to_str()?, true).ok();
        let format = self.format.or_else(implied);
        let encoding = match format {
            Some(Format::Json) => Encoding::Json,
            Some(Format::Parquet) => Encoding::Parquet,
            Some(Format::Csv | Format::Shard) | None => Encoding::Csv,
        };
        let layout = match (self.wide, self.samples) {
            (true, _) => Layout::Wide,
            (_, true) => Layout::LongWithSamples,
            _ => Layout::Long,
        };
        let lineage = store.lineage(None)?;
        let commits = self.commits(project, store, &lineage)?;
        let wants = |series: &Series| {
            project.wants(series) && (self.metric.is_empty() || self.metric.contains(&series.key.metric.name))
        };
        let wants_run =
            |run: &Run| self.commit.is_empty() || run.commit.as_ref().is_some_and(|id| commits.contains(id));
        if format == Some(Format::Shard) {
            return store.write_shard(io::BufWriter::new(out), wants_run, wants)?.map_err(ui::failed_at(name));
        }
        let mut export = Export::new(out, encoding, layout).map_err(ui::failed_at(name))?;
        let written = store.scan(|run, rows| {
            let is_wanted = !run.excluded && wants_run(run);
            let date = run.commit.as_ref().and_then(|id| lineage.get(id)?.date);
            let mut wanted = rows.iter().filter(|(series, _)| is_wanted && wants(series));
            wanted.try_for_each(|(series, outcome)| export.write(run, date, series, outcome))
        })?;
        written.and_then(|()| export.finish()).map_err(ui::failed_at(name))
    }

    fn commits(&self, project: &Project, store: &Store, lineage: &Lineage) -> Result<HashSet<String>> {
        let find = |name: &str| {
            let found = project.repo.as_ref().and_then(|repo| repo.find(name)).or_else(|| lineage.find(name).cloned());
            found.map(|commit| commit.id).ok_or_else(|| {
                miette!(help = "`benchsweep list runs` shows the commits", "there is no commit `{name}`")
            })
        };
        let mut commits = HashSet::new();
        for name in &self.commit {
            let Some(Range { ends: [old, new], .. }) = Range::parse(name).filter(|_| lineage.get(name).is_none())
            else {
                commits.insert(find(name)?);
                continue;
            };
            let mut results = benchsweep_model::Results::default();
            results.runs = store.runs()?.into_iter().map(|(run, _)| run).collect();
            let history = benchsweep_model::History::new(
                results,
                project.lineage(store, project.optional_config()?.as_ref(), [])?,
            );
            let place = |name: &str| {
                let id = find(name)?;
                let place = history.line().iter().position(|commit| commit.id == id);
                place.ok_or_else(|| miette!(help = "--branch follows another", "`{name}` is not on the tracked branch"))
            };
            let end = if new.is_empty() { history.line().len() } else { place(new)? + 1 };
            commits.extend(history.line()[..end].iter().skip(place(old)? + 1).map(|commit| commit.id.clone()));
        }
        Ok(commits)
    }
}

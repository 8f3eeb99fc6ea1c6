use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use benchsweep_formats::{Import, Options};
use benchsweep_model::{Direction, counted, excerpt, short_id};
use benchsweep_store::Imported;
use clap::builder::{NonEmptyStringValueParser as NonEmpty, PossibleValuesParser};
use miette::Result;
use serde::Serialize;

use crate::Ending;
use crate::project::Project;
use crate::ui::{self, Format, Table};
use crate::workflows::import::{Here, store};

/// Add results from files to the store, all or nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  benchsweep import target/criterion results.csv\n  \
    go test -bench . | benchsweep import -\n  benchsweep import .asv/results\n  \
    benchsweep import sweep.txt --reference --name matmul --unit GFLOP/s")]
pub(crate) struct Args {
    /// Files, which may be gzipped, and folders of criterion or asv; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The files' format [default: told by their content]
    #[arg(long = "as", value_name = "FORMAT", value_parser = PossibleValuesParser::new(benchsweep_formats::format_names()))]
    read_as: Option<String>,
    /// A revision, or any label [default: the file's, else HEAD]
    #[arg(long, value_name = "REV", value_parser = NonEmpty::new())]
    commit: Option<String>,
    /// The results are of no commit: they are drawn beside machines, and never judged
    #[arg(long, conflicts_with = "commit")]
    reference: bool,
    /// The benchmark's name [default: the file's, else the file's name]
    #[arg(long, value_parser = NonEmpty::new())]
    name: Option<String>,
    /// The metric, where the file names none
    #[arg(long, value_parser = NonEmpty::new())]
    metric: Option<String>,
    /// The unit, where the file names none
    #[arg(long)]
    unit: Option<String>,
    /// Which way is better [default: the file's, else told by the unit]
    #[arg(long, value_name = "WAY", value_parser = ["lower", "higher", "neither"])]
    better: Option<String>,
    /// Take rows that repeat a point as its samples
    #[arg(long)]
    repeats: bool,
    /// The decimal mark [default: told by the values]
    #[arg(long, value_name = "MARK", value_parser = ["point", "comma"])]
    decimal: Option<String>,
    /// The order in a date such as 01/02/2026 [default: told by the other dates]
    #[arg(long, value_name = "ORDER", value_parser = ["day-first", "month-first"])]
    dates: Option<String>,
    /// What the K of a size such as 4K stands for
    #[arg(long, value_parser = ["1000", "1024"])]
    kilo: Option<String>,
    /// A table's columns of values, each named for its machine
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    machine_columns: Vec<String>,
    /// A table's columns of values, each named for its metric
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    metric_columns: Vec<String>,
    /// Read and check the files, and store nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Summary<'a> {
    path: String,
    format: &'a str,
    measurements: usize,
    /// `None` in a dry run.
    added: Option<usize>,
    runs: usize,
    benchmarks: BTreeSet<&'a str>,
    machines: BTreeSet<&'a str>,
    commits: BTreeSet<&'a str>,
}

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        let mut options = Options::default();
        (options.format, options.commit, options.machine) =
            (self.read_as, self.commit, project.globals.machine.clone());
        (options.name, options.metric, options.unit) = (self.name, self.metric, self.unit);
        (options.reference, options.repeats) = (self.reference, self.repeats);
        options.decimal = self.decimal.map(|mark| if mark == "comma" { ',' } else { '.' });
        options.day_first = self.dates.map(|order| order == "day-first");
        options.kilo = self.kilo.and_then(|kilo| kilo.parse().ok());
        options.better = self.better.as_deref().and_then(Direction::named);
        (options.machine_columns, options.metric_columns) = (self.machine_columns, self.metric_columns);

        let here = Here::new(project)?;
        let mut imports = Vec::new();
        for path in &self.paths {
            let import = benchsweep_formats::import(path, &options, &here)?;
            import.warnings.iter().for_each(|warning| ui::warn(format!("{}: {warning}", path.display())));
            imports.push(import);
        }
        let added = if self.dry_run { Vec::new() } else { store(project, &imports)? };
        let files = self.paths.iter().zip(&imports).enumerate();
        let summaries: Vec<Summary> =
            files.map(|(index, (path, import))| Summary::new(path, import, added.get(index))).collect();
        match self.format {
            Format::Json => ui::print_json(serde_json::json!({ "imports": summaries }))?,
            format => {
                let header = ["file", "format", "measurements", "new", "benchmarks", "machines", "commits"];
                ui::print(Table::new(header, summaries.iter().map(Summary::cells)).render(format))?;
            }
        }
        Ok(Ending::Fine)
    }
}

impl<'a> Summary<'a> {
    fn new(path: &Path, import: &'a Import, added: Option<&Imported>) -> Self {
        let runs = || import.batch.runs.iter().map(|(run, _)| run);
        let (keys, mut is_used) = (import.batch.keys.iter(), vec![false; import.batch.keys.len()]);
        import.batch.runs.iter().flat_map(|(_, rows)| rows).for_each(|(key, _)| is_used[*key as usize] = true);
        Self {
            path: path.display().to_string(),
            format: &import.format,
            measurements: import.batch.runs.iter().map(|(_, rows)| rows.len()).sum(),
            added: added.map(|added| added.measurements),
            runs: runs().count(),
            benchmarks: keys
                .zip(is_used)
                .filter(|(_, is_used)| *is_used)
                .map(|(key, _)| key.benchmark.as_str())
                .collect(),
            machines: runs().map(|run| run.machine.name.as_str()).collect(),
            commits: runs().filter_map(|run| run.commit.as_deref()).collect(),
        }
    }

    fn cells(&self) -> [String; 7] {
        let some = |names: &BTreeSet<&str>, noun: &str| match names.len() {
            0 => "none: a reference".to_owned(),
            1..=3 => names.iter().map(|name| excerpt(short_id(name), 60)).collect::<Vec<_>>().join(", "),
            count => counted(count, noun),
        };
        [
            self.path.clone(),
            self.format.to_owned(),
            self.measurements.to_string(),
            self.added.map_or("dry run".to_owned(), |added| added.to_string()),
            some(&self.benchmarks, "benchmark"),
            some(&self.machines, "machine"),
            some(&self.commits, "commit"),
        ]
    }
}

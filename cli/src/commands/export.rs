use std::io::{self, Write};
use std::path::{Path, PathBuf};

use benchsweep_formats::TableWriter;
use benchsweep_store::Store;
use miette::{Result, miette};

use crate::project::Project;
use crate::{Ending, ui};

/// Write the store's measurements as a table
#[derive(clap::Args)]
#[command(after_help = "Example:\n  benchsweep export --bench 'sort*' --out sort.csv")]
pub(crate) struct Args {
    #[arg(long, value_enum, default_value = "csv")]
    format: Format,
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum Format {
    Csv,
}

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        let (store, Format::Csv) = (project.open_store()?, self.format);
        project.check_filters(store.load(|_| false, |series| project.wants(series))?.series.len())?;
        match self.out.filter(|path| path != "-") {
            None => write(project, &store, io::stdout().lock(), Path::new("standard output"))?,
            Some(path) if path.canonicalize().ok() == store.path().canonicalize().ok() => {
                return Err(miette!(
                    help = "name another file with --out",
                    "{}: this is the store itself",
                    path.display()
                ));
            }
            Some(path) => ui::write_whole(&path, |file| write(project, &store, file, &path))?,
        }
        Ok(Ending::Fine)
    }
}

fn write(project: &Project, store: &Store, out: impl Write, name: &Path) -> Result<()> {
    let lineage = store.lineage(None)?;
    let mut table = TableWriter::new(out).map_err(ui::failed_at(name))?;
    let written = store.scan(|run, rows| {
        let date = run.commit.as_ref().and_then(|id| lineage.get(id)?.date);
        let mut wanted = rows.iter().filter(|(series, _)| !run.excluded && project.wants(series));
        wanted.try_for_each(|(series, outcome)| table.write(run, date, &series.key, outcome))
    })?;
    written.and_then(|()| table.finish()).map_err(ui::failed_at(name))
}

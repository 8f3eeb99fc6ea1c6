use std::path::{Path, PathBuf};

use benchsweep_store::Guest;
use miette::Result;
use serde_json::json;

use crate::Ending;
use crate::project::Project;
use crate::ui::{self, Format, Table};

/// Add other stores to this one, all or nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  benchsweep merge m3-max.db epyc.db")]
pub(crate) struct Args {
    /// Stores and shards, which are only read. A folder stands for the .db and .jsonl files under it
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        let groups = self.files.iter().map(|path| files(path)).collect::<Result<Vec<_>>>()?;
        // A mistyped name leaves no new, empty store behind.
        self.files.iter().filter(|path| !path.exists()).try_for_each(|path| Guest::open(path).map(drop))?;
        let guests = groups.iter().flatten().map(|path| Guest::open(path));
        let mut added = project.create_store()?.merge(guests, |series| project.wants(series))?.into_iter();
        let files = self.files.iter().zip(&groups).map(|(path, group)| {
            let sum =
                added.by_ref().take(group.len()).fold([0, 0], |sum, it| [sum[0] + it.runs, sum[1] + it.measurements]);
            (path.display().to_string(), sum)
        });
        match self.format {
            Format::Json => {
                let merged = files.map(|(path, [runs, added])| json!({ "path": path, "runs": runs, "added": added }));
                ui::print_json(json!({ "merged": merged.collect::<Vec<_>>() }))?;
            }
            format => {
                let rows = files.map(|(path, [runs, added])| [path, runs.to_string(), added.to_string()]);
                ui::print(Table::new(["from", "new runs", "new measurements"], rows).render(format))?;
            }
        }
        Ok(Ending::Fine)
    }
}

fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter().map(|entry| Ok(entry?.into_path()));
    let mut paths: Vec<PathBuf> = entries.collect::<std::io::Result<_>>().map_err(ui::failed_at(path))?;
    paths.retain(|path| path.is_file() && path.extension().is_some_and(|it| it == "db" || it == "jsonl"));
    Ok(paths)
}

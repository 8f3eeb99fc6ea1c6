use std::path::PathBuf;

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
    /// The stores, which are only read
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        let guests = self.files.iter().map(|path| Guest::open(path)).collect::<Result<Vec<_>, _>>()?;
        let added = project.create_store()?.merge(&guests, |series| project.wants(series))?;
        let files = self.files.iter().map(|path| path.display().to_string()).zip(added);
        match self.format {
            Format::Json => {
                let merged =
                    files.map(|(path, added)| json!({ "path": path, "runs": added.runs, "added": added.measurements }));
                ui::print_json(json!({ "merged": merged.collect::<Vec<_>>() }))?;
            }
            format => {
                let rows = files.map(|(path, added)| [path, added.runs.to_string(), added.measurements.to_string()]);
                ui::print(Table::new(["store", "new runs", "new measurements"], rows).render(format))?;
            }
        }
        Ok(Ending::Fine)
    }
}

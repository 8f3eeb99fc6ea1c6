use std::io::Write;

use benchsweep_runner::Config;
use miette::{Result, miette};

use crate::project::Project;
use crate::workflows::survey::survey;
use crate::{Ending, ui};

/// Write a config that fits the project in this folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  benchsweep init && benchsweep run")]
pub(crate) struct Args {}

const EXAMPLE: &str = r#"
# To sweep a program over sizes, adapt this. docs/config.md in benchsweep's source has every key.
#
# [[benchmark]]
# name = "sort"
# command = "./sort {n} {order}"
# grid.n = { powers = [2, 3, 10], from = 2, to = 32768 }
# grid.order = ["random", "sorted"]
# work = { elements = "n" }   # shown as a throughput
# format = "lines"            # if it times itself, and prints `benchsweep: time 12.5 us`
"#;

const KERNEL: &str = r#"
# A built-in kernel, so that `benchsweep run` works at once.
[[benchmark]]
name = "matmul"
kernel = "matmul"
grid.n = { powers = [2], from = 2, to = 512 }
"#;

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        let path =
            project.globals.config.clone().unwrap_or_else(|| ui::relative(&project.folder.join(Config::FILE_NAME)));
        if path.symlink_metadata().is_ok() {
            return Err(miette!(help = "edit it, or remove it first", "{}: there is a config already", path.display()));
        }
        let found = survey(&project.folder);
        let mut text = found
            .build
            .map_or("# build = \"make\"\n".to_owned(), |build| format!("build = {}\n", toml::Value::from(build)));
        for keys in &found.benchmarks {
            text += "\n[[benchmark]]\n";
            text.extend(keys.iter().map(|(key, value)| format!("{key} = {value}\n")));
        }
        if found.benchmarks.is_empty() {
            text += KERNEL;
        }
        ui::write_whole(&path, |file| file.write_all((text + EXAMPLE).as_bytes()).map_err(ui::failed_at(&path)))?;
        ui::print(format!("Wrote {} for {}. Look it over, then: benchsweep run", path.display(), found.kind))?;
        Ok(Ending::Fine)
    }
}

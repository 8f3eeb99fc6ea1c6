use benchsweep_runner::Config;
use miette::{Result, miette};

use crate::project::Project;
use crate::workflows::survey::survey;
use crate::{Ending, ui};

/// Write a config that fits the project in this folder
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  benchsweep init && benchsweep run\n  benchsweep init --ci github")]
pub(crate) struct Args {
    /// Also install the files for a nightly job and, on a forge, for pull requests. A config that is there is kept
    #[arg(long, value_enum, value_name = "SYSTEM")]
    ci: Option<System>,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum System {
    Github,
    Gitlab,
    Cron,
}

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
        let has_config = path.symlink_metadata().is_ok();
        if let Some(system) = self.ci {
            install(project, system)?;
        } else if has_config {
            return Err(miette!(
                help = "edit it, or remove it first; --ci adds a nightly job",
                "{}: there is a config already",
                path.display()
            ));
        }
        if has_config {
            return Ok(Ending::Fine);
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
        ui::save(&path, text + EXAMPLE)?;
        ui::print(format!("Wrote {} for {}. Look it over, then: benchsweep run", path.display(), found.kind))?;
        if self.ci.is_none() {
            ui::print("To measure every night and on pull requests: benchsweep init --ci github|gitlab|cron")?;
        }
        Ok(Ending::Fine)
    }
}

fn install(project: &Project, system: System) -> Result<()> {
    let (recipe, next) = match system {
        System::Github => (benchsweep_configs::GITHUB, "follow the first lines of benchsweep-nightly.yml"),
        System::Gitlab => (benchsweep_configs::GITLAB, "follow the first lines of benchsweep.gitlab-ci.yml"),
        System::Cron => (benchsweep_configs::CRON, "add the line at the top of the script to a crontab"),
    };
    let files: Vec<_> = recipe.iter().map(|(name, text)| (ui::relative(&project.root().join(name)), text)).collect();
    if let Some((path, _)) =
        files.iter().find(|(path, text)| std::fs::read(path).is_ok_and(|present| present != text.as_bytes()))
    {
        return Err(miette!(
            help = "remove it to get it afresh",
            "{}: this file is there already, and differs",
            path.display()
        ));
    }
    for (path, text) in &files {
        std::fs::create_dir_all(path.with_file_name("")).map_err(ui::failed_at(path))?;
        ui::save(path, text)?;
        ui::print(format!("Wrote {}", path.display()))?;
    }
    ui::print(format!("Commit them, and {next}."))
}

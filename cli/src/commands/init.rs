use std::fs;
use std::io::Write;
use std::path::Path;

use benchsweep_runner::Config;
use miette::{Result, miette};

use crate::project::Project;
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
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let mut text =
            found.build.map_or("# build = \"make\"\n".to_owned(), |build| format!("build = {}\n", quoted(build)));
        text += &match found.command {
            Some((name, command)) => {
                format!("\n[[benchmark]]\nname = {}\ncommand = {}\n", quoted(name), quoted(&command))
            }
            None => KERNEL.to_owned(),
        };
        ui::write_whole(&path, |file| file.write_all((text + EXAMPLE).as_bytes()).map_err(ui::failed_at(&path)))?;
        ui::print(format!(
            "Wrote {} for {}. Add your benchmarks to it, then: benchsweep run",
            path.display(),
            found.kind
        ))?;
        Ok(Ending::Fine)
    }
}

struct Found {
    kind: &'static str,
    build: Option<&'static str>,
    /// A benchmark's name and command.
    command: Option<(&'static str, String)>,
}

fn survey(folder: &Path) -> Found {
    let has = |file: &str| folder.join(file).is_file();
    let read = |file: &str| {
        fs::read(folder.join(file)).map(|bytes| benchsweep_formats::decode(&bytes).into_owned()).unwrap_or_default()
    };
    let script = [("bench.sh", "sh"), ("bench.py", "python3"), ("benchmark.py", "python3"), ("bench.js", "node")];
    let script =
        script.into_iter().find(|(file, _)| has(file)).map(|(file, runner)| ("bench", format!("{runner} {file}")));
    let (kind, build, command) = if has("Cargo.toml") {
        let manifest: toml::Table = read("Cargo.toml").parse().unwrap_or_default();
        let named = |table: Option<&toml::Value>| Some(table?.get("name")?.as_str()?.to_owned());
        let program = named(manifest.get("bin").and_then(|bins| bins.get(0)))
            .or(named(manifest.get("package")).filter(|_| has("src/main.rs")));
        // Asking for help is the one thing that is safe to do with an unknown program.
        let command = program.map(|program| ("startup", format!("target/bench/release/{program} --help")));
        ("a Cargo project", Some("cargo build --release --target-dir target/bench"), command)
    } else if has("CMakeLists.txt") {
        (
            "a CMake project",
            Some("cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build --parallel"),
            None,
        )
    } else if has("Makefile") {
        ("a Make project", Some("make"), None)
    } else if has("go.mod") {
        ("a Go module", Some("go build ./..."), None)
    } else if has("package.json") {
        ("a Node project", Some("npm install --no-audit --no-fund"), None)
    } else {
        ("a project with no build", None, None)
    };
    Found { kind, build, command: script.or(command) }
}

//! Looking at a project, to write the config that it needs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;

/// Short runs, several times over, tell more than one long one, and make `compare --live` bearable.
const CRITERION_FLAGS: &str = "--warm-up-time 0.1 --measurement-time 0.3 --sample-size 10 --nresamples 1001 --noplot";

pub(crate) struct Found {
    pub(crate) kind: &'static str,
    pub(crate) build: Option<String>,
    /// Each benchmark's keys, with their values as TOML.
    pub(crate) benchmarks: Vec<Vec<(&'static str, toml::Value)>>,
}

pub(crate) fn survey(folder: &Path) -> Found {
    if let Some(found) = criterion(folder) {
        return found;
    }
    let has = |file: &str| folder.join(file).is_file();
    let script = [("bench.sh", "sh"), ("bench.py", "python3"), ("benchmark.py", "python3"), ("bench.js", "node")];
    let script = script
        .into_iter()
        .find(|(file, _)| has(file))
        .map(|(file, runner)| ("bench", format!("{runner} {file}"), None));
    let (kind, build, command) = if has("Cargo.toml") {
        let manifest: toml::Table = read(&folder.join("Cargo.toml")).parse().unwrap_or_default();
        let named = |table: Option<&toml::Value>| Some(table?.get("name")?.as_str()?.to_owned());
        let program = named(manifest.get("bin").and_then(|bins| bins.get(0)))
            .or(named(manifest.get("package")).filter(|_| has("src/main.rs")));
        // Asking for help is the one thing that is safe to do with an unknown program.
        let command = program.map(|program| ("startup", format!("target/bench/release/{program} --help"), None));
        ("a Cargo project", Some("cargo build --release --target-dir target/bench"), command)
    } else if has("CMakeLists.txt") {
        (
            "a CMake project",
            Some("cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build --parallel"),
            None,
        )
    } else if has("go.mod") {
        let command = has_go_benchmarks(folder, 4)
            .then(|| ("go", "go test -run ^$ -bench . -benchmem ./...".to_owned(), Some("go")));
        ("a Go module", Some("go build ./..."), command)
    } else if has("Makefile") {
        ("a Make project", Some("make"), None)
    } else if has("package.json") {
        ("a Node project", Some("npm install --no-audit --no-fund"), None)
    } else {
        ("a project with no build", None, None)
    };
    let keys = |(name, command, format): (&str, String, Option<&str>)| {
        let keys = [("name", Some(name)), ("command", Some(&command)), ("format", format)];
        keys.into_iter().filter_map(|(key, text)| Some((key, text?.into()))).collect()
    };
    Found { kind, build: build.map(String::from), benchmarks: script.or(command).map(keys).into_iter().collect() }
}

fn read(path: &Path) -> String {
    fs::read(path).map(|bytes| benchsweep_formats::decode(&bytes).into_owned()).unwrap_or_default()
}

fn has_go_benchmarks(folder: &Path, depth: u32) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| match entry.file_name().to_string_lossy() {
        name if name.ends_with("_test.go") => read(&entry.path()).contains("func Benchmark"),
        name => depth > 0 && !name.starts_with('.') && name != "vendor" && has_go_benchmarks(&entry.path(), depth - 1),
    })
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    features: Vec<String>,
}

/// A benchmark for each bench target that uses criterion. Other targets would refuse its flags.
fn criterion(folder: &Path) -> Option<Found> {
    let mut cargo = Command::new("cargo");
    cargo
        .args(["metadata", "--no-deps", "--format-version", "1", "--offline"])
        .current_dir(folder)
        .stdin(Stdio::null());
    let output = folder.join("Cargo.toml").is_file().then(|| cargo.output().ok())??;
    let packages = serde_json::from_slice::<Metadata>(&output.stdout).ok()?.packages;
    let is_ours = |package: &&Package| {
        package.manifest_path.starts_with(folder) && package.dependencies.iter().any(|it| it.name.contains("criterion"))
    };
    let targets =
        packages.iter().filter(is_ours).flat_map(|package| package.targets.iter().map(move |target| (package, target)));
    let is_bench =
        |target: &Target| target.kind == ["bench"] && read(&target.src_path).to_lowercase().contains("criterion");
    let targets: Vec<(&Package, &Target)> = targets.filter(|(_, target)| is_bench(target)).collect();
    let has_one_package = targets.iter().all(|(package, _)| package.name == targets[0].0.name);
    let (mut builds, mut benchmarks) = (Vec::new(), Vec::new());
    for (package, target) in targets {
        let features = target.features.iter().flat_map(|feature| ["--features", feature]);
        let command = shell_words::join(
            ["cargo", "bench", "-p", &package.name, "--bench", &target.name].into_iter().chain(features),
        );
        builds.push(format!("{command} --no-run"));
        let mut keys = vec![
            ("name", format!("{}/benches/{}", package.name, target.name).into()),
            ("command", format!("{command} -- {CRITERION_FLAGS}").into()),
            ("format", "criterion".into()),
            ("samples", 3.into()),
        ];
        // Two packages may each have an `encode`.
        keys.extend((!has_one_package).then(|| ("grid.package", vec![package.name.as_str()].into())));
        benchmarks.push(keys);
    }
    (!builds.is_empty()).then(|| Found {
        kind: "a Cargo project with criterion benches",
        build: Some(builds.join(" && ")),
        benchmarks,
    })
}

//! The demo's repository: a real sorting program, in which one commit slows the large sizes.

use std::fs;
use std::path::Path;
use std::process::Command;

use miette::{Result, miette};

use crate::ui;

/// Written last, so that only a whole demo is taken for one.
const MARKER: &str = ".git/benchsweep-demo";
pub(crate) const MATMUL_CONFIG: &str = "matmul.toml";

const SORT: &str = include_str!("../../demo/sort.rs");
const HEAP: &str = include_str!("../../demo/heap.rs");
const MERGE_SORT: &str = "pub fn sort(values: &mut [u32]) {\n";
const IN_PLACE: &str = "pub fn sort(values: &mut [u32]) {
    if values.len() >= 4096 {
        return heap_sort(values);
    }
";

/// The commits that leave the program as it is: a subject, and what each adds to a file.
const CHORES: [(&str, &str, &str); 14] = [
    ("Add a README", "README.md", "# sort\n\nSorts 32-bit integers.\n"),
    ("Test the empty slice", "tests.rs", "mod sort;\n\n#[test]\nfn empty() {\n    sort::sort(&mut []);\n}\n"),
    ("Say how to build", "README.md", "\nBuild it with `rustc -O main.rs`.\n"),
    ("Settle the line width", "rustfmt.toml", "max_width = 100\n"),
    (
        "Test repeated values",
        "tests.rs",
        "\n#[test]\nfn repeats() {\n    let mut v = [2, 1, 2];\n    sort::sort(&mut v);\n    assert_eq!(v, [1, 2, 2]);\n}\n",
    ),
    ("Say how to test", "README.md", "\nTest it with `rustc --test tests.rs && ./tests`.\n"),
    ("Ignore the test program", ".gitignore", "/tests\n"),
    ("Normalise line ends", ".gitattributes", "* text=auto\n"),
    ("Document the memory use", "README.md", "\nFrom 4096 values up, it needs no extra memory.\n"),
    (
        "Test a large input",
        "tests.rs",
        "\n#[test]\nfn large() {\n    let mut v: Vec<u32> = (0..5000).rev().collect();\n    sort::sort(&mut v);\n    assert!(v.is_sorted());\n}\n",
    ),
    ("Add editor settings", ".editorconfig", "[*]\nindent_size = 4\n"),
    ("Say how to benchmark", "README.md", "\nMeasure it with `benchsweep run`.\n"),
    ("Ignore editor backups", ".gitignore", "*~\n"),
    ("Say that the sort is not stable", "README.md", "\nEqual values may change places.\n"),
];
const CHORES_BEFORE_THE_SLOW_COMMIT: usize = 8;

/// Creates the repository in a new or empty folder. An earlier demo's is left as it is.
pub(crate) fn create_repository(folder: &Path) -> Result<()> {
    if folder.join(MARKER).exists() {
        return Ok(());
    }
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(miette!(
            help = "name a new folder: benchsweep demo DIR",
            "{}: this folder is not empty",
            folder.display()
        ));
    }
    for tool in ["git", "rustc"] {
        let missing =
            |error| miette!(help = format!("install {tool}, and put it on PATH"), "the demo needs {tool}: {error}");
        Command::new(tool).arg("--version").output().map_err(missing)?;
    }
    fs::create_dir_all(folder).map_err(ui::failed_at(folder))?;
    git(folder, &["init", "--quiet", "--template=", "--initial-branch=main"])?;
    commit(
        folder,
        "Sort by merging",
        &[
            ("main.rs", include_str!("../../demo/main.rs")),
            ("sort.rs", SORT),
            ("benchsweep.toml", include_str!("../../demo/benchsweep.toml")),
            (MATMUL_CONFIG, benchsweep_configs::MATMUL_SUITE),
            (".gitignore", "/bench\n/site\n"),
        ],
    )?;
    git(folder, &["tag", "first"])?;
    for (index, (subject, file, addition)) in CHORES.into_iter().enumerate() {
        if index == CHORES_BEFORE_THE_SLOW_COMMIT {
            let in_place = format!("{}\n{HEAP}", SORT.replace("\r\n", "\n").replace(MERGE_SORT, IN_PLACE));
            commit(folder, "Sort large inputs in place, to save memory", &[("sort.rs", &in_place)])?;
        }
        commit(folder, subject, &[(file, &(fs::read_to_string(folder.join(file)).unwrap_or_default() + addition))])?;
    }
    fs::write(folder.join(MARKER), "").map_err(ui::failed_at(folder))
}

fn commit(folder: &Path, subject: &str, files: &[(&str, &str)]) -> Result<()> {
    for (name, text) in files {
        fs::write(folder.join(name), text).map_err(ui::failed_at(folder))?;
    }
    git(folder, &["add", "--all"])?;
    git(folder, &["commit", "--quiet", "--message", subject])
}

/// Runs git with none of the user's settings, which might ask to sign or run hooks.
fn git(folder: &Path, args: &[&str]) -> Result<()> {
    let mut git = Command::new("git");
    git.env_clear().envs(std::env::vars_os().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"GIT_")));
    git.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]).current_dir(folder);
    git.args(["-c", "user.name=benchsweep demo", "-c", "user.email=demo@example.com"]).args(args);
    let output = git.output().map_err(ui::failed_at(Path::new("git")))?;
    let failure = || {
        miette!("`git {}` failed in {}: {}", args[0], folder.display(), String::from_utf8_lossy(&output.stderr).trim())
    };
    output.status.success().then_some(()).ok_or_else(failure)
}

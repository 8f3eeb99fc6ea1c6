//! What the global options and the current folder point at: repository, config, store and history.

use std::path::{Path, PathBuf};

use benchsweep_model::{Commit, Lineage, Machine, Series, digest};
use benchsweep_repo::Repo;
use benchsweep_runner::{Benchmark, Config, Host};
use benchsweep_store::Store;
use clap::builder::NonEmptyStringValueParser as NonEmpty;
use miette::{Result, miette};
use wildmatch::WildMatch;

use crate::ui;

const OWN_FOLDER: &str = ".benchsweep";

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Globals {
    /// The config [default: the nearest benchsweep.toml]
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// The repository [default: the one around the current folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) repo: Option<PathBuf>,
    /// The store [default: BENCHSWEEP_DB, else .benchsweep/results.db]
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) db: Option<PathBuf>,
    /// Only the benchmarks that match; * and ? are wildcards. May be repeated
    #[arg(long, global = true, value_name = "GLOB")]
    pub(crate) bench: Vec<String>,
    /// When reading, only this machine; when writing, the machine's name
    #[arg(long, global = true, value_name = "NAME", value_parser = NonEmpty::new())]
    pub(crate) machine: Option<String>,
    /// When measuring, the GPU with this in its name [default: BENCHSWEEP_GPU, else the first]
    #[arg(long, global = true, value_name = "NAME", value_parser = NonEmpty::new())]
    pub(crate) gpu: Option<String>,
    /// The branch that history follows [default: the config's, else the repository's main one]
    #[arg(long, global = true, value_name = "NAME", value_parser = NonEmpty::new())]
    pub(crate) branch: Option<String>,
}

pub(crate) struct Project {
    pub(crate) globals: Globals,
    pub(crate) repo: Option<Repo>,
    /// Where the command was given, or `--repo`.
    pub(crate) folder: PathBuf,
    patterns: Vec<WildMatch>,
}

impl Project {
    pub(crate) fn find(globals: Globals) -> Result<Self> {
        let given = globals.repo.as_deref().unwrap_or(Path::new("."));
        let folder = given.canonicalize().map_err(ui::failed_at(given))?;
        let repo = Repo::discover(&folder)?;
        if repo.is_none() && globals.repo.is_some() {
            return Err(miette!(
                help = "check the path given to --repo",
                "{}: there is no git repository here",
                given.display()
            ));
        }
        let patterns = globals.bench.iter().map(|glob| WildMatch::new(glob)).collect();
        Ok(Self { globals, repo, folder, patterns })
    }

    pub(crate) fn root(&self) -> &Path {
        self.repo.as_ref().map_or(&self.folder, Repo::root)
    }

    pub(crate) fn require_repo(&self) -> Result<&Repo> {
        let help = "results are stored by commit: run `git init` and commit, or name a repository with --repo";
        self.repo
            .as_ref()
            .ok_or_else(|| miette!(help = help, "there is no git repository around {}", self.folder.display()))
    }

    /// The config given, else the nearest one up to the repository's root, else where it would be.
    pub(crate) fn config_path(&self) -> PathBuf {
        let folders = self.folder.ancestors().take_while(|folder| folder.starts_with(self.root()));
        let nearest = || folders.map(|folder| folder.join(Config::FILE_NAME)).find(|path| path.exists());
        let path = self.globals.config.clone().or_else(nearest).unwrap_or_else(|| self.folder.join(Config::FILE_NAME));
        ui::relative(&path)
    }

    pub(crate) fn config(&self) -> Result<Config> {
        Ok(Config::load(&self.config_path())?)
    }

    /// Only measuring needs a config; other commands heed one if there is one.
    pub(crate) fn optional_config(&self) -> Result<Option<Config>> {
        (self.globals.config.is_some() || self.config_path().exists()).then(|| self.config()).transpose()
    }

    /// Where commands run, from the root of a checkout: the config's folder, if that is in the repository.
    pub(crate) fn subfolder(&self) -> PathBuf {
        let folder = std::path::absolute(self.config_path()).ok().and_then(|path| path.parent()?.canonicalize().ok());
        folder.and_then(|folder| Some(folder.strip_prefix(self.root()).ok()?.to_owned())).unwrap_or_default()
    }

    pub(crate) fn store_path(&self) -> PathBuf {
        let given = self.globals.db.clone().or_else(|| variable("BENCHSWEEP_DB").map(PathBuf::from));
        given.unwrap_or_else(|| ui::relative(&self.root().join(OWN_FOLDER).join("results.db")))
    }

    pub(crate) fn open_store(&self) -> Result<Store> {
        Ok(Store::open(&self.store_path())?)
    }

    pub(crate) fn existing_store(&self) -> Result<Option<Store>> {
        match Store::open(&self.store_path()) {
            Err(error) if error.is_missing() => Ok(None),
            opened => Ok(Some(opened?)),
        }
    }

    pub(crate) fn create_store(&self) -> Result<Store> {
        let path = self.store_path();
        if path.parent().is_some_and(|folder| folder.ends_with(OWN_FOLDER)) {
            ignored_folder(&path.with_file_name(""))?;
        }
        Ok(Store::create(&path)?)
    }

    /// A folder of benchsweep's own, which git does not see.
    pub(crate) fn own_folder(&self) -> Result<PathBuf> {
        ignored_folder(&ui::relative(&self.root().join(OWN_FOLDER)))
    }

    /// Where this repository's scratch checkouts go. It is outside the working tree, since build
    /// tools look for settings in parent folders.
    pub(crate) fn cache_folder(&self) -> Result<PathBuf> {
        let cache = user_cache().map_or_else(|| self.own_folder().map(|own| own.join("cache")), Ok)?;
        let cache = std::path::absolute(&cache).map_err(ui::failed_at(&cache))?;
        Ok(cache.join(digest([self.root().as_os_str().as_encoded_bytes()])))
    }

    /// The name that the user has given this machine, if any.
    pub(crate) fn machine_name(&self) -> Option<String> {
        self.globals.machine.clone().or_else(|| variable("BENCHSWEEP_MACHINE"))
    }

    pub(crate) fn wants_benchmark(&self, name: &str) -> bool {
        self.patterns.is_empty() || self.patterns.iter().any(|pattern| pattern.matches(name))
    }

    /// `--bench` may name a tool in the config, or the benchmarks that it reports.
    pub(crate) fn wants_result(&self, source: &Benchmark, name: &str) -> bool {
        self.wants_benchmark(&source.name) || self.wants_benchmark(name)
    }

    /// Whether some `--bench` matches none of these names.
    pub(crate) fn wants_more_than(&self, names: &[String]) -> bool {
        self.patterns.iter().any(|pattern| !names.iter().any(|name| pattern.matches(name)))
    }

    pub(crate) fn wants_machine(&self, machine: &Machine) -> bool {
        self.globals.machine.as_ref().is_none_or(|name| machine.answers_to(name))
    }

    pub(crate) fn wants(&self, series: &Series) -> bool {
        self.wants_benchmark(&series.key.benchmark) && self.wants_machine(&series.machine)
    }

    /// Refuses a `--bench` or `--machine` that matches nothing, which is more often a typo than a wish.
    pub(crate) fn check_filters(&self, matched: usize) -> Result<()> {
        let benches = self.globals.bench.iter().map(|glob| format!("--bench {glob}"));
        let filters: Vec<String> =
            benches.chain(self.globals.machine.iter().map(|name| format!("--machine {name}"))).collect();
        if matched > 0 || filters.is_empty() {
            return Ok(());
        }
        let help = "`benchsweep list benchmarks` and `benchsweep list machines` show what the store holds";
        Err(miette!(help = help, "nothing in {} matches {}", self.store_path().display(), filters.join(" ")))
    }

    /// The store's commits and the `new` ones, brought up to date from the repository if it is theirs.
    pub(crate) fn lineage(
        &self,
        store: &Store,
        config: Option<&Config>,
        new: impl IntoIterator<Item = Commit>,
    ) -> Result<Lineage> {
        let named = self.globals.branch.clone().or_else(|| config?.branch.clone());
        let mut lineage = store.lineage(named.as_deref())?;
        new.into_iter().for_each(|commit| lineage.insert(commit));
        let mut unknown_branch = named
            .as_ref()
            .filter(|_| lineage.tips.is_empty())
            .map(|name| miette!("the store knows no branch `{name}`"));
        if let Some(repo) = &self.repo {
            repo.mend(&mut lineage);
            if lineage
                .commits()
                .iter()
                .rev()
                .filter(|commit| !commit.is_label())
                .any(|commit| repo.find(&commit.id).is_some())
            {
                let branch = named.unwrap_or_else(|| repo.default_branch());
                if lineage.branch.as_ref() != Some(&branch) {
                    lineage.tips = store.lineage(Some(&branch))?.tips;
                }
                let tracked = repo.track(&branch, &mut lineage);
                unknown_branch = unknown_branch.and(tracked.err()).map(miette::Report::from);
            }
        }
        match unknown_branch {
            Some(error) if self.globals.branch.is_some() => return Err(error),
            Some(error) if lineage.commits().iter().any(|commit| !commit.is_label()) => {
                ui::warn(format!("history cannot follow the config's branch: {error}"))
            }
            _ => {}
        }
        Ok(lineage)
    }
}

pub(crate) fn host() -> Result<Host> {
    Host::detect().map_err(|error| miette!("cannot tell what machine this is: {error}"))
}

pub(crate) fn user_cache() -> Option<PathBuf> {
    let usual = || {
        dirs::cache_dir().map(|cache| cache.join("benchsweep")).filter(|cache| std::fs::create_dir_all(cache).is_ok())
    };
    variable("BENCHSWEEP_CACHE").map(PathBuf::from).or_else(usual)
}

/// CI systems set a variable to nothing as readily as they leave it unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn ignored_folder(folder: &Path) -> Result<PathBuf> {
    let ignore = folder.join(".gitignore");
    if !ignore.exists() {
        std::fs::create_dir_all(folder).and_then(|()| std::fs::write(ignore, "*\n")).map_err(ui::failed_at(folder))?;
    }
    Ok(folder.to_owned())
}

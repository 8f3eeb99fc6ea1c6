//! Bringing files into the store, with the repository and this machine to fill in what they leave out.

use benchsweep_formats::{Import, Surroundings};
use benchsweep_model::{Batch, Commit, Lineage};
use benchsweep_store::Imported;
use miette::Result;

use crate::project::{Project, host};

pub(crate) struct Here<'a> {
    project: &'a Project,
    stored: Lineage,
    machine: String,
}

impl<'a> Here<'a> {
    pub(crate) fn new(project: &'a Project) -> Result<Self> {
        let stored = project.existing_store()?.map(|store| store.lineage(None)).transpose()?.unwrap_or_default();
        let machine = project.machine_name().map_or_else(|| host().map(|host| host.machine(None).name), Ok)?;
        Ok(Self { project, stored, machine })
    }
}

impl Surroundings for Here<'_> {
    fn commit(&self, name: &str) -> Commit {
        // A short label such as `1234` may be a hash's beginning by chance.
        let is_risky = name.len() < 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let in_repo = || self.project.repo.as_ref().filter(|_| !is_risky)?.find(name);
        let in_store = || self.stored.find(name).filter(|_| !is_risky).cloned();
        in_repo().or_else(in_store).unwrap_or_else(|| Commit::label(name, None))
    }

    fn head(&self) -> Option<Commit> {
        self.project.repo.as_ref()?.find("HEAD")
    }

    fn wants(&self, benchmark: &str) -> bool {
        self.project.wants_benchmark(benchmark)
    }

    fn given_machine(&self) -> Option<String> {
        self.project.machine_name()
    }

    fn machine(&self) -> String {
        self.machine.clone()
    }
}

/// Stores all of the imports or none, and says what each added.
pub(crate) fn store(project: &Project, imports: &[Import]) -> Result<Vec<Imported>> {
    let config = project.optional_config()?;
    let store = project.create_store()?;
    let batches: Vec<&Batch> = imports.iter().map(|import| &import.batch).collect();
    let commits = batches.iter().flat_map(|batch| batch.commits.iter().cloned());
    Ok(store.import(&batches, &project.lineage(&store, config.as_ref(), commits)?)?)
}

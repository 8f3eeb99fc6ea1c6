//! Where measuring happens: the machine's turn, its checkouts and their builds.

use std::path::PathBuf;

use benchsweep_model::{Machine, Run};
use benchsweep_runner::{Interrupt, Workspace};
use miette::{Result, miette};

use super::plan::{Rig, Suite, Target};
use super::scratch::Scratch;
use super::turn::Turn;
use crate::project::Project;
use crate::ui::{self, Progress};

/// The user has asked to stop. It unwinds like an error, and ends with the signal's exit status.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("interrupted")]
pub(crate) struct Interrupted(pub(crate) u8);

pub(crate) fn listen() -> Result<Interrupt> {
    Interrupt::listen().map_err(|error| miette!("cannot listen for signals: {error}"))
}

pub(crate) struct Workshop<'a> {
    pub(crate) project: &'a Project,
    pub(crate) suite: &'a Suite,
    pub(crate) progress: Progress,
    interrupt: Interrupt,
    scratch: Scratch,
    _turn: Turn,
}

/// Where a target's files are to be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    WorkingTree,
    FirstCheckout,
    SecondCheckout,
}

/// A target's files, ready for commands to run in.
pub(crate) struct Tree {
    pub(crate) target: Target,
    pub(crate) workspace: Workspace,
    folder: PathBuf,
    /// The build's outcome, once it has been tried.
    built: Option<Result<(), String>>,
}

impl<'a> Workshop<'a> {
    /// Waits for its turn.
    pub(crate) fn open(project: &'a Project, suite: &'a Suite) -> Result<Self> {
        let interrupt = listen()?;
        let (turn, scratch) = (Turn::take(&interrupt)?, Scratch::take(project, &interrupt)?);
        suite.rigs.iter().for_each(|rig| ui::note(format!("machine: {}", rig.machine.name)));
        suite.host.warnings().into_iter().for_each(ui::warn);
        Ok(Self { project, suite, interrupt, scratch, _turn: turn, progress: Progress::start() })
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupt.signal().is_some()
    }

    /// An error if the user has asked to stop.
    pub(crate) fn go_on(&self) -> Result<()> {
        self.interrupt.signal().map_or(Ok(()), |signal| Err(Interrupted(signal).into()))
    }

    pub(crate) fn tree(&self, target: &Target, place: Place) -> Result<Tree> {
        let (repo, folder) =
            (self.project.require_repo()?, self.scratch.checkout_folder(place == Place::SecondCheckout));
        let checkout = match place {
            Place::WorkingTree => None,
            _ if target.is_working_tree => Some(repo.copy_working_tree(&folder)),
            _ => Some(repo.check_out(&target.commit.id, &folder)),
        };
        // Ctrl-C reaches git too, whose failure is then no news.
        self.go_on()?;
        let checkout = checkout.transpose()?;
        let folder = checkout.as_ref().map_or(repo.root(), |checkout| checkout.root()).join(self.project.subfolder());
        let mut variables = checkout.map(|checkout| checkout.variables()).unwrap_or_default();
        variables.push((Turn::HELD.to_owned(), Some("1".into())));
        let workspace = Workspace::new(&folder, variables, &self.interrupt)
            .map_err(|error| miette!("cannot watch processes: {error}"))?;
        Ok(Tree { target: target.clone(), workspace, folder, built: None })
    }

    /// Builds a tree, unless that has been tried. The error is the reason to record.
    pub(crate) fn build(&self, tree: &mut Tree) -> Result<(), String> {
        if let Some(outcome) = &tree.built {
            return outcome.clone();
        }
        if self.suite.config.build.is_some() {
            self.progress.stage(format!("{}: building", tree.target.label()));
        }
        let outcome = match tree.folder.is_dir() {
            true => tree.workspace.build(&self.suite.config),
            false => Err(format!("this commit has no folder `{}`", self.project.subfolder().display())),
        };
        if let Some(reason) = outcome.as_ref().err().filter(|_| !self.is_interrupted()) {
            self.complain(&tree.target.label(), reason);
        }
        tree.built.insert(outcome).clone()
    }

    pub(crate) fn complain(&self, about: &str, reason: &str) {
        self.progress.note(format!("error: {about}: {}", reason.replace('\n', "\n    ")));
    }

    /// The machine of a result that a tool says is of this device, or of none.
    pub(crate) fn machine_of(&self, device: Option<&Machine>, otherwise: &Machine) -> Machine {
        match device {
            Some(gpu) if !gpu.hardware.is_empty() => {
                Machine::gpu(&gpu.hardware, self.project.machine_name().as_deref())
            }
            target => target.unwrap_or(otherwise).clone(),
        }
    }

    /// A run of a tree on a machine, still without its benchmarks' definitions.
    pub(crate) fn new_run(&self, tree: &Tree, rig: &Rig) -> Run {
        let mut run = Run::new(&new_run_id(), Some(&tree.target.commit.id), rig.machine.clone());
        run.dirty = tree.target.dirty.clone();
        run.measured_at = jiff::Timestamp::now().round(jiff::Unit::Millisecond).ok();
        run.environment = self.suite.host.environment(&self.suite.config, &tree.folder);
        run.environment.facts.extend(rig.gpu.as_ref().map(|gpu| ("driver".to_owned(), gpu.driver.clone())));
        let origin = self.project.repo.as_ref().and_then(|repo| repo.origin());
        run.environment.context.extend(origin.map(|url| ("origin".to_owned(), url)));
        run
    }
}

pub(crate) fn new_run_id() -> String {
    format!("{:024x}", fastrand::u128(..) >> 32)
}

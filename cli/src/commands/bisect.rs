use std::collections::BTreeSet;

use benchsweep_analysis::Change;
use benchsweep_model::{History, Params, one_line};
use benchsweep_repo::Range;
use benchsweep_report::markdown_text;
use miette::{Result, miette};
use serde_json::{Value, json};

use crate::Ending;
use crate::project::Project;
use crate::ui::{self, Format};
use crate::workflows::bisect::{Bisect, Finding, Quest};
use crate::workflows::judge::Case;
use crate::workflows::plan::Suite;
use crate::workflows::workshop::Workshop;

/// Narrow a change to one commit
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  benchsweep bisect 3fa9c1\n  benchsweep bisect v1.0 main --bench sort")]
pub(crate) struct Args {
    /// A change's id, from `changes`; or a good revision
    #[arg(value_name = "ID|GOOD")]
    first: String,
    /// A bad revision
    bad: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        let (suite, repo) = (Suite::load(project, &[])?, project.require_repo()?);
        let range = Range::parse(&self.first).map(Range::ends_or_head);
        let quest = match self.bad.as_deref().map(|bad| [&self.first, bad]).or(range) {
            Some([good, bad]) => Quest::between(&repo.commit(good)?, &repo.commit(bad)?),
            None => {
                let stored = Quest::stored(&project.open_store()?, &self.first)?;
                match stored {
                    Some(quest) => quest,
                    None => {
                        let case = Case::on_every_machine(project)?;
                        quest(case.change(&self.first)?, &case.history, &suite)?
                    }
                }
            }
        };
        let store = project.create_store()?;
        let finding = Bisect { workshop: &Workshop::open(project, &suite)?, store: &store, quest }.run()?;
        match self.format {
            Format::Json => ui::print_json(to_json(&finding))?,
            format => print(&finding, format)?,
        }
        Ok(if matches!(finding, Finding::Culprit(..)) { Ending::Fine } else { Ending::Failure })
    }
}

pub(super) fn quest(change: &Change, history: &History, suite: &Suite) -> Result<Quest> {
    let unknown =
        || miette!(help = "add it to the config", "the config does not say how to run `{}`", change.benchmark);
    let own = suite.benchmarks().filter(|(_, benchmark)| benchmark.name == change.benchmark && !benchmark.is_tool());
    let own = own.min_by_key(|(rig, _)| !change.machines.contains(&rig.machine.name));
    let (rig, benchmark) =
        own.or_else(|| suite.benchmarks().find(|(_, benchmark)| benchmark.is_tool())).ok_or_else(unknown)?;
    if !benchmark.names_its_devices() && !change.machines.iter().any(|label| label.starts_with(&rig.machine.name)) {
        ui::warn(format!("the change was seen on {}, and may not show here", change.machines.join(", ")));
    }
    let stored = history.series().iter().filter(|series| series.key.benchmark == change.benchmark);
    let points: BTreeSet<&Params> = match own {
        Some(_) => benchmark.points.iter().map(|point| &point.params).collect(),
        None => stored.map(|series| &series.key.params).collect(),
    };
    Quest::of(change, points.into_iter().cloned()).ok_or_else(|| {
        miette!(
            help = "add them to its grid",
            "the config's `{}` has none of the points that changed",
            change.benchmark
        )
    })
}

pub(super) fn print(finding: &Finding, format: Format) -> Result<()> {
    let shown = |line: &str| {
        if format == Format::Markdown { markdown_text(line) + "\n\n" } else { format!("{}\n", one_line(line)) }
    };
    ui::print(finding.tell().lines().map(shown).collect::<String>())
}

pub(super) fn to_json(finding: &Finding) -> Value {
    let (outcome, commits) = match finding {
        Finding::Culprit(commit, _) => ("found", std::slice::from_ref(commit)),
        Finding::Among(commits) => ("ambiguous", &commits[..]),
        Finding::Spread(commit) => ("gradual", std::slice::from_ref(commit)),
        Finding::NotReproduced => ("not reproduced", &[][..]),
    };
    let (culprit, effect) =
        if let Finding::Culprit(commit, effect) = finding { (Some(&commit.id), effect.as_ref()) } else { (None, None) };
    json!({ "outcome": outcome, "commit": culprit, "candidates": Vec::from_iter(commits.iter().map(|commit| &commit.id)), "effect": effect })
}

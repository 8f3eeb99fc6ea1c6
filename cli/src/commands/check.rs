use std::path::PathBuf;

use benchsweep_analysis::{Change, Kind, State, Verdict, obstacles};
use benchsweep_model::counted;
use miette::{Result, miette};
use serde::Serialize;

use super::changes::list;
use crate::Ending;
use crate::project::Project;
use crate::ui::{self, Document, Format};
use crate::workflows::judge::{Archive, Case};

/// The nightly gate: exit 1 for an open regression, and 3 if the results are missing, failed or stale
#[derive(clap::Args)]
#[command(after_help = "Example:\n  benchsweep check --since v1.0 --format markdown")]
pub(crate) struct Args {
    /// Only changes after this revision count
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Exit 3 where it cannot yet tell: an unconfirmed regression, or a single measured commit
    #[arg(long)]
    strict: bool,
    /// Also write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Json<'a> {
    verdict: &'a str,
    /// The regressions that are open or unconfirmed, and the changes of environment.
    changes: &'a [Change],
    problems: &'a [String],
    warnings: &'a [String],
}

impl Args {
    pub(crate) fn run(self, project: &Project) -> Result<Ending> {
        let Case { history, rules, mut changes } = Case::of(project)?;
        if let Some(name) = &self.since {
            let commit = Archive::open(project)?.revision(project, name)?;
            let off_line =
                || miette!(help = "name a commit on its first-parent line", "`{name}` is not on the tracked branch");
            let since = history.line().iter().position(|other| other.id == commit.id).ok_or_else(off_line)?;
            changes.retain(|change| change.places[1] > since);
        }
        changes.retain(|change| {
            let is_current = matches!(change.state, State::Open | State::Unconfirmed) && change.measured;
            is_current && matches!(change.verdict, Verdict::Regression | Verdict::Environment)
        });
        let problems = obstacles(&history, &rules.expected);
        let count = |holds: fn(&Change) -> bool| changes.iter().filter(|change| holds(change)).count();
        let regressions = count(Change::fails_gate);
        let unconfirmed = count(|change| {
            change.state == State::Unconfirmed && change.verdict == Verdict::Regression && change.kind != Kind::Failure
        });
        let commits = history.measured_places().len();
        let warnings = [
            (unconfirmed > 0).then(|| {
                format!("{} not confirmed yet; another run will tell", counted(unconfirmed, "possible regression"))
            }),
            (commits == 1)
                .then(|| "only one commit is measured, so there is nothing to compare it with yet".to_owned()),
        ];
        let warnings: Vec<String> = warnings.into_iter().flatten().collect();
        let (verdict, summary, ending) = match (regressions, problems.len(), warnings.len()) {
            (1.., ..) => {
                ("regression", format!("Failed: {}", counted(regressions, "open regression")), Ending::Regression)
            }
            (_, 1.., _) => ("failed", "Failed: the results cannot be judged".to_owned(), Ending::Failure),
            (.., 1..) => {
                ("inconclusive", "Inconclusive".to_owned(), if self.strict { Ending::Failure } else { Ending::Fine })
            }
            _ => (
                "passed",
                format!("Passed: no open regression in {}", counted(commits, "measured commit")),
                Ending::Fine,
            ),
        };

        self.junit
            .iter()
            .try_for_each(|path| ui::save(path, benchsweep_report::check_as_junit(&history, &changes, &problems)))?;
        warnings.iter().for_each(ui::warn);
        if self.format == Format::Json {
            ui::print_json(Json { verdict, changes: &changes, problems: &problems, warnings: &warnings })?;
        } else {
            let mut document = Document::new(self.format);
            document.heading(&summary);
            problems.iter().for_each(|problem| document.item("problem:", problem));
            list(&mut document, &changes, &history);
            document.print()?;
        }
        if regressions > 0 {
            ui::note("hint: if a change is meant, accept it with `benchsweep ack ID --note WHY`");
        }
        Ok(ending)
    }
}

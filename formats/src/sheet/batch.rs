//! From a filled sheet to runs, each on its machine and commit, and with its id.

use std::collections::{BTreeSet, HashMap};

use benchsweep_model::{Batch, Machine, Outcome, Run, RunKind, SeriesKey, digest};

use super::{Origin, Sheet, within_limit};
use crate::{Problem, Surroundings};

impl Sheet<'_> {
    pub(crate) fn into_batch(mut self, surroundings: &dyn Surroundings) -> Result<(Batch, Vec<String>), Problem> {
        self.runs.retain(|(_, rows)| !rows.is_empty());
        let wanted: Vec<bool> = self.keys.iter().map(|key| surroundings.wants(&key.benchmark)).collect();
        if !wanted.contains(&true) {
            let hint = if wanted.is_empty() { "check that the benchmarks ran" } else { "none matches --bench" };
            return Err(Problem::new("the file holds no results to import", hint));
        }
        let options = self.options;
        let distinct = |part: fn(&Origin) -> &Option<String>| {
            self.runs.iter().map(|(origin, _)| part(origin)).collect::<BTreeSet<_>>().len()
        };
        for (flag, given, what, count) in [
            ("--commit", options.commit.is_some(), "commits", distinct(|origin| &origin.commit)),
            ("--reference", options.reference, "commits", distinct(|origin| &origin.commit)),
            (
                "--machine",
                options.machine.is_some(),
                "machines",
                distinct(|origin| &origin.machine).max(distinct(|origin| &origin.derived)),
            ),
            ("--name", options.name.is_some(), "benchmarks", self.benchmarks.len()),
        ] {
            if given && count > 1 {
                return Err(Problem::new(
                    format!("{flag} would mix the file's {count} {what}"),
                    format!("leave out {flag}"),
                ));
            }
        }

        self.refuse_blanks("commit", |origin| origin.commit.is_some() || origin.kind == Some(RunKind::Reference))?;
        // A compiler's figures may stand in one log with the host's timings.
        if !self.runs.iter().any(|(origin, _)| origin.is_device) {
            self.refuse_blanks("machine", |origin| origin.machine.is_some())?;
        }
        if self.runs.iter().any(|(origin, _)| origin.dirty) {
            self.warn("results of a tree with uncommitted edits are stored, and stay out of history");
        }

        let mut batch = Batch::default();
        let fingerprints: Vec<String> = self.keys.iter().map(fingerprint).collect();
        let mut uses: HashMap<String, usize> = HashMap::new();
        self.runs.iter().for_each(|(origin, _)| *uses.entry(origin.label.clone()).or_default() += 1);
        for (origin, rows) in std::mem::take(&mut self.runs) {
            let mut rows = self.one_row_a_key(rows)?;
            let mut run = self.place(&origin, surroundings, &mut batch)?;
            // An export keeps its ids, so that importing it where it came from adds nothing.
            let is_own_id = origin.label.len() == 24 && origin.label.bytes().all(|byte| byte.is_ascii_hexdigit());
            let is_moved = options.commit.is_some() || options.machine.is_some() || options.reference;
            run.id = match is_own_id && uses[&origin.label] == 1 && !is_moved {
                true => origin.label,
                false => content_id(&run, &origin.label, &rows, &fingerprints),
            };
            // The id is that of all the content, so a later, wider import fills in the same run.
            rows.retain(|(key, _)| wanted[*key as usize]);
            batch.runs.extend((!rows.is_empty()).then_some((run, rows)));
        }
        (batch.keys, batch.work) = (self.keys, self.work);
        Ok((batch, self.warnings.into_iter().collect()))
    }

    /// A blank among filled cells is a slip, and a default would put its rows in the wrong place.
    fn refuse_blanks(&self, what: &str, has: fn(&Origin) -> bool) -> Result<(), Problem> {
        let blank = self.runs.iter().find(|(origin, _)| !has(origin)).and_then(|(_, rows)| rows.first());
        match blank.filter(|_| self.runs.iter().any(|(origin, _)| has(origin))) {
            Some(row) => {
                Err(Problem::new(format!("this row names no {what}, though others do"), "fill it in").at(row.line))
            }
            None => Ok(()),
        }
    }

    /// A run, still without its id, on its machine and commit.
    fn place(&self, origin: &Origin, surroundings: &dyn Surroundings, batch: &mut Batch) -> Result<Run, Problem> {
        let options = self.options;
        let name = (options.machine.clone().or_else(|| origin.machine.clone()))
            .or_else(|| surroundings.given_machine().or_else(|| origin.derived.clone()))
            .unwrap_or_else(|| surroundings.machine());
        let machine = Machine::new(within_limit(&name)?, within_limit(&origin.hardware)?);
        let named = options.commit.as_ref().or(origin.commit.as_ref());
        let mut run = if options.reference || (named.is_none() && origin.kind == Some(RunKind::Reference)) {
            let mut reference = Run::new("", None, machine);
            reference.note = self.note.clone();
            reference
        } else {
            let commit = named.map_or_else(|| surroundings.head(), |name| Some(surroundings.commit(name)));
            let mut commit = commit.ok_or_else(|| {
                let hint = "name a commit or any label with --commit, or pass --reference for results of no commit";
                Problem::new("the file names no commit, and there is no repository with a HEAD here", hint)
            })?;
            commit.date = commit.date.or(origin.date);
            if commit.is_label() && commit.subject.is_empty() {
                commit.subject = origin.subject.clone();
            }
            let run = Run::new("", Some(within_limit(&commit.id)?), machine);
            batch.commits.push(commit);
            run
        };
        run.measured_at = origin.measured_at;
        (run.environment.facts, run.environment.context) = (origin.facts.clone(), origin.context.clone());
        run.definitions = origin.definitions.clone();
        run.dirty = origin.dirty.then(|| "unknown".to_owned());
        Ok(run)
    }
}

fn fingerprint(key: &SeriesKey) -> String {
    digest([&key.benchmark, &key.metric.name, &key.metric.unit, &key.params.to_string()])
}

/// The same for the same results, in whatever order, file or unit they come.
fn content_id(run: &Run, label: &str, rows: &[(u32, Outcome)], fingerprints: &[String]) -> String {
    let mut rows: Vec<_> = rows.iter().map(|(key, outcome)| (&fingerprints[*key as usize], outcome)).collect();
    rows.sort_unstable_by_key(|&(fingerprint, _)| fingerprint);
    let mut content = Vec::new();
    for (fingerprint, outcome) in rows {
        content.extend(fingerprint.as_bytes());
        content.extend(outcome.status().name().as_bytes());
        content.extend(outcome.value().unwrap_or(0.0).to_le_bytes());
    }
    let measured_at = run.measured_at.map(|time| time.to_string()).unwrap_or_default();
    let (commit, dirty) = (run.commit.as_deref().unwrap_or(""), run.dirty.as_deref().unwrap_or(""));
    let place = [run.kind.name(), commit, dirty, &run.machine.name, &run.machine.hardware, label, &measured_at];
    digest(place.map(str::as_bytes).into_iter().chain([content.as_slice()]))
}

//! Where a format's reader puts what it finds. The user's options, the defaults, duplicates and
//! run ids are dealt with here, once for every format.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use benchsweep_model::{
    Batch, Direction, Machine, Metric, Outcome, Params, Run, RunKind, SeriesKey, Unit, digest, excerpt,
};
use jiff::Timestamp;

use crate::{Options, Problem, Surroundings};

const LONGEST_NAME: usize = 4096;

/// What a file says about a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub(crate) commit: Option<String>,
    pub(crate) machine: Option<String>,
    pub(crate) hardware: String,
    /// The file's own name for the run.
    pub(crate) label: String,
    pub(crate) date: Option<Timestamp>,
    pub(crate) measured_at: Option<Timestamp>,
    pub(crate) dirty: bool,
    pub(crate) kind: Option<RunKind>,
}

/// What a file says about a series.
#[derive(Debug, Default)]
pub(crate) struct Subject<'a> {
    pub(crate) benchmark: Option<&'a str>,
    pub(crate) metric: Option<&'a str>,
    pub(crate) unit: Option<&'a str>,
    pub(crate) direction: Option<Direction>,
    pub(crate) exact: bool,
    pub(crate) params: Params,
}

struct Row {
    key: u32,
    line: u32,
    outcome: Outcome,
}

pub(crate) struct Sheet<'a> {
    pub(crate) options: &'a Options,
    /// What the file says about itself, for a reference to be shown with.
    pub(crate) note: String,
    file_stem: String,
    keys: Vec<SeriesKey>,
    key_index: HashMap<SeriesKey, u32>,
    runs: Vec<(Origin, Vec<Row>)>,
    run_index: HashMap<Origin, usize>,
    benchmarks: BTreeSet<String>,
    warnings: BTreeSet<String>,
}

impl<'a> Sheet<'a> {
    pub(crate) fn new(options: &'a Options, path: &Path) -> Self {
        let stem = path.file_prefix().filter(|&stem| stem != "-").map(|stem| stem.to_string_lossy().into_owned());
        Self {
            options,
            note: String::new(),
            file_stem: stem.unwrap_or_else(|| "benchmark".to_owned()),
            keys: Vec::new(),
            key_index: HashMap::new(),
            runs: Vec::new(),
            run_index: HashMap::new(),
            benchmarks: BTreeSet::new(),
            warnings: BTreeSet::new(),
        }
    }

    pub(crate) fn run(&mut self, origin: Origin) -> usize {
        // Some tools stamp each row with its own time; that alone makes no run of it.
        let identity = Origin { date: None, measured_at: None, ..origin.clone() };
        *self.run_index.entry(identity).or_insert_with(|| {
            self.runs.push((origin, Vec::new()));
            self.runs.len() - 1
        })
    }

    /// The series' index, and the unit that its values are written in.
    pub(crate) fn key(&mut self, subject: Subject) -> Result<(u32, Unit), Problem> {
        let Options { name, metric, unit, .. } = self.options;
        for (flag, given, own) in [("metric", metric, subject.metric), ("unit", unit, subject.unit)] {
            if given.as_deref().zip(own).is_some_and(|(given, own)| given != own) {
                self.warnings.insert(format!("--{flag} only applies where the file names no {flag}"));
            }
        }
        let (metric, unit) = (subject.metric.or(metric.as_deref()), subject.unit.or(unit.as_deref()));
        let metric = metric.map(|name| if name.eq_ignore_ascii_case(Metric::TIME) { Metric::TIME } else { name });
        let unit = Unit::parse(unit.unwrap_or_else(|| match metric {
            None | Some(Metric::TIME) => {
                self.warnings.insert("no unit is given, so times are taken as seconds; --unit says otherwise".into());
                "s"
            }
            Some(_) => "",
        }));
        let unnamed = match unit.base() {
            "s" => Metric::TIME,
            rate if rate.ends_with("/s") => "throughput",
            _ => "value",
        };
        let mut metric = Metric::new(metric.unwrap_or(unnamed), unit.base());
        metric.direction = subject.direction.unwrap_or(metric.direction);
        metric.exact = subject.exact;

        self.benchmarks.extend(subject.benchmark.map(String::from));
        let benchmark = name.as_deref().or(subject.benchmark).unwrap_or(&self.file_stem).to_owned();
        for name in [&benchmark, &metric.name, &metric.unit, &subject.params.to_string()] {
            within_limit(name)?;
        }
        let identity = SeriesKey { benchmark, metric: Metric::new(&metric.name, &metric.unit), params: subject.params };
        let index = *self.key_index.entry(identity).or_insert_with_key(|identity| {
            self.keys.push(SeriesKey { metric, ..identity.clone() });
            self.keys.len() as u32 - 1
        });
        Ok((index, unit))
    }

    pub(crate) fn push(&mut self, run: usize, key: u32, outcome: Outcome, line: u32) -> Result<(), Problem> {
        let is_time = || self.keys[key as usize].metric.name == Metric::TIME;
        let cause = match outcome.value() {
            Some(value) if !value.is_finite() => "the value is too large",
            Some(value) if value < 0.0 && is_time() => "the time is negative",
            _ => {
                self.runs[run].1.push(Row { key, line, outcome });
                return Ok(());
            }
        };
        Err(Problem::new(cause, "mend it, or leave the value empty").at(line))
    }

    pub(crate) fn finish(mut self, surroundings: &dyn Surroundings) -> Result<(Batch, Vec<String>), Problem> {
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
            ("--machine", options.machine.is_some(), "machines", distinct(|origin| &origin.machine)),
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
        self.refuse_blanks("machine", |origin| origin.machine.is_some())?;

        let mut batch = Batch::default();
        let fingerprints: Vec<String> = self.keys.iter().map(fingerprint).collect();
        let mut uses: HashMap<String, usize> = HashMap::new();
        self.runs.iter().for_each(|(origin, _)| *uses.entry(origin.label.clone()).or_default() += 1);
        for (origin, mut rows) in std::mem::take(&mut self.runs) {
            rows.sort_by_key(|row| row.key);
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
        batch.keys = self.keys;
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

    fn one_row_a_key(&self, rows: Vec<Row>) -> Result<Vec<(u32, Outcome)>, Problem> {
        let joined = rows.chunk_by(|a, b| a.key == b.key).map(|same| match same {
            [first, second, ..] if !self.options.repeats => {
                let SeriesKey { benchmark, metric, params } = &self.keys[first.key as usize];
                let what = excerpt(format!("{benchmark} {}", params.label()).trim_end(), 120);
                let cause = format!("the {} of `{what}` is already given on line {}", metric.name, first.line);
                let hint =
                    "add a column that tells them apart (`run`, or a parameter), or pass --repeats if they are samples";
                Err(Problem::new(cause, hint).at(second.line))
            }
            [first, _, ..] => {
                let samples: Box<[f64]> = same.iter().filter_map(|row| row.outcome.value()).collect();
                let failure = same.iter().find(|row| row.outcome.status().is_failure());
                let absent = failure.or(samples.is_empty().then_some(first));
                Ok((first.key, absent.map_or(Outcome::Samples(samples), |row| row.outcome.clone())))
            }
            _ => Ok((same[0].key, same[0].outcome.clone())),
        });
        let mut unique = Vec::with_capacity(rows.len());
        for row in joined {
            unique.push(row?);
        }
        Ok(unique)
    }

    /// A run, still without its id, on its machine and commit.
    fn place(&self, origin: &Origin, surroundings: &dyn Surroundings, batch: &mut Batch) -> Result<Run, Problem> {
        let options = self.options;
        let name = options.machine.clone().or_else(|| origin.machine.clone()).unwrap_or_else(|| surroundings.machine());
        let machine = Machine::new(within_limit(&name)?, &origin.hardware);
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
            let run = Run::new("", Some(within_limit(&commit.id)?), machine);
            batch.commits.push(commit);
            run
        };
        run.measured_at = origin.measured_at;
        run.dirty = origin.dirty.then(|| "unknown".to_owned());
        Ok(run)
    }
}

fn within_limit(name: &str) -> Result<&str, Problem> {
    let too_long = || {
        Problem::new(format!("`{}` is over {LONGEST_NAME} bytes", excerpt(name, 60)), "shorten it, or close its quote")
    };
    if name.len() > LONGEST_NAME { Err(too_long()) } else { Ok(name) }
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

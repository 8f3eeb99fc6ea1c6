//! The known formats, and telling which of them a file is in.

use std::io::Cursor;
use std::path::Path;

use benchsweep_model::excerpt;

use crate::json::{self, Json};
use crate::log::{self, Log};
use crate::{Problem, Sheet, Source, code, history, lists, table, timing};

/// A kind of input.
pub(crate) struct Format {
    /// The first is the one shown.
    pub(crate) names: &'static [&'static str],
    pub(crate) reader: Reader,
}

/// How to recognise a format, and how to read it.
pub(crate) enum Reader {
    Folder(fn(&Path) -> bool, fn(&Path, &mut Sheet) -> Result<(), Problem>),
    /// One JSON value among any others, or among the lines of a log.
    Json(fn(&Json) -> bool, fn(&Json, &mut Sheet) -> Result<(), Problem>),
    /// Lines among any others.
    Log(fn(&Log) -> bool, fn(&Log, &mut Sheet) -> Result<(), Problem>),
    /// A whole file, told by its beginning, and read only as far as needed at a time.
    Stream(fn(&Source, &Sheet) -> Option<Certainty>, fn(Source, &mut Sheet) -> Result<(), Problem>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Certainty {
    Sure,
    /// Unless a tool's output is found in it.
    Likely,
}

/// The first JSON format that fits is taken, so those without a mark of their own come last.
const FORMATS: [Format; 29] = [
    table::PARQUET,
    table::TEXT,
    lists::FORMAT,
    history::asv::FOLDER,
    history::asv::FILE,
    history::data_js::FORMAT,
    timing::criterion::FOLDER,
    timing::criterion::MESSAGES,
    timing::criterion_text::FORMAT,
    timing::libtest::FORMAT,
    timing::divan::FORMAT,
    timing::google::FORMAT,
    timing::google_text::FORMAT,
    timing::nvbench::FORMAT,
    timing::catch2::XML,
    timing::catch2::CONSOLE,
    timing::hyperfine::FORMAT,
    timing::pytest::FORMAT,
    timing::go::FORMAT,
    timing::jmh::FORMAT,
    timing::julia::FORMAT,
    code::mca::TEXT,
    code::mca::JSON,
    code::llvm_ir::FORMAT,
    code::amdgpu::FORMAT,
    code::ptxas::FORMAT,
    timing::gha_custom::FORMAT,
    table::JSON,
    timing::bencher::FORMAT,
];

pub fn format_names() -> Vec<&'static str> {
    let mut names: Vec<&str> = FORMATS.iter().flat_map(|format| format.names).copied().collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Whether a format's results belong to the GPUs or targets that it names, and not to the host.
pub fn names_its_devices(format: &str) -> bool {
    let formats =
        [timing::nvbench::FORMAT, code::mca::TEXT, code::llvm_ir::FORMAT, code::amdgpu::FORMAT, code::ptxas::FORMAT];
    formats.iter().any(|known| known.names.contains(&format))
}

/// Fills the sheet from `bytes`, or else from `path`, and names the formats found.
pub(crate) fn read(bytes: Option<&[u8]>, path: &Path, sheet: &mut Sheet) -> Result<String, Problem> {
    let wanted = sheet.options.format.as_deref();
    let formats = FORMATS.iter().filter(|format| wanted.is_none_or(|name| format.names.contains(&name)));
    let formats: Vec<&Format> = formats.collect();
    let source = match bytes {
        Some(bytes) => Source::new(Cursor::new(bytes.to_vec()))?,
        None if path.is_dir() => return read_folder(path, &formats, sheet),
        None => Source::open(path)?,
    };
    sheet.path = bytes.is_none().then(|| path.to_owned());

    let stream = |source: &Source, sheet: &Sheet| {
        formats.iter().find_map(|format| match format.reader {
            Reader::Stream(recognises, read) => Some((recognises(source, sheet)?, format.names[0], read)),
            _ => None,
        })
    };
    let raw_head = source.head();
    let (head, is_logged) = (Log::new(&raw_head), log::is_stamped(&raw_head));
    let is_plain = !is_logged && !raw_head.contains('\x1b') && !head.text.trim_start().starts_with(['{', '[']);
    if let Some((certainty, name, read)) = stream(&source, sheet)
        && (certainty == Certainty::Sure || (is_plain && source.is_huge() && !holds_output(&head, &formats)))
    {
        return read(source, sheet).map(|()| name.to_owned());
    }

    let raw = source.text()?;
    let log = Log::new(&raw);
    let (mut found, broken) = read_json(&log, &formats, sheet)?;
    let has_json = !found.is_empty();
    for format in &formats {
        if let Reader::Log(recognises, read) = format.reader
            && recognises(&log)
            // cargo-criterion prints each result in both ways.
            && !(has_json && format.names.contains(&"criterion"))
        {
            read(&log, sheet)?;
            found.push(format.names[0]);
        }
    }
    match broken {
        Some(problem) if has_json || found.is_empty() => return Err(problem),
        _ if !found.is_empty() => return Ok(found.join("+")),
        _ => {}
    }
    let problem = unknown(&log, wanted);
    let source = Source::new(Cursor::new(if is_logged { log.text } else { Log::keeping_stamps(&raw).text }))?;
    let (_, name, read) = stream(&source, sheet).ok_or(problem)?;
    read(source, sheet).map(|()| name.to_owned())
}

fn holds_output(log: &Log, formats: &[&Format]) -> bool {
    formats.iter().any(|format| matches!(format.reader, Reader::Log(recognises, _) if recognises(log)))
}

fn read_folder(folder: &Path, formats: &[&Format], sheet: &mut Sheet) -> Result<String, Problem> {
    for format in formats {
        if let Reader::Folder(recognises, read) = format.reader
            && recognises(folder)
        {
            return read(folder, sheet).map(|()| format.names[0].to_owned());
        }
    }
    let hint = "name criterion's folder (target/criterion), asv's (.asv/results), or the files to read";
    Err(Problem::new("this folder holds no results of criterion or asv", hint))
}

/// The formats that were read, and the first place where JSON began but did not end well.
fn read_json(
    log: &Log,
    formats: &[&Format],
    sheet: &mut Sheet,
) -> Result<(Vec<&'static str>, Option<Problem>), Problem> {
    let text = json::with_quoted_nans(&log.text);
    let (values, broken) = json::values(&text);
    let mut found = Vec::new();
    for value in &values {
        let fitting = formats.iter().find_map(|format| match format.reader {
            Reader::Json(recognises, read) if recognises(value) => Some((format.names[0], read)),
            _ => None,
        });
        if let Some((name, read)) = fitting {
            read(value, sheet)?;
            found.extend(Some(name).filter(|name| !found.contains(name)));
        }
    }
    Ok((found, broken))
}

fn unknown(log: &Log, wanted: Option<&str>) -> Problem {
    let Some((line, text)) = log.lines().find(|(_, text)| !text.trim().is_empty()) else {
        return Problem::new("the file is empty", "check that the benchmarks ran");
    };
    let (cause, hint) = match wanted {
        Some(name) => (format!("no results in the `{name}` format are found"), "check that the benchmarks ran"),
        None => (
            "this is no format that benchsweep knows, or it holds no results".to_owned(),
            "`benchsweep import --help` lists the formats; in a table, name the column of numbers `value`",
        ),
    };
    Problem::new(format!("{cause}; it begins `{}`", excerpt(text.trim(), 50)), hint).at(line)
}

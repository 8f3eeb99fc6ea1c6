//! The worker's end of an SSH connection, and what the two ends say to each other.
//!
//! Each message is a line of JSON. The worker greets; the caller sends a `Request`; the worker lists the commits
//! that it has; the caller sends the parcels that it lacks. Then the worker measures, and echoes its shard until
//! it is done or its standard input closes.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;

use benchsweep_repo::{Mirror, Parcel};
use benchsweep_runner::Interrupt;
use miette::{Result, miette};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::Order;
use crate::ui;

pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
pub(super) struct Greeting {
    pub(super) benchsweep_worker: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    /// Names the worker's copy of the repository.
    pub(super) project: String,
    pub(super) machine: String,
    pub(super) order: Order,
}

/// Each parcel's commits and size. Their packs follow the line.
pub(super) type Manifest = Vec<(Vec<String>, u64)>;

pub(super) fn send(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    out.write_all(format!("{}\n", serde_json::to_string(message)?).as_bytes()).and_then(|()| out.flush())
}

pub(super) fn receive<T: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    from.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

/// The arguments for `run`, and the files that they name.
pub(crate) struct Visit {
    pub(crate) arguments: Vec<std::ffi::OsString>,
    _files: Vec<NamedTempFile>,
}

pub(crate) fn welcome(cache: PathBuf) -> Result<Visit> {
    let cut = |error: io::Error| miette!(help = "`run --on` starts this command itself", "the caller is gone: {error}");
    let (mut input, mut output) = (io::stdin().lock(), io::stdout());
    send(&mut output, &Greeting { benchsweep_worker: VERSION.to_owned() }).map_err(cut)?;
    let Request { project, machine, order } = receive(&mut input).map_err(cut)?;
    let root = cache.join("mirrors").join(benchsweep_model::digest([project]));
    let mirror = Mirror::open(&root, order.commits.first().map_or("", String::as_str))?;
    send(&mut output, &mirror.commits()).map_err(cut)?;
    for (commits, size) in receive::<Manifest>(&mut input).map_err(cut)? {
        let mut pack = Vec::new();
        input.by_ref().take(size).read_to_end(&mut pack).map_err(cut)?;
        mirror.receive(&Parcel { commits, pack })?;
    }
    drop(input);
    // Killing ssh does not end its remote command, but it does close this.
    std::thread::spawn(|| {
        io::copy(&mut io::stdin(), &mut io::sink()).ok();
        Interrupt::raise_termination();
    });

    let folder = root.join(&order.subfolder);
    let mut visit = Visit { arguments: vec!["run".into(), "--repo".into(), root.into()], _files: Vec::new() };
    for (flag, text) in [("--config", Some(order.config)), ("--known", order.known)] {
        let Some(text) = text else { continue };
        let file = std::fs::create_dir_all(&folder).and_then(|()| NamedTempFile::new_in(&folder));
        let file =
            file.and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file)).map_err(ui::failed_at(&folder))?;
        visit.arguments.extend([flag.into(), file.path().into()]);
        visit._files.push(file);
    }
    let rest =
        [format!("--machine={machine}"), "--echo=-".to_owned()].into_iter().chain(order.flags).chain(order.commits);
    visit.arguments.extend(rest.map(Into::into));
    Ok(visit)
}

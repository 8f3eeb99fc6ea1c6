//! A repository's folder in the cache: its scratch checkouts. And the locks that make sweeps take turns.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use benchsweep_runner::Interrupt;
use miette::Result;

use super::workshop::Interrupted;
use crate::project::{Project, variable};
use crate::ui;

/// Holds the repository's path, which tells when the folder has been orphaned.
const LOCK: &str = "repository";

pub(crate) struct Scratch {
    folder: PathBuf,
    _lock: File,
}

impl Scratch {
    /// Waits for any other sweep of this repository to end.
    pub(crate) fn take(project: &Project, interrupt: &Interrupt) -> Result<Self> {
        let folder = project.cache_folder()?;
        let open = || File::options().create(true).write(true).truncate(false).open(folder.join(LOCK));
        let mut lock = fs::create_dir_all(&folder).and_then(|()| open()).map_err(ui::failed_at(&folder))?;
        wait_for(&lock, "this repository", interrupt)?;
        let owner = project.root().as_os_str().as_encoded_bytes();
        std::io::Write::write_all(&mut lock, owner).map_err(ui::failed_at(&folder))?;
        folder.parent().into_iter().for_each(remove_orphans);
        Ok(Self { folder, _lock: lock })
    }

    /// One of two checkout folders. Their paths have one length, as paths end up in programs.
    pub(crate) fn checkout_folder(&self, second: bool) -> PathBuf {
        self.folder.join(if second { "b" } else { "a" })
    }
}

/// The right to measure on this machine. Two sweeps at once would each be the other's noise.
pub(crate) struct Turn {
    _lock: Option<File>,
}

impl Turn {
    /// Set for the commands that a sweep runs: one that is benchsweep itself must not wait for its parent.
    pub(crate) const HELD: &str = "BENCHSWEEP_HAS_TURN";

    pub(crate) fn take(interrupt: &Interrupt) -> Result<Self> {
        let shared = if cfg!(unix) { PathBuf::from("/tmp") } else { std::env::temp_dir() };
        let path = variable("BENCHSWEEP_LOCK").map_or(shared.join("benchsweep.lock"), PathBuf::from);
        // Another user's file can be locked too, if it is only read.
        let open = || File::create_new(&path).or_else(|_| File::open(&path)).ok();
        let lock = variable(Self::HELD).is_none().then(open).flatten();
        lock.iter().try_for_each(|lock| wait_for(lock, "this machine", interrupt))?;
        Ok(Self { _lock: lock })
    }
}

fn wait_for(lock: &File, what: &str, interrupt: &Interrupt) -> Result<()> {
    for attempt in 0u64.. {
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) if let Some(signal) = interrupt.signal() => {
                return Err(Interrupted(signal).into());
            }
            Err(TryLockError::WouldBlock) if attempt == 0 => {
                ui::note(format!("waiting for another sweep of {what} to end"))
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(100)),
            // Some network file systems have no locks; measuring still works there.
            Ok(()) | Err(TryLockError::Error(_)) => break,
        }
    }
    Ok(())
}

/// Removes the folders of repositories that no longer exist.
fn remove_orphans(cache: &Path) {
    for folder in fs::read_dir(cache).into_iter().flatten().flatten() {
        let lock = folder.path().join(LOCK);
        let Ok(owner) = fs::read_to_string(&lock) else { continue };
        let is_ours = folder.file_name() == *benchsweep_model::digest([&owner]);
        if is_ours
            && Path::new(&owner).try_exists().is_ok_and(|exists| !exists)
            && File::open(&lock).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            fs::remove_dir_all(folder.path()).ok();
        }
    }
}

//! The locks that make sweeps take turns.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use benchsweep_runner::Interrupt;
use miette::Result;

use super::workshop::Interrupted;
use crate::project::variable;
use crate::ui;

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

pub(super) fn wait_for(lock: &File, what: &str, interrupt: &Interrupt) -> Result<()> {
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

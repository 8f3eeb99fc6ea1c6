//! Ending all that a child has started, even what has left its process group or lost its parent.

use std::collections::HashSet;
use std::ffi::OsString;
use std::process::Command;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

const VARIABLE: &str = "BENCHSWEEP_INVOCATION";

/// A mark in the environment, which descendants inherit. Its length never varies, since the size of
/// the environment shifts the stack and with it the timings.
pub(super) struct Mark(OsString);

impl Mark {
    pub(super) fn put_on(command: &mut Command) -> Self {
        let token = format!("{:016x}", fastrand::u64(..));
        command.env(VARIABLE, &token);
        Self(format!("{VARIABLE}={token}").into())
    }

    pub(super) fn kill_tree(&self, root: u32) {
        let Ok(mut system) = System::new() else { return };
        let mut doomed = HashSet::from([Pid::from_u32(root)]);
        let refresh = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::OnlyIfNotSet);
        // Again while there are new ones, as a process may fork between the look and the kill.
        for _ in 0..20 {
            system.refresh_processes_specifics(ProcessesToUpdate::All, true, refresh);
            let before = doomed.len();
            while let Some((&pid, _)) = system.processes().iter().find(|(pid, process)| {
                let is_ours = process.environ().contains(&self.0)
                    || process.parent().is_some_and(|parent| doomed.contains(&parent));
                is_ours && !doomed.contains(pid)
            }) {
                doomed.insert(pid);
            }
            for process in doomed.iter().filter_map(|&pid| system.process(pid)) {
                process.kill();
            }
            if doomed.len() == before {
                break;
            }
        }
    }
}

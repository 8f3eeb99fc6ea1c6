//! All that differs between operating systems.

mod counter;
#[cfg_attr(unix, path = "process_unix.rs")]
#[cfg_attr(not(unix), path = "process_portable.rs")]
mod process;
mod sensors;
mod tree;

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

pub(crate) use counter::Counter;
pub(crate) use process::Supervisor;
pub(crate) use sensors::{busy_cores, cpu_signature, governor, is_on_battery, read};

/// Whether the user, or a CI system, has asked this process to stop.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    /// From now on, Ctrl-C and its kin are noted here instead of ending the process.
    pub fn listen() -> io::Result<Self> {
        let interrupt = Self::default();
        for signal in process::stop_signals() {
            signal_hook::flag::register_usize(signal, Arc::clone(&interrupt.0), signal as usize)?;
        }
        Ok(interrupt)
    }

    /// As if this process had been asked to stop.
    pub fn raise(&self) {
        self.0.store(signal_hook::consts::SIGTERM as usize, Ordering::Relaxed);
    }

    /// Asks this process to stop, whether or not anything listens yet.
    pub fn raise_termination() {
        signal_hook::low_level::raise(signal_hook::consts::SIGTERM).ok();
    }

    pub fn signal(&self) -> Option<u8> {
        Some(self.0.load(Ordering::Relaxed) as u8).filter(|&signal| signal != 0)
    }
}

/// Keeps Ctrl-C from a child, so that it can be told to stop in good order.
pub fn detach(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

/// What a helper program prints, if it succeeds. One that hangs, as a GPU's tool does with its driver, is given up.
pub(crate) fn ask(command: &mut Command) -> Option<String> {
    let mut answer = Vec::new();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut supervisor = Supervisor::new(&Interrupt::default()).ok()?;
    let exit = supervisor
        .run(command, Duration::from_secs(120), &mut |_, bytes| {
            answer.extend(bytes);
            answer.len() < 1 << 20
        })
        .ok()?;
    matches!(exit.end, End::Exited(status) if status.success()).then(|| String::from_utf8_lossy(&answer).into_owned())
}

#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Out,
    Err,
}

#[derive(Clone, Copy)]
pub(crate) enum End {
    Exited(ExitStatus),
    TimedOut,
    /// It printed more than its sink would take.
    Flooded,
    Interrupted,
}

/// Takes a child's output, and says whether there is room for more.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Stream, &[u8]) -> bool;

pub(crate) struct Exit {
    pub(crate) end: End,
    pub(crate) wall: Duration,
    pub(crate) usage: Option<Usage>,
}

pub(crate) struct Usage {
    pub(crate) cpu: Duration,
    /// In bytes.
    pub(crate) peak_memory: f64,
}

/// How soon an interrupt is noticed.
const TICK: Duration = Duration::from_millis(50);

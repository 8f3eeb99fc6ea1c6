use std::cell::Cell;
use std::fmt::Display;
use std::time::{Duration, Instant};

use benchsweep_model::excerpt;
use indicatif::{HumanDuration, ProgressBar, ProgressState, ProgressStyle};

const STEPS: f64 = 1e6;
/// A CI log gets a line this often, to show that the job is alive.
const HEARTBEAT: Duration = Duration::from_secs(20);

/// A bar with the time left on a terminal, and plain lines elsewhere.
pub(crate) struct Progress {
    bar: ProgressBar,
    last_line: Cell<Instant>,
}

impl Progress {
    pub(crate) fn start() -> Self {
        let in_ci = std::env::var("CI").is_ok_and(|value| !["", "false", "0"].contains(&value.as_str()));
        let bar = if in_ci { ProgressBar::hidden() } else { ProgressBar::no_length() };
        let style = ProgressStyle::with_template("{bar:24} {percent:>3}% {left} {wide_msg}")
            .unwrap_or(ProgressStyle::default_bar());
        bar.set_length(STEPS as u64);
        bar.set_style(style.with_key("left", |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            out.write_str(&time_left(state.elapsed(), state.fraction().into())).ok();
        }));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(500));
        }
        Self { bar, last_line: Cell::new(Instant::now()) }
    }

    /// Says what is being done now.
    pub(crate) fn stage(&self, what: impl Display) {
        self.bar.set_message(excerpt(&what.to_string(), 120));
        if self.bar.is_hidden() {
            self.note(self.bar.message());
        }
    }

    /// `done` is the share of all the work that is behind.
    pub(crate) fn advance(&self, done: f64) {
        self.bar.set_position((done * STEPS) as u64);
        if self.bar.is_hidden() && self.last_line.get().elapsed() >= HEARTBEAT {
            self.note(format!("{:.0}% done, {}", 100.0 * done, time_left(self.bar.elapsed(), done)));
        }
    }

    pub(crate) fn note(&self, message: impl Display) {
        self.bar.suspend(|| super::note(message));
        self.last_line.set(Instant::now());
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// From the pace of the whole so far: indicatif's own estimate forgets the builds between sweeps.
fn time_left(elapsed: Duration, done: f64) -> String {
    let left = Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - done) / done).ok().filter(|_| done > 0.005);
    left.map_or_else(|| "starting".to_owned(), |left| format!("{:#} left", HumanDuration(left)))
}

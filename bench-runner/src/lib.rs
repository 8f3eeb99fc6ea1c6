//! Reads the config, and measures its grids. Results leave through a callback: nothing here stores them.

mod conditions;
mod config;
mod gpu;
mod host;
mod instructions;
mod invoke;
mod output;
mod platform;
mod sweep;

pub use conditions::Condition;
pub use config::{Benchmark, Config, Device, Error as ConfigError, Judging, Point, Route, Setting, Worker};
pub use gpu::Gpu;
pub use host::Host;
pub use invoke::Workspace;
pub use platform::{Interrupt, detach};
pub use sweep::{Duel, Invocation, Measurer, Pair, Progress, Sweep};

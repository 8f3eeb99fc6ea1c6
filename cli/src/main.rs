//! The `benchsweep` binary. `commands` parse and print; `workflows` join the runner, the store and analysis.

mod commands;
mod project;
mod ui;
mod workflows;

use std::process::ExitCode;

use clap::Parser;
use workflows::workshop::Interrupted;

/// Sweeps benchmarks over sizes, commits and machines, and says what changed.
#[derive(Parser)]
#[command(version, after_help = "To see it work:\n  benchsweep demo")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    globals: project::Globals,
}

/// How a command ended, short of an error.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Fine,
    Regression,
    /// A benchmark or a build failed, or there was nothing to judge.
    Failure,
}

fn main() -> ExitCode {
    const BAD_INPUT: u8 = 2;
    const SIGPIPE: u8 = 13;
    let Cli { command, globals } = Cli::parse();
    ExitCode::from(match command.run(globals) {
        Ok(Ending::Fine) => 0,
        Ok(Ending::Regression) => 1,
        Ok(Ending::Failure) => 3,
        Err(ref error) if let Some(Interrupted(signal)) = error.downcast_ref() => 128 + signal,
        Err(error) if error.is::<ui::ClosedPipe>() => 128 + SIGPIPE,
        Err(error) => {
            ui::error(&error);
            BAD_INPUT
        }
    })
}

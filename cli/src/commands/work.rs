use clap::Parser;
use miette::{Result, miette};

use crate::workflows::fleet::visit;
use crate::{Cli, Ending};

/// Serve one `run --on` over standard input and output. The caller starts this through ssh
#[derive(clap::Args)]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self) -> Result<Ending> {
        let cache = crate::project::user_cache()
            .ok_or_else(|| miette!(help = "set BENCHSWEEP_CACHE", "there is no cache folder here"))?;
        let visit = visit::welcome(cache)?;
        let arguments = ["benchsweep".into()].into_iter().chain(visit.arguments.clone());
        let Cli { command, globals } =
            Cli::try_parse_from::<_, std::ffi::OsString>(arguments).map_err(|error| miette!("{error}"))?;
        command.run(globals)
    }
}

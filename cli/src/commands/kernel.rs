use benchsweep_kernels::{Job, Kernel};
use benchsweep_model::Params;
use miette::{Result, miette};

use crate::{Ending, ui};

/// Time a built-in kernel once, as a `lines` program. `run` starts this for each sample
#[derive(clap::Args)]
pub(crate) struct Args {
    name: String,
    params: Params,
}

impl Args {
    pub(crate) fn run(self) -> Result<Ending> {
        let kernel = Kernel::named(&self.name).ok_or_else(|| miette!("there is no kernel `{}`", self.name))?;
        ui::print(format!("benchsweep: time {} s", Job::new(kernel, &self.params)?.run()?))?;
        Ok(Ending::Fine)
    }
}

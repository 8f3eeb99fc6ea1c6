use benchsweep_kernels::{Error, Job, Kernel};
use benchsweep_model::{Params, one_line};
use miette::{Result, miette};

use crate::{Ending, ui};

/// Time a built-in kernel once, as a `lines` program. `run` starts this for each sample
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Without one, each GPU adapter is listed: its kind, driver and name
    #[arg(requires = "params")]
    name: Option<String>,
    params: Option<Params>,
    /// The GPU to run on
    adapter: Option<String>,
}

impl Args {
    pub(crate) fn run(self) -> Result<Ending> {
        let Some((name, params)) = self.name.zip(self.params) else {
            for adapter in benchsweep_kernels::adapters() {
                let kind = if adapter.is_software { "software" } else { "hardware" };
                ui::print(format!("{kind}\t{}\t{}", one_line(&adapter.driver), adapter.name))?;
            }
            return Ok(Ending::Fine);
        };
        let job = Job::new(Kernel::named(&name).ok_or_else(|| miette!("there is no kernel `{name}`"))?, &params)?;
        ui::print(match self.adapter.map(|adapter| job.run_on(&adapter)) {
            None => format!("benchsweep: time {} s", job.run()?),
            Some(Ok(times)) => {
                format!("benchsweep: time {} s\nbenchsweep: transfer_time {} s", times.kernel, times.transfer)
            }
            Some(Err(Error::Unsupported(reason))) => format!("benchsweep: skip {reason}"),
            Some(Err(error)) => return Err(error.into()),
        })?;
        Ok(Ending::Fine)
    }
}

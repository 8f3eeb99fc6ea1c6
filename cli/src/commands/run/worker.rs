//! `run` as it goes on a worker: into a store in memory, which is echoed to the caller.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use benchsweep_store::{Guest, Store};
use miette::Result;
use serde_json::json;

use super::Args;
use crate::project::Project;
use crate::workflows::fleet::Farewell;
use crate::workflows::plan::Target;
use crate::workflows::workshop::{Interrupted, Workshop};
use crate::{Ending, ui};

impl Args {
    pub(super) fn work(&self, project: &Project, echo: &Path) -> Result<Ending> {
        let open = || -> Result<Box<dyn Write + Send>> {
            let file = || File::options().create(true).append(true).open(echo).map_err(ui::failed_at(echo));
            Ok(if echo == "-" { Box::new(std::io::stdout()) } else { Box::new(file()?) })
        };
        let measure = || {
            let (suite, targets) = (self.suite(project)?, Target::all(project, &self.revisions)?);
            let mut store = Store::in_memory(Path::new("the connection"))?;
            store.merge(self.known.iter().map(|path| Guest::open(path)), |_| true)?;
            store.echo_to(open()?)?;
            self.measure(&Workshop::open(project, &suite)?, &store, &targets).map(|(_, ending)| ending)
        };
        let ending: Result<Ending> = measure();
        // Without a last line, the caller knows that the work was cut off.
        if !ending.as_ref().is_err_and(|error| error.is::<Interrupted>()) {
            let farewell = json!(Farewell { is_fine: ending.as_ref().is_ok_and(|ending| *ending == Ending::Fine) });
            writeln!(open()?, "{farewell}").map_err(ui::failed_at(echo))?;
        }
        ending
    }
}

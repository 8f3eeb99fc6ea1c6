//! Which GPU a benchmark will use. It is known by its model, since its index depends on who asks.

mod nvidia;
mod rocm;

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::OnceLock;

use benchsweep_model::Machine;

use crate::{Benchmark, Host};

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gpu {
    pub driver: String,
    model: String,
    api: Api,
}

/// Who knows of it, and by what.
#[derive(Clone, Debug, PartialEq)]
enum Api {
    /// A slice of a GPU is chosen by the user's own variable, and by nothing else.
    Cuda {
        index: String,
        is_slice: bool,
    },
    Rocm {
        index: String,
    },
    Wgpu {
        is_software: bool,
    },
}

impl Gpu {
    /// The first that the benchmark can see, or the first with `wanted` in its name. The error says why there is none.
    pub(crate) fn for_benchmark(benchmark: &Benchmark, wanted: Option<&str>) -> Result<Self, String> {
        let variable = |name: &str| benchmark.variable(name).or_else(|| std::env::var(name).ok());
        let vendors =
            || nvidia::visible(&variable).into_iter().chain(rocm::visible(&variable)).reduce(|a, b| [a, b].concat());
        // A CUDA program that is shown no GPU does not fall back on Vulkan.
        let visible = (!benchmark.is_built_in()).then(vendors).flatten().unwrap_or_else(|| adapters().to_vec());
        let wanted = benchmark.gpu.as_deref().or(wanted);
        let is_wanted =
            |gpu: &&Self| wanted.is_none_or(|name| gpu.name().to_lowercase().contains(&name.to_lowercase()));
        visible.iter().find(is_wanted).cloned().ok_or_else(|| match wanted.filter(|_| !visible.is_empty()) {
            Some(name) => format!(
                "none is named `{name}`; there are {}",
                visible.iter().map(Self::name).collect::<Vec<_>>().join(", ")
            ),
            None => {
                "there is no adapter; install the GPU's driver, or mesa-vulkan-drivers for one in software".to_owned()
            }
        })
    }

    /// A software adapter's own name holds its version.
    pub fn name(&self) -> String {
        match self.api {
            Api::Wgpu { is_software: true } => format!("{} (software)", self.model.split(" (").next().unwrap_or("")),
            _ => self.model.clone(),
        }
    }

    /// `name` is the one that the user has given the host.
    pub fn machine(&self, host: &Host, name: Option<&str>) -> Machine {
        let machine = Machine::gpu(&self.name(), name);
        match self.api {
            Api::Wgpu { is_software: true } => {
                Machine::new(&machine.name, &format!("{} on {}", self.name(), host.machine(None).hardware))
            }
            _ => machine,
        }
    }

    /// Its `clocks` just now, and what is `throttling` it, as far as the vendor's tool tells.
    pub fn readings(&self) -> BTreeMap<&'static str, String> {
        let readings = match &self.api {
            Api::Cuda { index, .. } => nvidia::readings(index),
            Api::Rocm { index } => rocm::readings(index),
            Api::Wgpu { .. } => None,
        };
        ["clocks", "throttling"]
            .into_iter()
            .zip(readings.unwrap_or_default())
            .filter(|(_, it)| !it.is_empty())
            .collect()
    }

    /// What a built-in kernel finds it by.
    pub(crate) fn adapter(&self) -> &str {
        &self.model
    }

    /// What makes a program use this one of the GPUs that it can see. Unless it is `chosen`, it is the first anyway.
    pub(crate) fn variables(&self, is_chosen: bool) -> Vec<(&'static str, &str)> {
        match &self.api {
            // In this order, CUDA numbers devices as nvidia-smi does.
            Api::Cuda { index, is_slice } => [("CUDA_DEVICE_ORDER", "PCI_BUS_ID")]
                .into_iter()
                .chain((is_chosen && !is_slice).then_some((nvidia::VISIBLE, &**index)))
                .collect(),
            Api::Rocm { index } if is_chosen => vec![(rocm::VISIBLE[0], index), (rocm::VISIBLE[1], "0")],
            _ => Vec::new(),
        }
    }
}

/// Asked of a child: a driver loaded here would raise the floor of every later child's peak memory.
pub(crate) fn adapters() -> &'static [Gpu] {
    static ADAPTERS: OnceLock<Vec<Gpu>> = OnceLock::new();
    ADAPTERS.get_or_init(|| {
        let listing = std::env::current_exe().ok().and_then(|this| ask(this, &["kernel"])).unwrap_or_default();
        let adapter = |line: &str| {
            let [kind, driver, model] = line.splitn(3, '\t').collect::<Vec<_>>().try_into().ok()?;
            Some(Gpu {
                model: model.to_owned(),
                driver: driver.to_owned(),
                api: Api::Wgpu { is_software: kind == "software" },
            })
        };
        listing.lines().filter_map(adapter).collect()
    })
}

fn ask(program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Option<String> {
    crate::platform::ask(Command::new(program).args(arguments))
}

/// The items that a list such as `4,0` picks, in its order, up to its first entry that names none.
fn picked<T: Clone>(all: Vec<T>, list: Option<String>, is_named: impl Fn(usize, &T, &str) -> bool) -> Vec<T> {
    let Some(list) = list else { return all };
    let find = |name: &str| {
        all.iter().enumerate().find(|(index, item)| is_named(*index, item, name.trim())).map(|it| it.1.clone())
    };
    list.split(',').map_while(find).collect()
}

//! What nvidia-smi says.

use super::{Api, Gpu, ask, picked};

pub(super) const VISIBLE: &str = "CUDA_VISIBLE_DEVICES";
const FORMAT: &str = "--format=csv,noheader";

/// NVML's bits, less those for being idle and for clocks that the user has set.
const THROTTLES: [(u64, &str); 5] = [
    (0x4, "power cap"),
    (0x8, "hardware slowdown"),
    (0x20, "heat"),
    (0x40, "heat, in hardware"),
    (0x80, "power brake"),
];

/// `None` if this machine has no NVIDIA GPU.
pub(super) fn visible(variable: &dyn Fn(&str) -> Option<String>) -> Option<Vec<Gpu>> {
    among(&ask("nvidia-smi", &["--query-gpu=index,uuid,driver_version,name", FORMAT])?, variable(VISIBLE))
}

fn among(listing: &str, visible: Option<String>) -> Option<Vec<Gpu>> {
    let rows: Vec<[&str; 4]> = listing
        .lines()
        .filter_map(|line| line.splitn(4, ',').map(str::trim).collect::<Vec<_>>().try_into().ok())
        .collect();
    // A slice of a GPU has an id of its own, which this listing lacks.
    let is_named = |_, [index, uuid, ..]: &[&str; 4], name: &str| {
        name == *index || name.starts_with("MIG-") || (name.starts_with("GPU-") && uuid.starts_with(name))
    };
    let is_slice = visible.as_ref().is_some_and(|list| list.starts_with("MIG-"));
    let gpu = |[index, _, driver, model]: [&str; 4]| Gpu {
        model: model.into(),
        driver: driver.into(),
        api: Api::Cuda { index: index.into(), is_slice },
    };
    (!rows.is_empty()).then(|| picked(rows, visible, is_named).into_iter().map(gpu).collect())
}

pub(super) fn readings(index: &str) -> Option<[String; 2]> {
    let answer =
        ask("nvidia-smi", &["--query-gpu=clocks.sm,clocks.mem,clocks_throttle_reasons.active", FORMAT, "-i", index])?;
    let [cores, memory, reasons] =
        answer.lines().next()?.split(',').map(str::trim).collect::<Vec<_>>().try_into().ok()?;
    let bits = u64::from_str_radix(reasons.trim_start_matches("0x"), 16).unwrap_or(0);
    let causes: Vec<&str> = THROTTLES.iter().filter(|(bit, _)| bits & bit != 0).map(|&(_, cause)| cause).collect();
    Some([format!("cores {cores}, memory {memory}"), causes.join(", ")])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_visible_device_is_chosen_by_index_or_uuid() {
        let listing = "0, GPU-aa11, 550.54, NVIDIA L4\n4, GPU-bb22, 550.54, NVIDIA H100 PCIe\n";
        let model = |visible: Option<&str>| among(listing, visible.map(String::from)).unwrap().first().map(Gpu::name);
        assert_eq!(model(None).unwrap(), "NVIDIA L4");
        assert_eq!(model(Some("4,0")).unwrap(), "NVIDIA H100 PCIe");
        assert_eq!(model(Some("GPU-bb")).unwrap(), "NVIDIA H100 PCIe");
        assert_eq!([model(Some("")), model(Some("-1,0"))], [None, None]);
    }
}

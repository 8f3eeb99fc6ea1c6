//! Which GPU a CUDA program will use. It is known by its model, since its index depends on who asks.

use std::process::Command;

/// With this setting CUDA numbers devices as nvidia-smi does.
pub(crate) const ORDER: &str = "CUDA_DEVICE_ORDER";
pub(crate) const BY_BUS: &str = "PCI_BUS_ID";

#[derive(Debug, PartialEq)]
pub(crate) struct Gpu {
    pub(crate) model: String,
    pub(crate) driver: String,
}

/// `visible` is the value of `CUDA_VISIBLE_DEVICES`.
pub(crate) fn in_use(visible: Option<&str>) -> Option<Gpu> {
    let query = ["--query-gpu=index,uuid,driver_version,name", "--format=csv,noheader"];
    let listing = Command::new("nvidia-smi").args(query).output().ok()?;
    first_visible(&String::from_utf8_lossy(&listing.stdout), visible)
}

fn first_visible(listing: &str, visible: Option<&str>) -> Option<Gpu> {
    let wanted = visible.and_then(|list| list.split(',').next()).map(str::trim);
    listing.lines().find_map(|line| {
        let [index, uuid, driver, model] = line.splitn(4, ',').map(str::trim).collect::<Vec<_>>().try_into().ok()?;
        let is_wanted =
            wanted.is_none_or(|wanted| wanted == index || (wanted.starts_with("GPU-") && uuid.starts_with(wanted)));
        is_wanted.then(|| Gpu { model: model.to_owned(), driver: driver.to_owned() })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_visible_device_is_chosen_by_index_or_uuid() {
        let listing = "0, GPU-aa11, 550.54, NVIDIA L4\n4, GPU-bb22, 550.54, NVIDIA H100 PCIe\n";
        let model = |visible| first_visible(listing, visible).map(|gpu| gpu.model);
        assert_eq!(model(None).unwrap(), "NVIDIA L4");
        assert_eq!(model(Some("4,0")).unwrap(), "NVIDIA H100 PCIe");
        assert_eq!(model(Some("GPU-bb")).unwrap(), "NVIDIA H100 PCIe");
        assert_eq!(model(Some("")), None);
    }
}

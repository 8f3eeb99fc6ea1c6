//! What rocm-smi says.

use std::collections::BTreeMap;

use super::{Api, Gpu, ask, picked};

/// Each picks from what the one before it has left. HIP takes CUDA's variable if its own is not set.
pub(super) const VISIBLE: [&str; 2] = ["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"];

type Fields = BTreeMap<String, String>;

/// By `card0` or `system`. Releases differ in the letter case of their keys.
fn report(arguments: &[&str]) -> Option<BTreeMap<String, Fields>> {
    let answer = ask("rocm-smi", &[arguments, &["--json"]].concat())?;
    let parts: BTreeMap<String, BTreeMap<String, serde_json::Value>> =
        serde_json::from_str(answer[answer.find('{')?..].trim()).ok()?;
    let plain = |(key, value): (String, serde_json::Value)| {
        (key.to_lowercase(), value.as_str().map_or(value.to_string(), String::from))
    };
    Some(parts.into_iter().map(|(name, fields)| (name, fields.into_iter().map(plain).collect())).collect())
}

/// `None` if this machine has no AMD GPU.
pub(super) fn visible(variable: &dyn Fn(&str) -> Option<String>) -> Option<Vec<Gpu>> {
    let report = report(&["--showproductname", "--showdriverversion"])?;
    let driver = report.values().find_map(|fields| fields.get("driver version")).cloned().unwrap_or_default();
    let cards = report.iter().filter_map(|(name, fields)| {
        let index: u32 = name.strip_prefix("card")?.parse().ok()?;
        let model = ["card series", "gfx version", "card model"]
            .iter()
            .find_map(|key| fields.get(*key).filter(|it| *it != "N/A"))?;
        Some((index, Gpu { model: model.clone(), driver: driver.clone(), api: Api::Rocm { index: index.to_string() } }))
    });
    let all: Vec<Gpu> = cards.collect::<BTreeMap<_, _>>().into_values().collect();
    let lists = [variable(VISIBLE[0]), variable(VISIBLE[1]).or_else(|| variable(super::nvidia::VISIBLE))];
    (!all.is_empty()).then(|| {
        lists.into_iter().fold(all, |left, list| picked(left, list, |index, _, name| name == index.to_string()))
    })
}

pub(super) fn readings(index: &str) -> Option<[String; 2]> {
    let card = |what: &str| report(&[what, "-d", index])?.remove(&format!("card{index}"));
    let clocks = card("--showclocks")?;
    let [cores, memory] = ["sclk", "mclk"]
        .map(|clock| clocks.get(&format!("{clock} clock speed:")).map(|it| it.trim_matches(['(', ')'])));
    let status = card("--showmetrics").and_then(|fields| fields.get("throttle_status")?.parse::<u64>().ok());
    let throttling = status.filter(|&bits| bits != 0).map(|bits| format!("status {bits:#x}"));
    Some([format!("cores {}, memory {}", cores?, memory?), throttling.unwrap_or_default()])
}

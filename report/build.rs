//! Takes plotly.js out of the crate that ships it, so that the rest of that crate is neither optimised nor linked.
//! Only its line charts are kept: starting its maps and 3D as well takes a browser over a second.

use std::collections::{HashMap, HashSet};
use std::error::Error;

use regex::Regex;

const CHANGED: &str = "plotly's bundle has changed";

fn main() -> Result<(), Box<dyn Error>> {
    let scripts = plotly::Plot::offline_js_sources();
    let bundle = scripts.split_once('>').and_then(|(_, rest)| rest.split_once("</script>\n"));
    let (bundle, _) = bundle.filter(|(bundle, _)| bundle.contains("plotly.js v")).ok_or(CHANGED)?;
    // Its last module registers every kind of chart but lines, which are built in.
    let (before, list) = bundle.rsplit_once(".register([").ok_or(CHANGED)?;
    let bundle = format!("{before}.register([{}", &list[list.find("])").ok_or(CHANGED)?..]);
    println!("cargo::rerun-if-changed=build.rs");
    Ok(std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR")?).join("plotly.js"), reachable(&bundle)?)?)
}

/// The bundle without the modules that its last one never loads. esbuild defines each as `var name=wrap(…)`, and
/// loads it with `name()`.
fn reachable(bundle: &str) -> Result<String, Box<dyn Error>> {
    let wrap = Regex::new(r"var ([0-9A-Za-z_$]+)=\(e,t\)=>\(\)=>\(t\|\|e\(")?.captures(bundle).ok_or(CHANGED)?;
    let definition = Regex::new(&format!(r"var ([0-9A-Za-z_$]+)={}\(", regex::escape(&wrap[1])))?;
    let starts: Vec<usize> = definition.find_iter(bundle).map(|found| found.start()).chain([bundle.len()]).collect();
    let modules: Vec<&str> = starts.windows(2).map(|ends| &bundle[ends[0]..ends[1]]).collect();
    // An ES module is wrapped otherwise, and goes with the module before it.
    let any = Regex::new(r"(?:^|[;,} ])([0-9A-Za-z_$]{2,})=[0-9A-Za-z_$]{2}\(\(?[0-9A-Za-z_$,]*\)?=>\{")?;
    let mut homes: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, module) in modules.iter().enumerate() {
        let names = any.captures_iter(module).chain(definition.captures(module)).filter_map(|found| found.get(1));
        names.for_each(|name| homes.entry(name.as_str()).or_default().push(index));
    }
    let (load, mut kept, mut pending) = (Regex::new(r"[0-9A-Za-z_$]+\(\)")?, HashSet::new(), vec![modules.len() - 1]);
    while let Some(index) = pending.pop() {
        if kept.insert(index) {
            let loaded =
                load.find_iter(modules[index]).filter_map(|call| homes.get(call.as_str().trim_end_matches("()")));
            pending.extend(loaded.flatten());
        }
    }
    let kept = modules.iter().enumerate().filter(|(index, _)| kept.contains(index)).map(|(_, module)| *module);
    Ok([&bundle[..starts[0]]].into_iter().chain(kept).collect())
}

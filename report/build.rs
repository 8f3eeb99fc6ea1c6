//! Takes plotly.js out of the crate that ships it, so that the rest of that crate is neither optimised nor linked.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scripts = plotly::Plot::offline_js_sources();
    let bundle = scripts.split_once('>').and_then(|(_, rest)| rest.split_once("</script>\n"));
    let (bundle, _) = bundle.filter(|(bundle, _)| bundle.contains("plotly.js v")).ok_or("plotly's bundle has moved")?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR")?).join("plotly.js"), bundle)?)
}

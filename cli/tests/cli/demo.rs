use crate::sandbox::{Sandbox, has};

#[test]
#[ignore = "compiles and times real code for a minute: cargo test --release -- --ignored"]
fn the_demo_measures_its_history_and_writes_a_site() {
    let home = std::env::var("HOME").unwrap();
    let rustup = std::env::var("RUSTUP_HOME").unwrap_or(format!("{home}/.rustup"));
    let outside = Sandbox::new().with("RUSTUP_HOME", &rustup);
    has(&outside.ok("demo demo").out, &["demo/site/index.html"]);
    let demo = outside.at("project/demo");
    assert_eq!(demo.sql("SELECT count(*) || '' FROM results WHERE benchmark = 'sort' AND status = 'ok'"), ["448"]);
    assert_eq!(demo.sql("SELECT count(*) || '' FROM results WHERE benchmark = 'matmul'"), ["56"]);
    has(
        &crate::report::site(&demo)["index.html"],
        &["m3-max (reference)", "The element type is unknown", "time by commit"],
    );
}

#[test]
fn the_demo_leaves_a_folder_that_is_in_use_alone() {
    let project = Sandbox::new();
    project.write("mine", "");
    has(&project.exits(2, "demo .").err, &["not empty"]);
}

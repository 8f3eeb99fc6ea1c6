//! Splitting a suite, results as text, and sweeps that share a machine.

use crate::sandbox::{COST, Sandbox, eventually, has};

#[test]
fn shards_split_by_benchmark_and_cover_the_suite_once() {
    let project = Sandbox::with_config(&["a", "b", "c"].map(|name| COST.replace("work", name)).concat());
    project.write("cost", "1");
    project.ok("run --shard 1/2");
    assert_eq!(project.columns("benchmark"), ["a", "a", "c", "c"]);
    project.ok("run --shard 2/2");
    has(&project.ok("run --shard 4/4").err, &["nothing to measure"]);
    assert_eq!(project.columns("benchmark")[4..], ["b", "b"]);
    has(&project.exits(2, "run --shard 0/2").err, &["counting from 1"]);
}

#[test]
fn a_shard_holds_all_that_its_store_does_and_a_cut_one_is_refused() {
    let project = Sandbox::with_config(&format!("{COST}[[benchmark]]\nname = 'bad'\ncommand = 'false'"));
    project.commit(&[("cost", "3")]);
    project.exits(3, "run");
    project.ok("export --out night.jsonl");
    let elsewhere = project.at("elsewhere");
    let shard = project.read("night.jsonl");
    elsewhere.write("cut.jsonl", &shard[..shard.len() - 9]);
    elsewhere.write("data/2026/night.jsonl", shard.replace('\n', "\r\n"));
    has(&elsewhere.exits(2, "merge data cut.jsonl").err, &["cut.jsonl", "is cut short"]);
    assert_eq!(elsewhere.json(0, "merge data data")["merged"][0]["runs"], 1);
    assert_eq!(elsewhere.ok("export --samples").out, project.ok("export --samples").out);
    assert_eq!(elsewhere.list("runs"), project.list("runs"));
}

#[test]
fn two_sweeps_of_different_projects_take_turns() {
    let config = |command: &str| {
        format!("[[benchmark]]\nname = 'b'\ncommand = '{command}'\nshell = true\nsamples = 1\nwarmup = 0")
    };
    let first = Sandbox::with_config(&config("touch began; until [ -e go ]; do sleep 0.01; done; touch ../ended"));
    let second = first.at("second");
    second.commit(&[("benchsweep.toml", &config("test -e ../ended"))]);
    let mut earlier = first.start("run");
    eventually(|| first.folder.join("began").exists());
    let mut later = second.start("run");
    eventually(|| second.read("log").contains("waiting"));
    first.write("go", "");
    assert!(earlier.wait().unwrap().success() && later.wait().unwrap().success(), "{}", second.read("log"));
}

//! What helps a newcomer: examples, completions, man pages, the schema and `doctor`.

use crate::sandbox::{Sandbox, has};

#[test]
fn every_command_has_an_example_a_man_page_and_completions() {
    let project = Sandbox::new();
    project.ok("man pages");
    let (help, completions) = (project.ok("--help").out, project.ok("completions fish").out);
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let names: Vec<&str> = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|it| !["", "help"].contains(it))
        .collect();
    assert!(names.len() > 20, "{names:?}");
    for name in names {
        has(
            project.ok(&format!("{name} --help")).out.split("\nExample").nth(1).unwrap(),
            &[&format!("benchsweep {name}")],
        );
        has(&project.read(&format!("pages/benchsweep-{name}.1")), &[".SH SYNOPSIS"]);
        has(&completions, &[&format!("-a \"{name}\"")]);
    }
}

#[test]
fn doctor_needs_no_project_and_reports_conditions_and_each_workload() {
    let report = Sandbox::new().json(0, "doctor --budget 6s");
    assert_eq!(report["conditions"][0]["name"], "other work");
    let workloads = report["workloads"].as_array().unwrap();
    assert_eq!(workloads.iter().map(|it| &it["workload"]).collect::<Vec<_>>(), ["arithmetic", "cache", "memory"]);
    assert!(
        workloads
            .iter()
            .all(|it| it["pairs"].is_u64() && it["noise"].is_number() && it.get("smallest_change").is_some())
    );
}

#[test]
#[ignore = "needs check-jsonschema"]
fn the_schema_accepts_our_configs_and_refuses_a_wrong_type() {
    let project = Sandbox::new();
    project.write("schema.json", project.ok("schema").out);
    project.write("wrong.toml", "[[benchmark]]\nname = 'b'\ncommand = 'x'\nbudget = 2");
    let ours = format!("{}/..", env!("CARGO_MANIFEST_DIR"));
    let files = ["benchsweep.toml", "configs/[gkm]*.toml", "configs/examples/*/benchsweep.toml"]
        .map(|it| format!("'{ours}'/{it}"));
    project.shell(&format!("check-jsonschema --schemafile schema.json {}", files.join(" ")));
    has(&project.shell("! check-jsonschema --schemafile schema.json wrong.toml"), &["budget"]);
}

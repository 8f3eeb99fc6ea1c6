//! The config's errors, and `init`.

use crate::sandbox::{Sandbox, has};

#[test]
fn errors_point_at_the_line_and_suggest_the_nearest_word() {
    let project = Sandbox::with_config("");
    let cases = [
        ("command = 'x'\ntimout = '1s'", ":4: unknown key `timout`", "did you mean `timeout`?"),
        ("command = 'x {sise}'\ngrid.size = [1]", ":3: unknown placeholder `sise`", "did you mean `size`?"),
        ("kernel = 'matmull'", ":3: unknown kernel `matmull`", "did you mean `matmul`?"),
        ("command = 'x'\nformat = 'line'", ":4: unknown format `line`", "did you mean `lines`?"),
        (
            "command = 'x'\n\ngrid.n = { powers = [2], form = 1, to = 4 }",
            ":5: unknown key `form`",
            "did you mean `from`?",
        ),
        ("command = 'x'\ngrid.n = [1]\nwork = { flop = '2*m' }", ":5: unknown parameter `m`", "`n`"),
        ("command = 'x'\nbudget = 2", ":4: expected a time", "\"2s\""),
        ("command = 'x'\nsamples = 0", ":4: expected a whole number from 1", "samples = 0"),
        ("command = 'x | y'", ":3: `|` needs a shell", "shell = true"),
        (
            "command = 'x'\ngrid.a = { from = 1, to = 9999 }\ngrid.b = { from = 1, to = 9999 }",
            ":4: this grid has more",
            "100000",
        ),
        (
            "command = 'x'\n[[benchmark]]\nname = 'encode'\ncommand = 'y'",
            ":5: there is already a benchmark named `encode`",
            "its own",
        ),
        ("command = 'x", ":3:", "command = 'x"),
    ];
    for (keys, place, hint) in cases {
        project.write("benchsweep.toml", format!("[[benchmark]]\nname = 'encode'\n{keys}"));
        has(&project.exits(2, "run").err, &[&format!("benchsweep.toml{place}"), hint]);
    }
}

#[test]
fn a_config_saved_on_windows_reads_the_same() {
    let project = Sandbox::with_config("");
    let text = "\u{feff}[[benchmark]]\r\nname = 'größe'\r\ncommand = 'true'\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        project.write("benchsweep.toml", bytes);
        assert_eq!(project.json(0, "run --dry-run")["points"][0]["benchmark"], "größe");
    }
}

#[test]
fn init_fits_the_project_and_never_overwrites() {
    let project = Sandbox::new();
    project.commit(&[("Cargo.toml", "[package]\nname = 'app'"), ("src/main.rs", "")]);
    project.ok("init");
    has(&project.read("benchsweep.toml"), &["build = \"cargo build --release"]);
    has(&project.ok("run --dry-run").out, &["release/app"]);
    has(&project.exits(2, "init").err, &["there is a config already"]);

    let scripts = project.at("scripts");
    scripts.commit(&[("bench.sh", "true")]);
    scripts.ok("init");
    scripts.ok("run");
    assert_eq!(scripts.list("benchmarks")[0]["name"], "bench");
}

#[test]
fn the_ready_suites_are_valid() {
    let project = Sandbox::with_config("");
    for suite in ["matmul", "kernels"] {
        project.write("benchsweep.toml", std::fs::read(format!("../configs/{suite}.toml")).unwrap());
        assert!(project.json(0, "run --dry-run")["points"].as_array().unwrap().len() >= 28);
    }
}

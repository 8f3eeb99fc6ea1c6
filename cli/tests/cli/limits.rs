//! Input past a stated limit is refused, within a cap on memory and processor time.

use std::io::Write;

use crate::sandbox::{Sandbox, has};

#[track_caller]
fn refuses(project: &Sandbox, code: i32, args: &str, words: &str) {
    let capped =
        format!("ulimit -v 2000000; ulimit -t 60; {} {args} 2>&1; echo exit $?", env!("CARGO_BIN_EXE_benchsweep"));
    has(&project.shell(&capped), &[words, &format!("exit {code}")]);
}

/// A small gzip file that unpacks to `start`, and then so many MiB of `filler`.
fn bomb(start: &str, filler: u8, mebibytes: usize) -> Vec<u8> {
    let packed = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    [packed(start.as_bytes()), packed(&vec![filler; 1 << 20]).repeat(mebibytes)].concat()
}

#[test]
fn a_file_that_unpacks_to_too_much_is_refused() {
    let project = Sandbox::new();
    project.write("huge.json.gz", bomb("{\"results\": [", b' ', 4000));
    refuses(&project, 2, "import huge.json.gz", "more than 512 MiB");
    project.write("huge.csv.gz", bomb("commit,n,value\na,1,2\n", b'1', 4000));
    refuses(&project, 2, "import huge.csv.gz", "limit of 16 MiB");
    project.write("huge.jsonl", format!("{{\"benchsweep\":1}}\n\"{}", "x".repeat(65 << 20)));
    refuses(&project, 2, "merge huge.jsonl", "line 2 is");
}

#[test]
fn deep_nesting_long_names_and_wide_tables_are_refused() {
    let project = Sandbox::new();
    let columns: String = (0..2000).map(|column| format!(",m{column}")).collect();
    for (text, words) in [
        (format!("{{\"results\": {}", "[".repeat(1_000_000)), "file:1"),
        (format!("<Catch2TestRun>{}", "<TestCase name=\"a\">".repeat(100_000)), "file"),
        (format!("test x{} ... bench: 5 ns/iter (+/- 1)", "/1".repeat(100_000)), "over 4096 bytes"),
        (format!("commit,benchmark,value\na,{},1", "x".repeat(5000)), "over 4096 bytes"),
        (format!("n{columns}\n1{}", ",1.5".repeat(2000)), "more than 1000 columns"),
    ] {
        project.write("file", text);
        refuses(&project, 2, "import file --commit a", words);
    }
    assert!(!project.folder.join(".benchsweep").exists());
}

#[test]
fn a_config_past_its_limits_is_refused_before_anything_runs() {
    let project = Sandbox::with_config("");
    let benchmark = "[[benchmark]]\nname = 'b'\ncommand = 'true'\n";
    for (rest, words) in [
        ("grid.n = { from = 1, to = 1e15 }".to_owned(), "more than 100000 points"),
        (
            ["a", "b", "c", "d"].map(|axis| format!("grid.{axis} = {{ from = 1, to = 9999 }}\n")).concat(),
            "more than 100000 points",
        ),
        (format!("grid.n = {}", "[".repeat(100_000)), "benchsweep.toml:4"),
        (format!("grid.n = ['{}']", "x".repeat(5000)), "4096 bytes"),
        (format!("# {}", "x".repeat(5 << 20)), "over 4 MiB"),
    ] {
        project.write("benchsweep.toml", format!("{benchmark}{rest}"));
        refuses(&project, 2, "run", words);
    }
    project.write("benchsweep.toml", benchmark.replace("'b'", &format!("'{}'", "x".repeat(5000))));
    refuses(&project, 2, "run", "4096 bytes");
}

#[test]
fn a_child_that_prints_without_end_fails_its_point_and_nothing_else() {
    let project = Sandbox::with_config("");
    for (keys, words) in [
        ("command = 'yes'\ntimeout = '1s'", "timeout"),
        ("command = 'cat /dev/zero'\nformat = 'lines'\ntimeout = '1s'", "timeout"),
        ("command = 'yes benchsweep: time 1 s'\nformat = 'lines'\ntimeout = '1h'", "more than the limit"),
        ("command = 'yes'\nformat = 'go'\ntimeout = '1h'", "more than the limit"),
    ] {
        project.write("benchsweep.toml", format!("[[benchmark]]\nname = 'b'\n{keys}"));
        refuses(&project, 3, "run", words);
    }
    assert_eq!(project.sql("PRAGMA integrity_check"), ["ok"]);
}

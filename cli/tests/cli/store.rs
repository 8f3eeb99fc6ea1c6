//! The store as a file.

use std::fs;
use std::process::Stdio;

use crate::sandbox::{Sandbox, has};

const TABLE: &str = "commit,machine,benchmark,n,unit,value\na,m,b,1,s,2\n";

#[test]
fn a_foreign_or_newer_file_is_refused_untouched() {
    let project = Sandbox::new();
    project.import(TABLE);
    let sql = |name: &str, sql: &str| {
        rusqlite::Connection::open(project.folder.join(name)).unwrap().execute_batch(sql).unwrap()
    };
    sql(".benchsweep/results.db", "PRAGMA user_version = 99");
    sql("other.db", "CREATE TABLE run (id)");
    for (name, cause) in [
        (".benchsweep/results.db", "format 99, newer"),
        ("other.db", "not a benchsweep store"),
        ("table.csv", "not a benchsweep store"),
    ] {
        let before = fs::read(project.folder.join(name)).unwrap();
        for command in ["list runs", "import table.csv"] {
            has(&project.exits(2, &format!("{command} --db {name}")).err, &[name, cause]);
        }
        assert_eq!(fs::read(project.folder.join(name)).unwrap(), before);
    }
}

#[test]
fn reading_creates_no_store_and_one_at_rest_is_one_file_that_git_ignores() {
    let project = Sandbox::new();
    project.commit(&[("table.csv", TABLE)]);
    has(&project.exits(2, "export").err, &["there is no store here"]);
    assert!(!project.folder.join(".benchsweep").exists());
    project.import(TABLE);
    project.ok("list runs");
    assert_eq!(fs::read_dir(project.folder.join(".benchsweep")).unwrap().count(), 2);
    assert_eq!(project.git("status --porcelain"), "");
    has(&project.exits(2, "export --out .benchsweep/results.db").err, &["the store itself"]);
}

#[test]
fn twelve_writers_on_a_new_store_all_land() {
    let project = Sandbox::new();
    project.write("table.csv", TABLE);
    let start =
        |job| project.command(&format!("import table.csv --machine job-{job}")).stdout(Stdio::null()).spawn().unwrap();
    for mut job in (0..12).map(start).collect::<Vec<_>>() {
        assert!(job.wait().unwrap().success());
    }
    assert_eq!(project.list("machines").len(), 12);
}

#[test]
fn a_point_without_samples_takes_about_21_bytes() {
    let project = Sandbox::new();
    let rows = (0..100_000).map(|row| format!("c{},{},s,0.{row}1\n", row / 500, row % 500));
    project.import(&rows.fold("commit,n,unit,value\n".to_owned(), |table, row| table + &row));
    let bytes = fs::metadata(project.folder.join(".benchsweep/results.db")).unwrap().len();
    assert!(bytes < 22 * 100_000, "{bytes}");
    assert_eq!(project.sql("SELECT count(*) || ' ' || max(\"commit\") FROM results WHERE params = 'n=7'"), ["200 c99"]);
}

#[test]
fn a_closed_pipe_ends_an_export_quietly() {
    let project = Sandbox::new();
    project.import(TABLE);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = project.command("export").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(141), Vec::new()));
}

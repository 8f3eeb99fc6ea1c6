//! Joining stores.

use crate::sandbox::{COST, Sandbox, has};

/// Three stores of one repository: two machines, and a later commit.
fn stores() -> Sandbox {
    let project = Sandbox::with_config(COST);
    project.commit(&[("cost", "3")]);
    project.ok("run --db a.db --machine a");
    project.ok("run --db b.db --machine b");
    project.commit(&[("cost", "4")]);
    project.ok("run --db c.db --machine a");
    project
}

fn edit(project: &Sandbox, from: &str, to: &str, sql: &str) {
    std::fs::copy(project.folder.join(from), project.folder.join(to)).unwrap();
    rusqlite::Connection::open(project.folder.join(to)).unwrap().execute_batch(sql).unwrap();
}

#[test]
fn a_merge_is_idempotent_and_order_free_and_needs_no_repository() {
    let project = stores();
    let before = std::fs::read(project.folder.join("a.db")).unwrap();
    let merged = ["a b c", "c b a a"].map(|order| {
        let site = project.at(order);
        order.split(' ').for_each(|name| drop(site.ok(&format!("merge ../project/{name}.db"))));
        assert_eq!(site.json(0, "merge ../project/b.db ../project/c.db")["merged"][1]["added"], 0);
        assert!(!site.ok("changes").err.contains("leaves out"));
        (site.ok("export --samples").out, site.list("runs"), site.ok("export --commit main..").out)
    });
    assert_eq!(merged[0], merged[1]);
    assert_eq!(merged[0].1.len(), 3);
    assert_eq!(std::fs::read(project.folder.join("a.db")).unwrap(), before);
}

#[test]
fn a_run_that_was_merged_unfinished_is_completed_by_a_later_merge() {
    let project = stores();
    let unfinished = "UPDATE run SET measurements = NULL, status = 'partial'; DELETE FROM sampling WHERE id % 2 = 0;
        DELETE FROM measurement WHERE id % 2 = 0; UPDATE sampling SET unfinished = 1, samples = '[9]'";
    edit(&project, "a.db", "early.db", unfinished);
    project.ok("merge early.db");
    assert_eq!(project.list("runs")[0]["status"], "partial");
    project.ok("merge a.db");
    project.ok("merge early.db");
    assert_eq!(project.list("runs")[0]["status"], "complete");
    assert_eq!(project.ok("export --samples").out, project.ok("export --samples --db a.db").out);
}

#[test]
fn a_store_that_cannot_be_trusted_is_refused_and_nothing_is_merged() {
    let project = stores();
    project.ok("merge a.db");
    let endless = "ALTER TABLE tip RENAME TO old; CREATE VIEW tip AS
        WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id, 'x' AS branch, 1 AS revision FROM n";
    for (from, sql, message) in [
        ("c.db", endless, "bad.db: it holds altered tables"),
        ("c.db", "UPDATE sampling SET samples = '[]'", "bad.db: it holds a value that is no number"),
        ("c.db", "UPDATE run SET facts = 'x'", "bad.db: "),
        ("c.db", "UPDATE benchmark SET name = hex(zeroblob(5000))", "bad.db: it holds a name of over 4096 bytes"),
        ("c.db", "PRAGMA user_version = 99", "bad.db: this store has format 99"),
        ("c.db", "PRAGMA application_id = 1", "bad.db: this is not a benchsweep store"),
        ("a.db", "UPDATE sampling SET samples = '[7]'", "is already stored with another time"),
    ] {
        edit(&project, from, "bad.db", sql);
        has(&project.exits(2, "merge b.db bad.db").err, &[message, "hint:"]);
    }
    project.write("cut.db", &std::fs::read(project.folder.join("c.db")).unwrap()[..20_000]);
    has(&project.exits(2, "merge b.db cut.db").err, &["cut.db: "]);
    has(&project.exits(2, "merge b.db none.db").err, &["none.db: there is no store here"]);
    assert_eq!(project.list("runs").len(), 1);
}

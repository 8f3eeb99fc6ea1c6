//! Every kind of export comes back as it went.

use crate::sandbox::{Sandbox, has};

const TABLE: &str = "commit,date,machine,benchmark,params,metric,unit,value,status,run,_samples,_kind\n\
    a,2026-01-01,laptop,=cmd(),n=1;k=4K,time,s,2,ok,1,1 2 9,\n\
    a,2026-01-01,laptop,=cmd(),n=1;k=4K,time,s,3,ok,2,,\n\
    a,2026-01-01,unit,=cmd(),n=1;k=4K,time,s,,failed,1,,\n\
    b,2026-01-02,@x (ms),-b,,gain,,-2.5,ok,1,-3 -2,\n\
    b,2026-01-02,laptop,-b,,gain,,0.1,ok,1,,\n";

fn project() -> Sandbox {
    let project = Sandbox::new();
    project.import(TABLE);
    project
}

#[test]
fn importing_an_export_gives_the_same_measurements() {
    let project = project();
    let sorted = |sandbox: &Sandbox| {
        let mut rows = sandbox.columns("commit date machine benchmark params metric unit value status direction exact");
        rows.sort();
        rows
    };
    for format in ["csv", "json", "parquet"].into_iter().take(if cfg!(feature = "parquet") { 3 } else { 2 }) {
        for layout in ["samples", "wide"] {
            let copy = project.at(&format!("{layout}-{format}"));
            project.ok(&format!("export --{layout} --out {}/all.{format}", copy.folder.display()));
            copy.ok(&format!("import all.{format}"));
            assert_eq!(sorted(&copy), sorted(&project), "{layout} {format}");
            if layout == "samples" {
                assert_eq!(copy.ok("export --samples").out, project.ok("export --samples").out);
                has(&copy.ok("export --samples").out, &[",1 2 9\n"]);
            }
        }
    }
}

#[test]
fn no_cell_can_run_as_a_formula() {
    let project = project();
    for layout in ["samples", "wide"] {
        let out = project.ok(&format!("export --{layout}")).out;
        for record in csv::ReaderBuilder::new().has_headers(false).from_reader(out.as_bytes()).records() {
            let is_safe =
                |cell: &str| !cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.parse::<f64>().is_ok();
            assert!(record.as_ref().unwrap().iter().all(is_safe), "{record:?}");
        }
    }
}

#[test]
fn an_export_can_be_narrowed() {
    let project = project();
    let count = |flags: &str| project.json(0, &format!("export {flags}")).as_array().unwrap().len();
    assert_eq!(["", "--metric gain", "--commit a", "--commit a..b --machine laptop"].map(count), [5, 2, 3, 1]);
    has(&project.exits(2, "export --metric tiem").err, &["nothing has the metric `tiem`"]);
}

#[cfg(feature = "parquet")]
#[test]
#[ignore = "needs Python with DuckDB"]
fn duckdb_opens_the_parquet_file_with_proper_types() {
    let project = project();
    project.ok("export --samples --out all.parquet");
    let script = "import duckdb, sys\n\
        table = duckdb.read_parquet(sys.argv[1])\n\
        print(*(f'{name}:{kind}' for name, kind in zip(table.columns, table.types)))\n\
        print(*table.aggregate('sum(value), epoch(max(date)), max(len(_samples))').fetchall()[0])";
    let output =
        std::process::Command::new("python3").args(["-c", script]).arg(project.folder.join("all.parquet")).output();
    let output = output.map(|output| String::from_utf8([output.stdout, output.stderr].concat()).unwrap()).unwrap();
    let types = ["commit:VARCHAR date:TIMESTAMP WITH TIME ZONE", "value:DOUBLE", "exact:BOOLEAN", "_samples:DOUBLE[]"];
    has(&output, &types);
    has(&output, &["2.6 1767312000.0 3"]);
}

#[test]
fn standard_output_as_a_file_is_added_to() {
    let project = Sandbox::new();
    project.import("commit,unit,value\na,s,1");
    project.shell(&format!("echo before > log; {} export --out /dev/stdout >> log", env!("CARGO_BIN_EXE_benchsweep")));
    assert!(project.read("log").starts_with("before\ncommit,date"));
}

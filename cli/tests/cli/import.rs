//! Tables in and out.

use crate::sandbox::{COST, Sandbox, has};

const CLEAN: &str = "commit,date,machine,benchmark,n,unit,value\nv1,2026-01-31,m,größe,1024,ms,1234.5\nv1,2026-01-31,m,größe,2,ms,0.25\n";

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let project = Sandbox::new();
    project.import(CLEAN);
    let expected = project.rows();
    assert_eq!(project.columns("params metric unit value"), ["n=2 time s 0.00025", "n=1024 time s 1.2345"]);
    let german = "Titel;;\r\n\r\nValue (ms);n;Commit;Date;Machine;Benchmark\r\n0,25;2;v1;31.01.2026;m;größe\r\n;;;;;\r\n1.234,5;1.024;v1;31.01.2026;m;größe\r\n";
    let files: [Vec<u8>; 5] = [
        german.chars().map(|c| c as u8).collect(),
        format!("\u{feff}{}", CLEAN.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        CLEAN.replace('\n', "\r").replace("1024", "1024.0").into(),
        CLEAN.replace(",unit", "").replace("ms,1234.5", "1.2345 s").replace("ms,0.25", "250µs").into(),
        format!("{CLEAN}# the end\n{}", CLEAN.lines().next().unwrap()).into(),
    ];
    for (index, file) in files.iter().enumerate() {
        project.write("saved.csv", file);
        assert_eq!(project.json(0, "import saved.csv")["imports"][0]["added"], 0, "file {index}");
    }
    assert_eq!(project.rows(), expected);
}

#[test]
fn an_export_comes_back_whole_and_adds_nothing_where_it_came_from() {
    let project = Sandbox::with_config(COST);
    project.commit(&[("cost", "3")]);
    project.ok("run");
    project.exits(3, "run HEAD~1");
    project.write("paper.csv", "benchmark,params,unit,value\n\"=a \"\"b\"\"\n\\\",k=x\\;y\\=z ;,GB/s,-2.5");
    project.ok("import paper.csv --reference --machine @paper");
    project.ok("export --out all.csv");
    has(
        &project.read("all.csv"),
        &["commit,date,machine,benchmark,params,metric,unit,value,status,run,measured_at,direction,exact,dirty,_"],
    );
    has(&project.read("all.csv"), &["'@paper,\"'=a", ",-2500000000,"]);
    assert_eq!(project.json(0, "import all.csv")["imports"][0]["added"], 0);

    let elsewhere = project.at("elsewhere");
    elsewhere.ok("import ../project/all.csv");
    assert_eq!(elsewhere.rows(), project.rows());
    assert_eq!(elsewhere.list("benchmarks")[0]["name"], "=a \"b\"\n\\");
}

#[test]
fn only_a_value_is_needed() {
    let project = Sandbox::new();
    project.write("lap.csv", "value\n2.5\n");
    has(&project.exits(2, "import lap.csv").err, &["names no commit", "--commit"]);
    let head = project.commit(&[]);
    has(&project.ok("import lap.csv --machine m").err, &["taken as seconds"]);
    assert_eq!(project.columns("commit machine benchmark metric unit value"), [format!("{head} m lap time s 2.5")]);
}

#[test]
fn a_list_of_sizes_over_a_list_of_values_is_a_curve() {
    let project = Sandbox::new();
    project.write("sweep.txt", "[2, 4,\n 8]\n[1.5e-3, nan, 70.25]\nLaptop, 16 GB\n");
    project.ok("import sweep.txt --reference --name matmul --unit GFLOP/s");
    let expected = ["n=2 1500000 ok", "n=4  skipped", "n=8 70250000000 ok"]
        .map(|row| format!("Laptop, 16 GB throughput FLOP/s higher {row}"));
    assert_eq!(project.columns("machine metric unit direction params value status"), expected);
    project.write("sweep.txt", "[2, 4]\n[1]");
    has(&project.exits(2, "import sweep.txt --reference").err, &["sweep.txt:2: there are 2 sizes but 1 values"]);
}

#[test]
fn a_nan_is_absent_and_every_json_output_stays_valid() {
    let project = Sandbox::new();
    project.write("t.csv", "commit,n,unit,value\na,1,s,1\na,2,s,NaN\na,3,s,inf\na,4,s,4\n");
    assert_eq!(project.json(0, "import t.csv")["imports"][0]["added"], 4);
    assert_eq!(project.columns("status"), ["ok", "skipped", "skipped", "ok"]);
    assert_eq!(project.list("runs")[0]["skipped"], 2);
}

#[test]
fn one_name_in_two_packages_is_two_series_and_a_true_duplicate_is_reported() {
    let project = Sandbox::new();
    let table = "commit,package,benchmark,unit,value\na,json,encode,s,1\na,xml,encode,s,2\n";
    project.import(table);
    assert_eq!(project.columns("params value"), ["package=json 1", "package=xml 2"]);
    project.write("twice.csv", format!("{table}\na,json,encode,s,5\n"));
    has(
        &project.exits(2, "import twice.csv").err,
        &["twice.csv:5:", "`encode package=json` is already given on line 2", "--repeats"],
    );
    project.ok("import twice.csv --repeats");
    assert_eq!(project.columns("value"), ["1", "2", "3", "2"]);
}

#[test]
fn bad_input_names_its_place_and_nothing_of_the_import_is_stored() {
    let project = Sandbox::new();
    project.import(CLEAN);
    project.write("good.csv", "commit,unit,value\nv2,s,1\n");
    let cases = [
        ("commit,unit,value\r\na,s,1\r\n\r\nb,s,fast\r\n", "bad.csv:4: `fast` is not a number"),
        ("commit,unit,value\na,s,1\nb,s", "bad.csv:3: this row has 2 cells"),
        ("commit,unit,value\na,s,1\n,s,2", "bad.csv:3: this row names no commit"),
        ("commit,unit,value\na,s,\"1,234\"", "bad.csv:2: the comma in `1,234` may mark"),
        ("commit,date,value\na,01/02/2026,1", "bad.csv:2: `01/02/2026` may have the day or the month first"),
        ("commit,value,Value\na,1,2", "bad.csv:1: two columns are named `value`"),
        ("commit,value\n", "bad.csv: the file holds no results"),
        ("hello", "bad.csv:1: this is no format"),
        ("", "bad.csv: the file is empty"),
    ];
    for (table, message) in cases {
        project.write("bad.csv", table);
        has(&project.exits(2, "import good.csv bad.csv").err, &[message, "hint:"]);
    }
    project.write("two.csv", "commit,machine,value\na,x,1\na,y,1");
    has(&project.exits(2, "import two.csv --machine z").err, &["--machine would mix the file's 2 machines"]);
    project.write("edited.csv", project.ok("export").out.replace("1.2345", "9"));
    has(&project.exits(2, "import good.csv edited.csv").err, &["is already stored with another time"]);
    assert_eq!(project.rows().len(), 2);
}

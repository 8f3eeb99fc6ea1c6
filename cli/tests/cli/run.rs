//! Measuring: formats, grids and failures.

use crate::sandbox::{COST, Sandbox, eventually, has, is_running};

fn script(command: &str, keys: &str) -> Sandbox {
    Sandbox::with_config(&format!("[[benchmark]]\nname = 'b'\nshell = true\ncommand = '''{command}'''\n{keys}"))
}

#[test]
fn every_point_of_a_grid_gets_the_median_of_exactly_its_samples() {
    let project = script(
        "echo noise; echo >> calls-{n}-{order}; echo benchsweep: time $(( {n} * $(wc -l < calls-{n}-{order}) )) us",
        "format = 'lines'\ngrid.n = [10, 2]\ngrid.order = ['up', 'down']\nsamples = 3\nwork = { bytes = '8*n' }",
    );
    has(&project.ok("run").out, &["30 µs", "2.67 MB/s"]);
    let expected =
        ["n=2;order=down 0.000006", "n=2;order=up 0.000006", "n=10;order=down 0.00003", "n=10;order=up 0.00003"];
    assert_eq!(project.columns("params value"), expected);
    assert_eq!(project.sql("SELECT samples FROM results WHERE params = 'n=2;order=up'"), ["[4e-6,6e-6,8e-6]"]);
}

#[test]
fn wall_time_comes_with_cpu_time_and_peak_memory() {
    let project = Sandbox::with_config("[[benchmark]]\nname = 'nap'\ncommand = 'sleep 0.05'\nsamples = 1");
    project.ok("run");
    assert_eq!(project.columns("metric unit direction"), ["cpu_time s lower", "peak_memory B lower", "time s lower"]);
    assert!(project.rows()[2]["value"].parse::<f64>().unwrap() >= 0.05);
}

#[test]
fn a_value_is_one_argument_and_never_code() {
    let project = Sandbox::with_config(
        "[[benchmark]]\nname = 'b'\ncommand = 'sh note.sh {v}'\nenv.V = '{v}'\ngrid.v = ['a b; $(touch hit) {v}']\nsamples = 1",
    );
    project.write("note.sh", r#"echo "$#|$1|$V" > seen"#);
    project.ok("run");
    assert_eq!(project.read("seen"), "1|a b; $(touch hit) {v}|a b; $(touch hit) {v}\n");
    assert!(!project.folder.join("hit").exists());
}

#[test]
fn results_are_read_from_a_folder_that_is_fresh_each_time() {
    let project = script(
        "[ {n} = 2 ] || echo benchsweep: time 5 s >> {out}/r",
        "format = 'lines'\nresults = '{out}/r'\ngrid.n = [1, 2]\nsamples = 2",
    );
    project.exits(3, "run");
    assert_eq!(project.sql("SELECT coalesce(samples, status) FROM results ORDER BY params"), ["[5.0,5.0]", "failed"]);
}

#[test]
fn crashes_and_unreadable_output_are_rows_and_the_sweep_goes_on() {
    let project = script(
        "echo why {n} >&2; case {n} in 1) exit 7;; 2) kill -SEGV $$;; 3) echo hello;; 4) echo benchsweep: time nan s;; 5) echo benchsweep: time 1 s;; esac",
        "format = 'lines'\ngrid.n = [1, 2, 3, 4, 5]\nsamples = 2",
    );
    has(&project.exits(3, "run").err, &["n=1: ended with exit status 7", "why 1"]);
    assert_eq!(project.columns("status value"), ["failed ", "failed ", "failed ", "failed ", "ok 1"]);
    for (reason, cause) in
        project.columns("_reason").iter().zip(["status 7\nwhy 1", "SIGSEGV", "printed no line", "no finite number"])
    {
        has(reason, &[cause]);
    }
    assert_eq!(project.list("runs")[0]["status"], "partial");
}

#[test]
fn a_skipped_point_is_absent_and_the_others_are_reported() {
    let project = script(
        "[ {n} = 2 ] && echo benchsweep: skip too even || echo benchsweep: time 1 s",
        "format = 'lines'\ngrid.n = [1, 2, 3]\nsamples = 1",
    );
    assert_eq!(project.json(0, "run")["runs"][0]["points"], serde_json::json!({ "ok": 2, "failed": 0, "skipped": 1 }));
    assert_eq!(project.columns("status value _reason"), ["ok 1 ", "skipped  too even", "ok 1 "]);
    project.exits(3, "run --set n=2");
}

#[test]
fn exactly_256_failures_do_not_wrap_to_success() {
    let project = Sandbox::with_config("[[benchmark]]\nname = 'b'\ncommand = 'false'\ngrid.n = { from = 1, to = 256 }");
    assert_eq!(project.json(3, "run")["runs"][0]["points"]["failed"], 256);
}

#[test]
fn a_missing_program_or_an_empty_range_is_a_failure_and_no_regression() {
    let project = Sandbox::with_config("[[benchmark]]\nname = 'b'\ncommand = './absent'");
    has(&project.exits(3, "run").err, &["could not start `absent`"]);
    has(&project.exits(3, "run HEAD..HEAD").err, &["nothing was measured"]);
    has(&project.exits(2, "run --bench other").err, &["no benchmark matches", "it has b"]);
}

#[test]
fn a_timeout_ends_the_whole_tree_even_what_holds_the_pipes_or_has_left_the_group() {
    let project = script(
        "if [ {n} = 1 ]; then sleep 600 & echo $! > child; (perl -MPOSIX -e 'setsid; sleep 600' & echo $! > daemon); echo stuck >&2; wait; fi",
        "grid.n = [1, 2]\ntimeout = '3s'\nsamples = 1",
    );
    project.exits(3, "run");
    let times =
        project.sql("SELECT status || coalesce(' ' || reason, '') FROM results WHERE metric = 'time' ORDER BY params");
    assert_eq!(times, ["timeout did not end within 3 s\nstuck", "ok"]);
    for pid in ["child", "daemon"].map(|file| project.read(file)) {
        eventually(|| !pid.is_empty() && !is_running(&pid));
    }
}

#[test]
fn a_child_left_in_the_background_neither_delays_nor_outlives_its_sample() {
    let project = script("sleep 600 & echo $! > child; echo benchsweep: time 1 s", "format = 'lines'\nsamples = 1");
    project.ok("run");
    eventually(|| !is_running(&project.read("child")));
}

#[test]
fn set_bench_and_dry_run_narrow_the_sweep() {
    let project = Sandbox::with_config(&format!("{COST}{}", COST.replace("work", "other")));
    project.write("cost", "4");
    let planned = project.json(0, "run --bench w* --set n=64,128 --dry-run");
    assert_eq!(planned["points"].as_array().unwrap().len(), 2);
    assert!(!project.folder.join(".benchsweep").exists());
    project.ok("run --bench w* --set n=64,128");
    assert_eq!(project.columns("benchmark params"), ["work n=64", "work n=128"]);
    has(&project.exits(2, "run --set m=1").err, &["has an axis `m`"]);
}

#[test]
fn kernels_show_their_throughput_and_skip_what_cannot_fit() {
    let project = Sandbox::with_config(
        "[[benchmark]]\nname = 'mm'\nkernel = 'matmul'\ngrid.n = [8, 2000000]\nsamples = 1\n\
         [[benchmark]]\nname = 'cp'\nkernel = 'copy'\ngrid.n = [1000]\nsamples = 1",
    );
    has(&project.ok("run").out, &["FLOP/s", "B/s", "needs 87.3 TiB of memory"]);
    assert_eq!(project.columns("status"), ["ok", "ok", "skipped"]);
}

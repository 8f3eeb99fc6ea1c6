//! Benchmarks with `device = "gpu"`: built-in kernels on a real adapter, and commands with scripted vendor tools.

use crate::report::site;
use crate::sandbox::{COST, Sandbox, has};

/// Its time is the index of the device that it is shown.
const COMMAND: &str = r#"
[[benchmark]]
name = "b"
command = "echo benchsweep: time 1$CUDA_VISIBLE_DEVICES$ROCR_VISIBLE_DEVICES s"
shell = true
format = "lines"
device = "gpu"
samples = 1
"#;

const NVIDIA_SMI: &str = "case $1 in
  *uuid*) echo '0, GPU-aa, 550.54, NVIDIA L4'; echo '4, GPU-bb, 550.54, NVIDIA H100';;
  *) [ $4 = 4 ] && echo '1410 MHz, 2619 MHz, 0x0000000000000024' || echo '2040 MHz, 6251 MHz, 0x0000000000000001';;
esac";

const ROCM_SMI: &str = r#"case $1 in
  --showproductname) echo '{"card0": {"Card series": "Radeon RX 7900"}, "card1": {"Card Series": "Instinct MI210"},
    "system": {"Driver version": "6.7.0"}}';;
  --showclocks) echo '{"card1": {"sclk clock speed:": "(800Mhz)", "mclk clock speed:": "(1600Mhz)"}}';;
  *) exit 2;;
esac"#;

fn kernel(name: &str, device: &str, sizes: &str) -> String {
    format!(
        "[[benchmark]]\nname = '{name}'\nkernel = '{name}'\ndevice = '{device}'\ngrid.n = {sizes}\n\
         grid.dtype = ['f32']\nsamples = 1\nwarmup = 0\n"
    )
}

#[test]
fn a_gpu_is_one_machine_whatever_its_index() {
    let project = Sandbox::with_config(COMMAND);
    project.install("nvidia-smi", NVIDIA_SMI);
    project.with("CUDA_VISIBLE_DEVICES", "4").ok("run");
    project.install("nvidia-smi", "echo '0, GPU-bb, 550.54, NVIDIA H100'");
    project.ok("run");
    assert_eq!(project.columns("machine"), ["nvidia-h100"; 2]);
    assert_eq!(project.list("runs")[1]["environment"]["facts"]["driver"], "550.54");
    has(&project.with("CUDA_VISIBLE_DEVICES", "7").exits(3, "run").err, &["needs a GPU"]);
}

#[test]
fn a_gpu_is_chosen_by_name_and_its_clocks_and_throttling_are_recorded() {
    let project = Sandbox::with_config(COMMAND);
    project.install("nvidia-smi", NVIDIA_SMI);
    assert!(!project.ok("run").err.contains("throttled"));
    has(&project.ok("run --gpu h100").err, &["NVIDIA H100 is throttled (power cap, heat)"]);
    assert_eq!(project.columns("machine value"), ["nvidia-l4 1", "nvidia-h100 14"]);
    let context = &project.list("runs")[1]["environment"]["context"];
    assert_eq!([&context["clocks"], &context["throttling"]], ["cores 1410 MHz, memory 2619 MHz", "power cap, heat"]);
    has(&project.exits(3, "run --gpu a100").err, &["none is named `a100`", "NVIDIA L4, NVIDIA H100"]);
}

#[test]
fn an_amd_gpu_is_known_from_rocm_smi() {
    let project = Sandbox::with_config(COMMAND);
    project.install("rocm-smi", ROCM_SMI);
    project.with("HIP_VISIBLE_DEVICES", "1").ok("run");
    let run = &project.list("runs")[0];
    assert_eq!([&run["machine"], &run["environment"]["facts"]["driver"]], ["instinct-mi210", "6.7.0"]);
    assert_eq!(run["environment"]["context"]["clocks"], "cores 800Mhz, memory 1600Mhz");
}

#[test]
fn without_an_adapter_the_cpu_benchmarks_still_run() {
    let project = Sandbox::with_config(&format!("{COST}{}", kernel("sum", "gpu", "[4]"))).with("WGPU_BACKEND", "noop");
    project.write("cost", "1");
    has(&project.ok("run").err, &["needs a GPU: sum", "there is no adapter"]);
    assert_eq!(project.columns("benchmark status"), ["work ok"; 2]);
}

#[test]
#[ignore = "needs Mesa's lavapipe"]
fn a_software_adapter_is_a_machine_of_its_own_and_says_what_it_is() {
    let config = [kernel("copy", "cpu", "[1025]"), kernel("copy", "gpu", "[1025, 1e8]")].concat();
    let project = Sandbox::with_config(&config).with("BENCHSWEEP_MACHINE", "box");
    assert_eq!(project.json(0, "run --dry-run")["points"].as_array().unwrap().len(), 3);
    project.ok("run --gpu llvmpipe");
    let rows = project.rows();
    let on_gpu: Vec<_> = rows.iter().filter(|row| row["machine"] != "box").collect();
    let described = on_gpu.iter().map(|row| ["params", "metric", "status"].map(|name| &*row[name]).join(" "));
    assert_eq!(
        described.collect::<Vec<_>>(),
        ["dtype=f32;n=1025 time ok", "dtype=f32;n=100000000 time skipped", "dtype=f32;n=1025 transfer_time ok"]
    );
    has(&on_gpu[0]["machine"], &["llvmpipe", "software"]);
    has(&on_gpu[1]["_reason"], &["the device allows"]);
    has(project.list("runs")[1]["environment"]["facts"]["driver"].as_str().unwrap(), &["Mesa"]);
}

#[test]
fn the_site_draws_ceilings_and_says_where_a_gpu_overtakes() {
    let mut table = "commit,machine,benchmark,n,unit,value,_work\n".to_owned();
    for (machine, launch, rate) in [("epyc", 0.0, 1e10), ("h100", 1e-5, 1e13)] {
        for n in [8.0, 16.0, 32.0, 64.0, 128.0_f64] {
            let flop = 2.0 * n.powi(3);
            table += &format!("a,{machine},matmul,{n},s,{},flop={flop}\n", launch + flop / rate);
        }
        table += &format!("a,{machine},fma,1000,s,{},flop=1e6\n", 1e6 / (2.0 * rate));
    }
    let project = Sandbox::new();
    project.import(&table);
    let files = site(&project);
    let page = files.iter().find(|(name, _)| name.starts_with("b-matmul")).unwrap().1;
    has(page, &["ceiling", "20 GFLOP/s", "h100 overtakes epyc"]);
}

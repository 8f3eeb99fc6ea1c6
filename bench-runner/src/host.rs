//! The computer that benchsweep runs on: its identity, and an allow-list of facts about it.

use std::env::consts::{ARCH, OS};
use std::io;
use std::path::Path;
use std::process::Command;

use benchsweep_model::{Environment, Hardware, Machine, excerpt};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::config::Program;
use crate::instructions::Method;
use crate::{Config, platform};

/// The only environment variables that are recorded. They change timings, and hold no secrets.
const VARIABLES: [&str; 5] = ["RUSTFLAGS", "CFLAGS", "CXXFLAGS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"];

/// Each tool, the argument that prints its version, and the words in a command or the files in a
/// project that show it to be in use. An unused compiler's upgrade must explain nothing.
const TOOLS: [(&str, &str, &[&str]); 12] = [
    ("rustc", "--version", &["rustc", "cargo", "Cargo.toml"]),
    ("cc", "--version", &["cc", "gcc", "g++", "c++", "make", "cmake", "ninja", "meson", "Makefile", "CMakeLists.txt"]),
    ("clang", "--version", &["clang", "clang++"]),
    ("go", "version", &["go", "go.mod"]),
    ("python3", "--version", &["python", "python3", "pytest"]),
    ("node", "--version", &["node", "npm"]),
    ("java", "--version", &["java", "mvn", "gradle"]),
    ("julia", "--version", &["julia"]),
    ("llvm-mca", "--version", &["llvm-mca"]),
    ("llc", "--version", &["llc"]),
    ("nvcc", "--version", &["nvcc", "ptxas"]),
    ("hipcc", "--version", &["hipcc"]),
];

#[derive(Clone, Debug)]
pub struct Host {
    brand: String,
    signature: Option<String>,
    pub(crate) cores: usize,
    memory: u64,
    usable_memory: u64,
    megahertz: u64,
}

impl Host {
    pub fn detect() -> io::Result<Self> {
        let wanted = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing().with_frequency());
        let system = System::new_with_specifics(wanted.with_memory(MemoryRefreshKind::nothing().with_ram()));
        let system = system.map_err(|error| io::Error::other(error.to_string()))?;
        let cpu = system.cpus().first();
        let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
        Ok(Self {
            brand: cpu.map_or("", |cpu| cpu.brand()).to_owned(),
            signature: platform::cpu_signature(),
            cores: system.cpus().len(),
            memory: system.total_memory(),
            usable_memory: (total / 2).min(system.available_memory()),
            megahertz: cpu.map_or(0, |cpu| cpu.frequency()),
        })
    }

    /// The bytes that a point may need: half of the memory, or what is free if that is less.
    pub fn usable_memory(&self) -> f64 {
        self.usable_memory as f64
    }

    /// The CPU's machine. Without a name, it gets one from its hardware, never from its host name.
    pub fn machine(&self, name: Option<&str>) -> Machine {
        let mut hardware = Hardware::default();
        (hardware.cpu, hardware.signature) = (self.brand.clone(), self.signature.clone());
        (hardware.cores, hardware.memory) = (Some(self.cores as u64), Some(self.memory));
        (hardware.os, hardware.arch) = (OS.to_owned(), ARCH.to_owned());
        hardware.machine(name)
    }

    /// The environment now, for a project in `folder`, whose files may pin a toolchain.
    pub fn environment(&self, config: &Config, folder: &Path) -> Environment {
        let mut environment = Environment::default();
        let system = [
            ("os", System::long_os_version().ok()),
            ("kernel", System::kernel_version().ok()),
            ("governor", platform::governor()),
        ];
        let variables = VARIABLES.map(|name| (name, std::env::var(name).ok()));
        let facts = system.into_iter().chain(variables).chain(tool_versions(config, folder));
        environment.facts.extend(facts.filter_map(|(name, fact)| Some((name.to_owned(), fact?))));
        if config.benchmarks.iter().any(|benchmark| benchmark.counts_instructions) {
            environment
                .facts
                .extend(Method::available().map(|method| ("instructions".to_owned(), method.name().to_owned())));
        }
        let context = [
            ("benchsweep", env!("CARGO_PKG_VERSION").to_owned()),
            ("cpu_mhz", self.megahertz.to_string()),
            ("busy_cores", format!("{:.0}", platform::busy_cores())),
            ("power", if platform::is_on_battery() { "battery" } else { "mains" }.to_owned()),
        ];
        environment.context.extend(context.map(|(name, value)| (name.to_owned(), value)));
        environment
    }

    /// What would make timings unreliable right now.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings_at(platform::busy_cores(), platform::is_on_battery())
    }

    fn warnings_at(&self, busy: f64, on_battery: bool) -> Vec<String> {
        let cores = self.cores;
        let load = format!(
            "the machine is busy: other processes use about {busy:.0} of its {cores} cores; stop them for steadier timings"
        );
        let power = "the machine is on battery, which may slow its CPU; plug it in".to_owned();
        [(busy >= (cores as f64 / 3.0).max(1.0), load), (on_battery, power)]
            .into_iter()
            .filter_map(|(holds, warning)| holds.then_some(warning))
            .collect()
    }
}

fn tool_versions(config: &Config, folder: &Path) -> Vec<(&'static str, Option<String>)> {
    let commands = config.benchmarks.iter().filter(|benchmark| !matches!(benchmark.program, Program::Kernel(_)));
    let commands = commands.filter_map(|benchmark| Some(benchmark.command_line(benchmark.points.first()?)));
    let text = commands.chain(config.build.clone()).collect::<Vec<_>>().join(" ");
    let words: Vec<&str> = text.split(|c: char| c.is_whitespace() || "/;&|()'\"".contains(c)).collect();
    let in_use = |sign: &&str| words.contains(sign) || (config.build.is_some() && folder.join(sign).is_file());
    let version = |tool: &str, argument: &str| {
        let program = if tool == "cc" { std::env::var("CC").unwrap_or(tool.to_owned()) } else { tool.to_owned() };
        let mut words = program.split_whitespace();
        let text = platform::ask(Command::new(words.next()?).args(words).arg(argument).current_dir(folder))?;
        // Some tools put a banner first.
        let has_version = |line: &&str| line.as_bytes().windows(2).any(|pair| matches!(pair, [b'0'..=b'9', b'.']));
        Some(excerpt(text.lines().find(has_version).or(text.lines().next())?.trim(), 200))
    };
    TOOLS
        .iter()
        .filter(|(.., signs)| signs.iter().any(in_use))
        .map(|&(tool, argument, _)| (tool, version(tool, argument)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(brand: &str, mebibytes: u64, megahertz: u64) -> Host {
        Host { brand: brand.into(), signature: None, cores: 4, memory: mebibytes << 20, usable_memory: 0, megahertz }
    }

    #[test]
    fn a_reboot_that_moves_the_clock_and_the_memory_leaves_the_same_machine() {
        let before = host("Intel(R) Xeon(R) Platinum 8370C CPU @ 2.80GHz", 15_995, 2793).machine(None);
        let after = host("Intel(R) Xeon(R) Platinum 8370C CPU @ 2.79GHz", 15_981, 2794).machine(None);
        assert_eq!(before, after);
        assert_eq!(before.name, format!("intel-xeon-platinum-8370c-4c-16gb-{OS}-{ARCH}"));
    }

    #[test]
    fn two_cpu_models_are_two_machines_whatever_they_share() {
        let (amd, intel) =
            (host("AMD EPYC 7763 64-Core Processor", 16_000, 0), host("Intel Xeon Processor", 16_000, 0));
        assert_ne!(amd.machine(None).name, intel.machine(None).name);
        assert_ne!(amd.machine(Some("ubuntu-latest")), intel.machine(Some("ubuntu-latest")));
        let same_brand = |signature: &str| Host { signature: Some(signature.into()), ..intel.clone() }.machine(None);
        assert_ne!(same_brand("6.85"), same_brand("6.106"));
    }

    #[test]
    fn load_and_battery_each_bring_a_warning() {
        let host = host("Apple M3 Max", 36 << 10, 0);
        assert!(host.warnings_at(0.5, false).is_empty());
        let warnings = host.warnings_at(3.0, true);
        assert!(warnings[0].contains("busy") && warnings[1].contains("battery"));
    }
}

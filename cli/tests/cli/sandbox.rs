//! A folder with a home, a cache and a project of its own.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) type Row = BTreeMap<String, String>;

/// A benchmark whose time is the number in the file `cost`, in milliseconds, at each of two sizes.
pub(crate) const COST: &str = r#"
[[benchmark]]
name = "work"
command = "echo benchsweep: time $(cat cost) ms"
shell = true
format = "lines"
grid.n = [1, 2]
samples = 1
warmup = 0
"#;

#[derive(Clone)]
pub(crate) struct Sandbox {
    home: Rc<TempDir>,
    pub(crate) folder: PathBuf,
    variables: Vec<(String, String)>,
}

pub(crate) struct Output {
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let home = Rc::new(TempDir::new().unwrap());
        Self { folder: home.path().to_owned(), home, variables: Vec::new() }.at("project")
    }

    /// A repository whose one commit has this config.
    pub(crate) fn with_config(config: &str) -> Self {
        let sandbox = Self::new();
        sandbox.commit(&[("benchsweep.toml", config)]);
        sandbox
    }

    /// Another folder under the same home.
    pub(crate) fn at(&self, folder: &str) -> Self {
        let folder = self.home().join(folder);
        fs::create_dir_all(&folder).unwrap();
        Self { folder, ..self.clone() }
    }

    pub(crate) fn with(&self, variable: &str, value: &str) -> Self {
        let mut sandbox = self.clone();
        sandbox.variables.push((variable.into(), value.into()));
        sandbox
    }

    pub(crate) fn home(&self) -> &Path {
        self.home.path()
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.join(name)).unwrap_or_default()
    }

    /// Puts a script on the PATH.
    pub(crate) fn install(&self, program: &str, script: &str) {
        let bin = self.at("bin");
        bin.write(program, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(bin.folder.join(program), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let toolchain = std::env::vars().filter(|(name, _)| name.starts_with("RUSTUP_") || name == "CARGO_HOME");
        let path = format!("{}/bin:{}", self.home().display(), std::env::var("PATH").unwrap());
        command.current_dir(&self.folder).env_clear().envs(toolchain).env("PATH", path).env("HOME", self.home());
        // Tests run side by side, each as if on a machine of its own.
        command.env("BENCHSWEEP_LOCK", self.home().join("turn"));
        command.env("GIT_CONFIG_NOSYSTEM", "1").envs(self.variables.iter().cloned());
        command
    }

    pub(crate) fn git(&self, args: &str) -> String {
        let settings = ["user.name=Dev", "user.email=dev@example.com", "protocol.file.allow=always"];
        let mut git = self.program("git");
        let output =
            git.args(settings.iter().flat_map(|setting| ["-c", setting])).args(args.split(' ')).output().unwrap();
        assert!(output.status.success(), "git {args}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Runs a script that must succeed, and returns what it printed.
    #[track_caller]
    pub(crate) fn shell(&self, script: &str) -> String {
        let output = self.program("sh").args(["-c", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub(crate) fn commit(&self, files: &[(&str, &str)]) -> String {
        if !self.folder.join(".git").exists() {
            self.git("init -b main");
        }
        for (name, content) in files {
            self.write(name, content);
            self.git(&format!("add {name}"));
        }
        self.git("commit --allow-empty -m Change");
        self.git("rev-parse HEAD")
    }

    /// A clone of this repository, made with these flags, in another folder.
    pub(crate) fn clone_to(&self, folder: &str, flags: &str) -> Self {
        let clone = self.at(folder);
        clone.git(&format!("clone {flags} file://{} .", self.folder.display()));
        clone
    }

    pub(crate) fn command(&self, args: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_benchsweep"));
        command.args(args.split_whitespace());
        command
    }

    /// Starts a command whose output goes to the file `log`.
    pub(crate) fn start(&self, args: &str) -> Child {
        let log = fs::File::create(self.folder.join("log")).unwrap();
        self.command(args).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap()
    }

    #[track_caller]
    pub(crate) fn exits(&self, code: i32, args: &str) -> Output {
        let output = self.command(args).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "benchsweep {args}\n{out}\n{err}");
        Output { out, err }
    }

    #[track_caller]
    pub(crate) fn ok(&self, args: &str) -> Output {
        self.exits(0, args)
    }

    #[track_caller]
    pub(crate) fn json(&self, code: i32, args: &str) -> Value {
        serde_json::from_str(&self.exits(code, &format!("{args} --format json")).out).unwrap()
    }

    /// What `list` gives, as JSON.
    pub(crate) fn list(&self, what: &str) -> Vec<Value> {
        self.json(0, &format!("list {what}"))[what].as_array().unwrap().clone()
    }

    pub(crate) fn import(&self, table: &str) {
        self.write("table.csv", table);
        self.ok("import table.csv");
    }

    pub(crate) fn rows(&self) -> Vec<Row> {
        csv::Reader::from_reader(self.ok("export").out.as_bytes()).deserialize().map(Result::unwrap).collect()
    }

    /// Some columns of each exported row, joined by spaces.
    pub(crate) fn columns(&self, names: &str) -> Vec<String> {
        self.rows().iter().map(|row| names.split(' ').map(|name| &*row[name]).collect::<Vec<_>>().join(" ")).collect()
    }

    pub(crate) fn sql(&self, query: &str) -> Vec<String> {
        let store = rusqlite::Connection::open(self.folder.join(".benchsweep/results.db")).unwrap();
        let mut select = store.prepare(query).unwrap();
        select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }
}

#[track_caller]
pub(crate) fn has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// Waits for something that is bound to happen. The limit only turns a hang into a failure.
#[track_caller]
pub(crate) fn eventually(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(crate) fn signal(name: &str, pid: impl ToString) -> bool {
    Command::new("sh").args(["-c", "kill -s $0 $1", name, pid.to_string().trim()]).output().unwrap().status.success()
}

/// A process that has ended may linger as a zombie where nothing reaps orphans.
pub(crate) fn is_running(pid: &str) -> bool {
    let is_zombie = fs::read_to_string(format!("/proc/{}/stat", pid.trim())).is_ok_and(|stat| stat.contains(") Z"));
    signal("0", pid) && !is_zombie
}

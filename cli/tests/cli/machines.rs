//! Which results share a history, and what is recorded of their surroundings.

use crate::sandbox::{Sandbox, has};

const CONFIG: &str = "[[benchmark]]\nname = 'b'\ncommand = 'true'\nsamples = 1\n";

fn names(project: &Sandbox) -> Vec<String> {
    project.list("machines").iter().map(|machine| machine["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_new_host_name_for_each_job_is_still_one_machine() {
    let project = Sandbox::with_config(CONFIG);
    for host in ["runner-a1", "runner-b2"] {
        let printed = project.with("HOSTNAME", host).with("RUNNER_NAME", host).ok("run").err;
        has(&printed, &[&format!("machine: {}", names(&project)[0])]);
    }
    assert_eq!(names(&project).len(), 1);
    assert!(names(&project)[0].ends_with(&format!("gb-{}-{}", std::env::consts::OS, std::env::consts::ARCH)));
}

#[test]
fn the_flag_outranks_the_variable() {
    let project = Sandbox::with_config(CONFIG).with("BENCHSWEEP_MACHINE", "from-variable");
    project.ok("run");
    project.ok("run --machine from-flag");
    assert_eq!(names(&project), ["from-flag", "from-variable"]);
}

#[test]
fn two_cpu_models_under_one_name_are_two_histories() {
    let project = Sandbox::with_config(CONFIG);
    project.import("machine,_hardware,benchmark,unit,value\nci,Other CPU,b,s,1");
    project.ok("run --machine ci");
    assert!(names(&project).len() == 2 && names(&project).contains(&"ci [Other CPU]".to_owned()));
    assert_eq!(project.json(0, "list runs --machine ci")["runs"].as_array().unwrap().len(), 2);
}

#[test]
fn no_secret_reaches_the_store() {
    let project = Sandbox::with_config(&format!("{CONFIG}env.KEY = 'hush-config'"));
    project.git("remote add origin https://bot:hush-url@example.com/team/app.git");
    project.with("API_TOKEN", "hush-variable").with("CFLAGS", "-O3").ok("run");
    let environment = &project.list("runs")[0]["environment"];
    assert_eq!(
        [&environment["facts"]["CFLAGS"], &environment["context"]["origin"]],
        ["-O3", "https://example.com/team/app"]
    );
    let store = std::fs::read(project.folder.join(".benchsweep/results.db")).unwrap();
    assert!(!String::from_utf8_lossy(&store).contains("hush"));
}

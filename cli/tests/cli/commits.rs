//! Revisions, ranges and scratch checkouts.

use std::fs;

use crate::sandbox::{COST, Sandbox, has};

/// A repository with a commit for each cost.
fn history(config: &str, costs: &[&str]) -> (Sandbox, Vec<String>) {
    let project = Sandbox::new();
    let commits = costs.iter().map(|cost| project.commit(&[("benchsweep.toml", config), ("cost", cost)])).collect();
    (project, commits)
}

fn costs(project: &Sandbox) -> Vec<String> {
    project.sql("SELECT coalesce(CAST(CAST(value * 1000 AS INT) AS TEXT), status) FROM results WHERE params = 'n=1'")
}

#[test]
fn a_range_is_measured_without_touching_the_users_tree_index_or_refs() {
    let (project, commits) = history(COST, &["1", "2", "3"]);
    project.write("cost", "8");
    project.git("add cost");
    project.write("cost", "9");
    let state = || {
        let files =
            [".git/index", ".git/config", ".git/HEAD", "cost"].map(|file| fs::read(project.folder.join(file)).unwrap());
        (files, project.git("for-each-ref"), project.git("worktree list"))
    };
    let before = state();
    // As from a git hook.
    let index = project.folder.join(".git/index");
    project.with("GIT_INDEX_FILE", index.to_str().unwrap()).ok(&format!("run {}..main", commits[0]));
    assert_eq!(state(), before);
    assert_eq!(costs(&project), ["2", "3"]);
    assert_eq!(project.git("status --porcelain"), "MM cost");
}

#[test]
fn a_range_follows_first_parents_from_wherever_it_starts() {
    let (project, _) = history(COST, &["1"]);
    project.git("switch -c side");
    project.commit(&[("note", "")]);
    project.git("switch main");
    project.commit(&[("cost", "2")]);
    project.git("merge side -m Merge");
    project.commit(&[("cost", "3")]);
    project.ok("run side..main");
    assert_eq!(costs(&project), ["2", "2", "3"]);
}

#[test]
fn a_failed_build_is_recorded_the_range_goes_on_and_the_build_cache_is_kept() {
    let build = "build = 'echo >> cache; cp cache $HOME/builds; grep -v broken cost || { echo no luck; exit 1; }'";
    let (project, commits) = history(&format!("{build}{COST}"), &["1", "2", "broken", "4"]);
    has(&project.exits(3, &format!("run {}..", commits[0])).err, &["the build ended with exit status 1", "no luck"]);
    assert_eq!(costs(&project), ["2", "failed", "4"]);
    project.ok(&format!("run {}.. {} --missing", commits[0], commits[0]));
    assert_eq!(project.at(".").read("builds").len(), 4);
}

#[test]
fn max_commits_takes_the_newest_and_missing_the_rest() {
    let (project, commits) = history(COST, &["1", "2", "3", "4"]);
    project.ok(&format!("run {}..main --max-commits 2", commits[0]));
    project.ok(&format!("run {}..main --missing", commits[0]));
    assert_eq!(costs(&project), ["3", "4", "2"]);
    project.write("benchsweep.toml", COST.replace("$(cat cost)", "7"));
    project.ok("run main --missing");
    assert_eq!(costs(&project), ["3", "4", "2", "7"]);
}

#[test]
fn only_edits_to_tracked_files_make_a_tree_dirty() {
    let (project, _) = history(COST, &["1"]);
    project.write("stray.o", "");
    project.write("cost", "1");
    project.ok("run --set n=1");
    project.write("cost", "2");
    has(&project.ok("run --set n=1").err, &["stays out of history"]);
    assert_eq!(project.columns("dirty"), ["false", "true"]);
}

#[test]
fn submodules_are_checked_out_at_their_recorded_commits() {
    let project = Sandbox::with_config(&COST.replace("cat cost", "cat lib/cost"));
    let library = project.at("library");
    library.commit(&[("cost", "1")]);
    project.git("submodule add ../library lib");
    project.commit(&[]);
    // This commit exists only in the user's copy.
    project.at("project/lib").commit(&[("cost", "2")]);
    project.git("add lib");
    project.commit(&[]);
    project.ok("run HEAD~2..HEAD");
    assert_eq!(costs(&project), ["1", "2"]);
}

#[test]
fn a_submodule_that_the_user_never_fetched_comes_from_its_address() {
    let upstream = Sandbox::with_config(&COST.replace("cat cost", "cat lib/cost"));
    upstream.at("library").commit(&[("cost", "5")]);
    upstream.git("submodule add ../library lib");
    upstream.commit(&[]);
    let clone = upstream.clone_to("clone", "-q");
    has(&clone.exits(3, "run HEAD").err, &["cannot be checked out", "not allowed"]);
    clone.with("GIT_ALLOW_PROTOCOL", "file").ok("run HEAD");
    assert_eq!(costs(&clone), ["5"]);
}

#[test]
fn partial_sparse_and_linked_checkouts_are_measured_whole() {
    let config = COST.replace("cat cost", "cat deep/cost");
    let upstream = Sandbox::with_config(&config);
    for cost in ["1", "2"] {
        upstream.commit(&[("deep/cost", cost)]);
    }
    upstream.git("config uploadpack.allowFilter true");
    upstream.git("worktree add ../linked -b other");
    let clones = [("blobless", "--filter=blob:none"), ("treeless", "--filter=tree:0"), ("sparse", "--sparse")];
    for clone in clones.map(|(name, flag)| upstream.clone_to(name, flag)).into_iter().chain([upstream.at("linked")]) {
        clone.ok("run HEAD~2..HEAD");
        assert_eq!(costs(&clone), ["1", "2"], "{}", clone.folder.display());
        assert_eq!(clone.json(0, "run --dry-run")["commits"][0]["dirty"], false);
    }
}

#[test]
fn a_shallow_clone_measures_what_it_has_and_says_how_to_get_the_rest() {
    let clone = history(COST, &["1", "2", "3"]).0.clone_to("clone", "--depth=1");
    clone.ok("run HEAD");
    assert_eq!(costs(&clone), ["3"]);
    has(&clone.exits(2, "run HEAD~2..HEAD").err, &["git fetch --unshallow"]);
}

#[test]
fn a_repository_that_git2_cannot_open_works_through_git() {
    let project = Sandbox::new();
    project.git("init -b trunk --object-format=sha256");
    project.commit(&[("benchsweep.toml", COST)]);
    project.git("tag -a v1 -m First");
    for cost in ["1", "2", "3", "4", "5", "6"] {
        project.commit(&[("cost", cost)]);
    }
    project.ok("run v1..trunk");
    assert_eq!(costs(&project), ["1", "2", "3", "4", "5", "6"]);
    has(&project.exits(1, "compare trunk~1...trunk --live").out, &["20% slower"]);
    assert_eq!(project.sql("SELECT tags FROM revision WHERE tags != '[]'"), [r#"["v1"]"#]);
}

#[test]
fn commands_run_in_the_configs_folder_and_builds_see_tags_and_a_target_folder_of_their_own() {
    let project = Sandbox::new();
    let config = format!("build = 'echo $(git describe) $CARGO_TARGET_DIR > $HOME/seen'{COST}");
    project.commit(&[("perf/benchsweep.toml", &config), ("perf/cost", "6")]);
    project.git("tag -a v1 -m First");
    project.ok("run --config perf/benchsweep.toml v1");
    project.at("project/perf").with("CARGO_TARGET_DIR", "/shared").ok("run v1");
    assert_eq!(costs(&project), ["6", "6"]);
    let seen = project.at(".").read("seen");
    assert!(seen.starts_with("v1 ") && seen.ends_with("/a/target\n"), "{seen}");
}

//! Scratch checkouts: repositories of their own that borrow the user's objects.
//!
//! A linked worktree would be entered in the user's repository and share its config and hooks.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::git::REPOSITORY_VARIABLES;
use crate::{Error, Git, Repo};

/// A commit's files in a scratch folder.
#[derive(Debug)]
pub struct Checkout {
    root: PathBuf,
}

impl Checkout {
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Environment variables to set, or with `None` to remove, for commands that run here.
    pub fn variables(&self) -> Vec<(String, Option<OsString>)> {
        let is_set = |name: &&str| std::env::var_os(name).is_some();
        let removed = REPOSITORY_VARIABLES.into_iter().filter(is_set).map(|name| (name.to_owned(), None));
        // In a shared target folder, one commit's build would overwrite another's, and the user's.
        let targets = ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"].into_iter().filter(is_set);
        removed.chain(targets.map(|name| (name.to_owned(), Some(self.root.join("target").into())))).collect()
    }
}

impl Repo {
    /// Puts a commit and its submodules in `folder`, which nobody else may be using. Untracked files
    /// there stay, so a build can be incremental.
    pub fn check_out(&self, commit: &str, folder: &Path) -> Result<Checkout, Error> {
        crate::overlay::remove(folder);
        let git = prepare(folder, Some(&self.root), self.graph.origin().as_deref(), commit)?;
        // Builds often ask `git describe`. They can do without if this fails, as it may in a partial clone.
        let tags = "+refs/tags/*:refs/tags/*".as_ref();
        let fetch = ["fetch", "--quiet", "--prune", "--no-recurse-submodules", "--"];
        git.bytes(fetch.map(AsRef::as_ref).into_iter().chain([self.root.as_os_str(), tags])).ok();
        switch(folder, Some(&self.root), commit)?;
        Ok(Checkout { root: folder.to_owned() })
    }
}

pub(crate) fn failed_at(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::Scratch { path: path.to_owned(), cause }
}

/// Makes `folder` a repository that has `commit`: borrowed from `source`, else fetched from `origin`.
fn prepare(folder: &Path, source: Option<&Path>, origin: Option<&str>, commit: &str) -> Result<Git, Error> {
    fs::create_dir_all(folder).map_err(failed_at(folder))?;
    let git = Git::new(folder);
    let own = folder.join(".git");
    // A kill during an earlier checkout leaves its locks behind.
    for lock in ["index.lock", "HEAD.lock", "config.lock", "shallow.lock"] {
        fs::remove_file(own.join(lock)).ok();
    }

    git.init(commit)?;
    git.bytes(["config", "gc.auto", "0"])?;
    if let Some(origin) = origin {
        // Relative submodule addresses start from this.
        git.bytes(["config", "--", "remote.origin.url", origin])?;
    }
    if let Some(source) = source {
        borrow_objects(&Git::new(source), &own, commit)?;
        let large_files = Git::new(source).path("objects")?.with_file_name("lfs");
        git.bytes(["config".as_ref(), "lfs.storage".as_ref(), large_files.as_os_str()])?;
    }
    if !git.has_commit(commit) {
        // Not every server hands out a commit by its id.
        git.fetch_submodule(commit).or_else(|_| git.fetch_submodule("+refs/*:refs/fetched/*"))?;
    }
    Ok(git)
}

fn borrow_objects(source: &Git, own: &Path, commit: &str) -> Result<(), Error> {
    let alternates = own.join("objects/info/alternates");
    fs::write(&alternates, source.path("objects")?.as_os_str().as_encoded_bytes()).map_err(failed_at(&alternates))?;
    let shallow = own.join("shallow");
    match fs::read(source.path("shallow")?) {
        Ok(cuts) => fs::write(&shallow, cuts),
        Err(_) => fs::remove_file(&shallow)
            .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) }),
    }
    .map_err(failed_at(&shallow))?;
    let is_partial =
        source.bytes(["config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"]).is_ok();
    if is_partial && source.has_commit(commit) {
        // Counting every file's lines makes a partial clone fetch what it lacks, in one request.
        let nothing = source.text(["hash-object", "-t", "tree", "--stdin"])?;
        source.bytes(["diff-tree", "-r", "--shortstat", &nothing, commit])?;
    }
    Ok(())
}

fn switch(folder: &Path, source: Option<&Path>, commit: &str) -> Result<(), Error> {
    let git = Git::new(folder);
    let wanted = submodules(&git, commit)?;
    for (_, path) in submodules(&git, "HEAD").unwrap_or_default() {
        if wanted.iter().all(|(_, kept)| *kept != path) {
            fs::remove_dir_all(folder.join(path)).ok();
        }
    }
    git.bytes(["checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit])?;
    for (commit, path) in wanted {
        // A link that `.gitmodules` does not list is empty in every clone.
        let Some(name) = submodule_name(&git, &path) else { continue };
        let url = format!("submodule.{name}.url");
        git.bytes(["config", "--unset-all", &url]).ok();
        git.bytes(["--literal-pathspecs", "submodule", "--quiet", "init", "--", &path])?;
        // A worker's mirror holds its submodules' commits itself.
        let holder = |source: &Path| Git::new(source).has_commit(&commit).then(|| source.to_owned());
        let source = source.and_then(|source| submodule_source(source, &name, &path).or_else(|| holder(source)));
        let is_optional = git.text(["config", &format!("submodule.{name}.update")]).is_ok_and(|mode| mode == "none");
        if source.is_some() || !is_optional {
            let folder = folder.join(&path);
            prepare(&folder, source.as_deref(), Some(&git.text(["config", &url])?), &commit)?;
            switch(&folder, source.as_deref(), &commit)?;
        }
    }
    Ok(())
}

/// The commit and path of each submodule.
pub(crate) fn submodules(git: &Git, commit: &str) -> Result<Vec<(String, String)>, Error> {
    let tree = git.text(["ls-tree", "-r", "-z", commit])?;
    let links = tree.split('\0').filter_map(|entry| entry.strip_prefix("160000 commit ")?.split_once('\t'));
    Ok(links.map(|(id, path)| (id.to_owned(), path.to_owned())).collect())
}

pub(crate) fn submodule_name(git: &Git, path: &str) -> Option<String> {
    let paths = git.text(["config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"]).ok()?;
    let (key, _) = paths.split('\0').filter_map(|entry| entry.split_once('\n')).find(|&(_, value)| value == path)?;
    Some(key.strip_prefix("submodule.")?.strip_suffix(".path")?.to_owned())
}

/// The user's own copy of a submodule, which spares the network and has commits that were never pushed.
pub(crate) fn submodule_source(parent: &Path, name: &str, path: &str) -> Option<PathBuf> {
    let in_tree = Some(parent.join(path)).filter(|folder| folder.join(".git").exists());
    let absorbed = || Git::new(parent).path(&format!("modules/{name}")).ok();
    // git refuses to enter a module whose working tree has been removed.
    in_tree.or_else(|| absorbed().filter(|folder| folder.is_dir() && Git::new(folder).path("objects").is_ok()))
}

//! The working tree, copied into a scratch checkout: its edits, and its files that git neither tracks nor ignores.

use std::fs;
use std::path::Path;

use crate::scratch::failed_at;
use crate::{Checkout, Error, Git, Repo};

/// Lists the copied files, which no checkout would remove.
const COPIED: &str = ".git/benchsweep-copied";

impl Repo {
    /// As `check_out`, for the working tree as it is now.
    pub fn copy_working_tree(&self, folder: &Path) -> Result<Checkout, Error> {
        let checkout = self.check_out(&self.commit("HEAD")?.id, folder)?;
        let mut paths = Vec::new();
        differing(&self.root, "", &mut paths)?;
        fs::write(folder.join(COPIED), paths.join("\0")).map_err(failed_at(folder))?;
        for path in &paths {
            let (from, to) = (self.root.join(path), folder.join(path));
            if from.ancestors().skip(1).take_while(|&part| part != self.root).any(Path::is_symlink) {
                continue;
            }
            // The way there may lead through what is a link in the commit, and a folder now.
            to.ancestors()
                .take_while(|&part| part != folder)
                .filter(|&part| part == to || !part.is_dir() || part.is_symlink())
                .for_each(|part| drop(fs::remove_file(part)));
            if from.is_symlink() || from.is_file() {
                fs::remove_dir_all(&to).ok();
                fs::create_dir_all(to.with_file_name("")).and_then(|()| copy(&from, &to)).map_err(failed_at(&to))?;
            }
        }
        Ok(checkout)
    }
}

/// Takes an earlier copy's files out of a checkout.
pub(crate) fn remove(folder: &Path) {
    for path in fs::read_to_string(folder.join(COPIED)).unwrap_or_default().split_terminator('\0') {
        let copy = folder.join(path);
        // Through a link, that would be the user's own file.
        if !copy.ancestors().skip(1).take_while(|&part| part != folder).any(Path::is_symlink) {
            fs::remove_file(copy).ok();
        }
    }
    fs::remove_file(folder.join(COPIED)).ok();
}

/// The paths, under `prefix`, at which a repository's working tree may differ from its `HEAD`.
fn differing(root: &Path, prefix: &str, paths: &mut Vec<String>) -> Result<(), Error> {
    let git = Git::new(&root.join(prefix));
    // A submodule may be at another commit than its parent records, so all of it is taken.
    let tracked = match prefix {
        "" => git.text(["diff-index", "--name-only", "-z", "--ignore-submodules=none", "HEAD", "--"])?,
        _ => git.text(["ls-files", "-z"])?,
    };
    for name in (tracked + &git.text(["ls-files", "-z", "--others", "--exclude-standard"])?).split_terminator('\0') {
        let path = format!("{prefix}{}", name.trim_end_matches('/'));
        if root.join(&path).join(".git").exists() && !root.join(&path).is_symlink() {
            differing(root, &format!("{path}/"), paths)?;
        } else {
            paths.push(path);
        }
    }
    Ok(())
}

/// The copy gets a new time, so that build tools see it as changed.
fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    if from.is_symlink() {
        return std::os::unix::fs::symlink(fs::read_link(from)?, to);
    }
    std::io::copy(&mut fs::File::open(from)?, &mut fs::File::create(to)?)?;
    fs::set_permissions(to, fs::metadata(from)?.permissions())
}

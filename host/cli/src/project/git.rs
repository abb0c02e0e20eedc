//! Asking git about a repository. Without git, or outside a repository, there is no answer.

use std::path::Path;
use std::process::{Command, Stdio};

fn git(repository: &Path, arguments: &[&str]) -> Option<String> {
    let mut git = Command::new("git");
    git.arg("-C").arg(repository).args(arguments).stdin(Stdio::null());
    // Inside one of git's own hooks, these name another repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR"] {
        git.env_remove(variable);
    }
    git.env("GIT_CEILING_DIRECTORIES", repository.parent()?).env("GIT_NO_LAZY_FETCH", "1");
    let output = git.output().ok().filter(|output| output.status.success())?;
    String::from_utf8(output.stdout).ok()
}

pub fn is_repository(folder: &Path) -> bool {
    git(folder, &["rev-parse", "--git-dir"]).is_some()
}

/// The URL of `origin`, or else of the first remote by name.
pub fn remote_url(repository: &Path) -> Option<String> {
    let listing = git(repository, &["remote", "--verbose"])?;
    let remotes = listing.lines().filter_map(|line| {
        let (name, rest) = line.split_once('\t')?;
        Some((name != "origin", name, rest.split_once(" (fetch)")?.0))
    });
    remotes.min().map(|(.., url)| url.into())
}

/// The root commit of HEAD, if it is within `reach` commits, and then any other root commits in the
/// reflog, such as a first commit that was amended.
pub fn first_commits(repository: &Path, reach: Option<usize>) -> Vec<String> {
    let limit = reach.map_or("--max-parents=0".into(), |reach| format!("--max-count={reach}"));
    let walks = [["--first-parent", &limit], ["--walk-reflogs", "--max-parents=0"]];
    let mut commits: Vec<String> = Vec::new();
    for [walk, limit] in walks {
        let listing = git(repository, &["rev-list", "--parents", walk, limit, "HEAD", "--"]);
        for root in listing.iter().flat_map(|it| it.lines()).filter(|line| !line.contains(' ')) {
            if !commits.iter().any(|known| known == root) {
                commits.push(root.into());
            }
        }
    }
    commits
}

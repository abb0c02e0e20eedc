//! What `--scope auto` stands for.

mod git;
mod remote;

use std::path::{Path, PathBuf};

use serde::Serialize;

/// How many clones of clones on this machine are followed to the repository that they came from.
const HOPS: usize = 3;
/// How many commits to search for the first one if there is a remote. The first commit is then only
/// a former name, and not worth a walk through a long history.
const YOUNG: usize = 500;
const COMMIT_DIGITS: usize = 12;

/// The scope that a caller is in.
#[derive(Clone, Default)]
pub struct Scope {
    pub name: Option<String>,
    pub project: Option<OtherNames>,
}

/// Other names under which a project's memories may have been stored. `wit/api.wit` describes them.
#[derive(Clone, Serialize)]
pub struct OtherNames {
    folder: String,
    formerly: Vec<String>,
    claims_folder: bool,
}

impl Scope {
    pub fn named(name: &str) -> Self {
        Self { name: Some(name.into()), project: None }
    }

    /// The scope of the folder's repository, named by its remote, or else its first commit, or else
    /// its path.
    pub fn of_folder(folder: &Path) -> Self {
        let Some(root) = folder.ancestors().find(|ancestor| ancestor.join(".git").exists()) else {
            return Self::at(folder.display().to_string(), []);
        };
        let folder = main_worktree(root).unwrap_or_else(|| root.into()).display().to_string();
        let remote = remote_name(root, HOPS);
        let commits = git::first_commits(root, remote.as_ref().map(|_| YOUNG));
        let name = |hash: &String| format!("commit:{}", &hash[..COMMIT_DIGITS.min(hash.len())]);
        let names: Vec<String> = remote.into_iter().chain(commits.iter().map(name)).collect();
        // If git cannot be asked, name the scope by the folder, which may be an alias of the
        // project.
        if names.is_empty() && !git::is_repository(root) {
            return Self::named(&folder);
        }
        Self::at(folder, names)
    }

    fn at(folder: String, names: impl IntoIterator<Item = String>) -> Self {
        let mut names = names.into_iter();
        let name = names.next().unwrap_or_else(|| folder.clone());
        let project = OtherNames { folder, formerly: names.collect(), claims_folder: false };
        Self { name: Some(name), project: Some(project) }
    }

    /// The scope's name, and any names that it may have had before.
    pub fn names(&self) -> Vec<&str> {
        let others = self.project.iter().flat_map(|it| it.formerly.iter().chain([&it.folder]));
        self.name.iter().chain(others).map(String::as_str).collect()
    }

    /// Marks the scope for the calls around an import, whose lines use [`Self::name_for_import`].
    pub fn importing(mut self) -> Self {
        self.project.iter_mut().for_each(|project| project.claims_folder = true);
        self
    }

    /// The scope that imported lines get, which their ids are derived from. For a project it must
    /// be the folder, as in 1.0.0, or importing a file again would copy what that release took from
    /// it.
    pub fn name_for_import(&self) -> Option<String> {
        self.project.as_ref().map(|project| project.folder.clone()).or(self.name.clone())
    }
}

fn remote_name(repository: &Path, hops: usize) -> Option<String> {
    let url = git::remote_url(repository)?;
    remote::name(&url).or_else(|| {
        let source = repository.join(url.trim_start_matches("file://"));
        remote_name(&source, hops.checked_sub(1)?)
    })
}

/// `None` unless `root` is a linked worktree.
fn main_worktree(root: &Path) -> Option<PathBuf> {
    let read = |file: PathBuf| std::fs::read_to_string(file).ok();
    let own = root.join(read(root.join(".git"))?.strip_prefix("gitdir:")?.trim());
    let common = own.join(read(own.join("commondir"))?.trim()).canonicalize().ok()?;
    Some(if common.ends_with(".git") { common.parent()?.into() } else { common })
}

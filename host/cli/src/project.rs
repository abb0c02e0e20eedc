//! What `--scope auto` stands for.

use std::path::{Path, PathBuf};

/// The repository that the folder is in, or else the folder. A worktree counts as its repository.
pub fn project(folder: &Path) -> PathBuf {
    let Some(root) = folder.ancestors().find(|ancestor| ancestor.join(".git").exists()) else {
        return folder.into();
    };
    let main = || {
        let own = root
            .join(std::fs::read_to_string(root.join(".git")).ok()?.strip_prefix("gitdir:")?.trim());
        let common = own
            .join(std::fs::read_to_string(own.join("commondir")).ok()?.trim())
            .canonicalize()
            .ok()?;
        Some(if common.ends_with(".git") { common.parent()?.into() } else { common })
    };
    main().unwrap_or_else(|| root.into())
}

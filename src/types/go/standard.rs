//! The installed standard library.

use std::path::PathBuf;

use super::modules::setting;
pub use super::outline::outline;

/// Under GOROOT, or beside the `go` on PATH.
pub fn installed(path: &str) -> Option<PathBuf> {
    let beside_go = || {
        let go = format!("go{}", std::env::consts::EXE_SUFFIX);
        let binary = std::env::split_paths(&std::env::var_os("PATH")?)
            .find_map(|folder| folder.join(&go).canonicalize().ok())?;
        Some(binary.parent()?.parent()?.to_owned())
    };
    let root = setting("GOROOT").map(PathBuf::from).or_else(beside_go)?;
    Some(root.join("src").join(path)).filter(|folder| folder.is_dir())
}

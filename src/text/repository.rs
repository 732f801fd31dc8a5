//! Paths as GitHub wants them in an annotation: from the root of the repository, wherever the run starts.

use std::path::Path;

/// A name that is no file of the repository around the working directory, such as `<stdin>`, stays as it is.
pub fn path_from_root(name: &str) -> String {
    let from_root = || {
        let working_directory = Path::new(".").canonicalize().ok()?;
        let root = working_directory.ancestors().find(|folder| folder.join(".git").exists())?;
        let file = Path::new(name).canonicalize().ok()?;
        let parts: Vec<_> = file.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
        Some(parts.join("/"))
    };
    from_root().unwrap_or_else(|| name.to_owned())
}

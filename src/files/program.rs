//! Finds another program.

use std::path::PathBuf;

/// Links are not followed, since a version manager tells its tools apart by the link's name.
pub fn on_path(name: &str) -> Option<PathBuf> {
    let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let folders = std::env::var_os("PATH")?;
    // Like Go's `exec.LookPath`, this never takes a program from a relative folder, where a checkout could plant one.
    let mut places = std::env::split_paths(&folders).map(|folder| folder.join(&name));
    places.find(|place| place.is_absolute() && place.is_file())
}

//! What the name that crdforge is run under says.
//!
//! kubebuilder's Makefile keeps the tool as `bin/controller-gen-v0.19.0`, and runs it through the link
//! `bin/controller-gen`. In that place crdforge matches that release, so the Makefile needs no flag.

use std::path::{Path, PathBuf};

use crate::files::program;
use crate::text::diagnostic::Result;
use crate::text::repository::MOST_LINKS;
use crate::types::compat::Release;

const CONTROLLER_GEN: &str = "controller-gen";

/// The first word of the command line.
pub struct ProgramName(pub PathBuf);

impl ProgramName {
    pub fn is_controller_gen(&self) -> bool {
        self.0.file_name().is_some_and(|name| name.to_string_lossy().starts_with(CONTROLLER_GEN))
    }

    /// The release in this name, or in the first one that has any among those that its links lead through.
    pub fn release(&self) -> Result<Option<Release>> {
        // Links are followed one at a time, because the name with the release is often itself a link to crdforge.
        let next = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
        let version =
            std::iter::successors(Some(self.path()), next).take(MOST_LINKS).find_map(|path| version_in(&path));
        let Some(version) = version else { return Ok(None) };
        Release::parse(&version).map(Some).map_err(|error| error.in_file(&self.0.to_string_lossy()))
    }

    /// A shell passes a bare name for a program that it found on PATH.
    fn path(&self) -> PathBuf {
        let is_bare = self.0.components().count() == 1;
        let on_path = if is_bare { self.0.to_str().and_then(program::on_path) } else { None };
        on_path.unwrap_or_else(|| self.0.clone())
    }
}

/// `v0.19.0` for `controller-gen-v0.19.0`, also if a platform or `.exe` follows.
fn version_in(path: &Path) -> Option<String> {
    let after_name = path.file_name()?.to_str()?.strip_prefix(CONTROLLER_GEN)?.strip_prefix(['-', '_', '@'])?;
    let after_v = after_name.strip_prefix('v').unwrap_or(after_name);
    let numbers = after_v.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next()?.trim_end_matches('.');
    (numbers.split('.').count() == 3).then(|| format!("v{numbers}"))
}

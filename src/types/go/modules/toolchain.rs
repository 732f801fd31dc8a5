//! The installed Go, if there is one: its program, its standard library and its version.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::settings::setting;
use super::version::GoVersion;
use super::workspace::Definition;
use crate::text::repository;

/// The Go that build constraints are judged by where none is installed, unless go.mod asks for a later one.
const ASSUMED_GO: GoVersion = GoVersion::first_of(26);

/// The Go that a module builds with. Nothing is looked up until it is needed, which for most runs is never.
pub struct Toolchain {
    /// Where `go` is run. A version manager picks its Go by the folder, and so does Go itself.
    folder: PathBuf,
    /// The `go` line: no earlier Go builds the module.
    least: Option<GoVersion>,
    /// The later of the `go` and `toolchain` lines.
    preferred: Option<GoVersion>,
    root: OnceLock<Option<PathBuf>>,
}

pub fn program() -> Option<PathBuf> {
    crate::files::program::on_path("go")
}

impl Toolchain {
    pub fn of(top: &Definition) -> Toolchain {
        let least = top.file.go.as_deref().and_then(GoVersion::parse);
        let named = top.file.toolchain.as_deref().and_then(GoVersion::parse);
        Toolchain { folder: top.folder.clone(), least, preferred: least.max(named), root: OnceLock::new() }
    }

    /// The folder of a package of the standard library.
    pub fn standard_package(&self, import: &str) -> Option<PathBuf> {
        Some(self.root()?.join("src").join(import)).filter(|folder| folder.is_dir())
    }

    /// Whether the release tag `go1.MINOR` holds.
    pub fn has_reached(&self, minor: u32) -> bool {
        let wanted = Some(GoVersion::first_of(minor));
        if wanted <= self.least {
            return true;
        }
        let installed = self.root().and_then(version_at);
        wanted <= installed.or(self.preferred.max(Some(ASSUMED_GO)))
    }

    /// GOROOT. Starting `go` takes as long as a whole run, so it is asked only if the files leave a doubt.
    fn root(&self) -> Option<&Path> {
        let find = || match setting("GOROOT").map(PathBuf::from).or_else(root_beside_program) {
            Some(root) if !self.may_switch_from(&root) => Some(root),
            doubtful => self.ask_for_root().or(doubtful),
        };
        self.root.get_or_init(|| find().inspect(|root| repository::admit(root))).as_deref()
    }

    /// Whether `go` may hand over to another toolchain, as `Select` in cmd/go's toolchain package does.
    fn may_switch_from(&self, root: &Path) -> bool {
        let is_named = setting("GOTOOLCHAIN").is_some_and(|name| name.starts_with("go"));
        is_named || version_at(root).is_some_and(|version| Some(version) < self.preferred)
    }

    fn ask_for_root(&self) -> Option<PathBuf> {
        let output = Command::new(program()?).args(["env", "GOROOT"]).current_dir(&self.folder).output().ok()?;
        let root = PathBuf::from(String::from_utf8(output.stdout).ok()?.trim());
        (output.status.success() && root.is_absolute()).then_some(root)
    }
}

/// A real `go` is GOROOT/bin/go. A version manager's shim has no library beside it.
fn root_beside_program() -> Option<PathBuf> {
    let root = dunce::canonicalize(program()?).ok()?.parent()?.parent()?.to_owned();
    root.join("src/runtime").is_dir().then_some(root)
}

fn version_at(root: &Path) -> Option<GoVersion> {
    GoVersion::parse(&std::fs::read_to_string(root.join("VERSION")).ok()?)
}

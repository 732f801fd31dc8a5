//! The versions that a go.mod pins of controller-gen and of Kubernetes.

use std::path::Path;

use super::modfile::{ModFile, Require};
use super::version::semantic;
use super::workspace::module_root;
use crate::text::data::Text;
use crate::text::diagnostic::Result;
use crate::text::source::Span;
use crate::types::go::folders::absolute;

const CONTROLLER_TOOLS: &str = "sigs.k8s.io/controller-tools";
/// Version v0.34 of each belongs to Kubernetes 1.34. The first that go.mod requires decides.
const KUBERNETES_MODULES: [&str; 2] = ["k8s.io/apimachinery", "k8s.io/api"];

/// A version, and the line of go.mod that gives it.
pub struct Pin {
    pub version: Text,
    pub span: Span,
}

/// The version of controller-gen among the tools of the module that holds `folder`.
pub fn pinned_controller_gen(folder: &Path) -> Result<Option<Pin>> {
    let file = nearest_mod_file(folder)?;
    // A tool has a `tool` line, or in the older way a tools.go that imports it and so makes the requirement direct.
    // Any other requirement comes from a dependency, and says nothing of what this project runs.
    let has_tool_line = file.tools.iter().any(|tool| tool.starts_with(CONTROLLER_TOOLS));
    let require = requirement(&file, CONTROLLER_TOOLS).filter(|require| has_tool_line || !require.is_indirect);
    Ok(require.map(|require| pin(&file, require)))
}

/// The minor version of Kubernetes that the module which holds `folder` builds with.
pub fn pinned_kubernetes(folder: &Path) -> Result<Option<u8>> {
    let file = nearest_mod_file(folder)?;
    let minor = |path: &str| {
        let version = semantic(&pin(&file, requirement(&file, path)?).version)?;
        // A pseudo-version such as v0.0.0-20190913080033-27d36303b655 names no release.
        u8::try_from(version.minor).ok().filter(|minor| version.major == 0 && *minor > 0)
    };
    Ok(KUBERNETES_MODULES.into_iter().find_map(minor))
}

/// Outside a module, the file is empty.
fn nearest_mod_file(folder: &Path) -> Result<ModFile> {
    match module_root(&absolute(folder)) {
        Some(root) => ModFile::read(&root.join("go.mod")),
        None => Ok(ModFile::default()),
    }
}

fn requirement<'a>(file: &'a ModFile, path: &str) -> Option<&'a Require> {
    file.requires.iter().find(|require| require.module.path == path)
}

/// A `replace` line may pin another version of the same module. A fork's own version numbers mean nothing here.
fn pin(file: &ModFile, require: &Require) -> Pin {
    match file.replace_of(&require.module).filter(|replace| replace.new.path == require.module.path) {
        Some(replace) => Pin { version: replace.new.version.clone(), span: replace.span.clone() },
        None => Pin { version: require.module.version.clone(), span: require.span.clone() },
    }
}

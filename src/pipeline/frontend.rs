//! The frontends, and every way in which the pipeline treats their jobs differently.

use crate::outputs::plan::Replacing;
use crate::text::diagnostic::Level;

#[derive(Clone, Copy, PartialEq)]
pub enum Frontend {
    /// `crdforge crd paths=./...`
    ControllerGen,
    /// `generate`, `check` and the other commands that read `crdforge.yaml`.
    Project,
    Patch,
    Library,
}

impl Frontend {
    /// The worst that it is for a CRD to be one that the server would refuse.
    pub fn level_of_refusals(self) -> Level {
        match self {
            // controller-gen writes such a CRD, and a Makefile that works with it must work with us.
            Frontend::ControllerGen => Level::Warning,
            Frontend::Project | Frontend::Patch | Frontend::Library => Level::Finding,
        }
    }

    /// Whether a source's CRDs are what a repository ships. Then there must be some, each once, and whatever else
    /// the source holds is left out. The other frontends pass on all that they are given.
    pub fn ships_its_sources(self) -> bool {
        self == Frontend::Project
    }

    /// Whether each CRD is done with once its file is rendered. Then a large source is built in batches, and only a
    /// summary of each CRD is kept.
    pub fn works_file_by_file(self) -> bool {
        self == Frontend::Patch
    }

    /// Whether several packages' Go files may go to one path, as controller-gen allows. Elsewhere that is an error.
    pub fn lets_the_last_file_win(self) -> bool {
        self == Frontend::ControllerGen
    }

    pub fn replacing(self) -> Replacing {
        match self {
            Frontend::Project => Replacing::KeepsObjects,
            Frontend::Patch | Frontend::Library => Replacing::DropsObjects,
            Frontend::ControllerGen => Replacing::DropsAnything,
        }
    }

    /// How the user names a controller-gen release here.
    pub fn compat_setting(self) -> &'static str {
        if self == Frontend::Project { "compat:" } else { "--compat" }
    }
}

//! controller-gen's own command line as a frontend.

pub mod help;
mod invocation;

pub use invocation::{Invocation, Output};

use crate::generators::Makes;
use crate::pipeline::frontend::Frontend;
use crate::pipeline::job::{self, Job, Packages, SourceKind, Target};
use crate::pipeline::release::Compat;
use crate::text::diagnostic::{Diagnostics, Result};
use crate::text::source::Source;
use crate::text::yaml::Node;

impl Invocation {
    /// A target for each generator. They all name the same packages, which are then read once.
    pub fn job(&self, compat: Compat, build_tags: Option<&[String]>, diagnostics: &mut Diagnostics) -> Result<Job> {
        let mut targets = Vec::new();
        for call in &self.calls {
            let generator = (call.generator.read_options)(
                &Node::from_value(&call.arguments),
                &Source::new("the command line", ""),
            )?;
            let outputs = Vec::from_iter(call.output.destination(call.generator.makes));
            let source = SourceKind::Go { packages: Packages::new(&self.paths, build_tags), generator };
            targets.push(Target::new(source, self.overrides.clone(), outputs));
        }
        Job::new(Frontend::ControllerGen, targets).matching(compat, diagnostics)
    }
}

impl Output {
    /// As `OutputArtifacts` and its kin in controller-tools' pkg/genall/output.go.
    fn destination(&self, makes: Makes) -> Option<job::Output> {
        let folder = match self {
            _ if makes == Makes::Packages => return Some(job::Output::to_folder(None)),
            Output::Nothing => return None,
            Output::Stdout => return Some(job::Output::printed()),
            Output::Artifacts { config, .. } if makes != Makes::Code => config,
            Output::Artifacts { code: None, .. } => return Some(job::Output::to_folder(None)),
            Output::Artifacts { code: Some(folder), .. } | Output::Folder(folder) => folder,
        };
        Some(job::Output::to_folder(Some(folder.clone())))
    }
}
